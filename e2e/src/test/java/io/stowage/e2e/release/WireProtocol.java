package io.stowage.e2e.release;

import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.EnumDescriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.protobuf.Descriptors.MethodDescriptor;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.stowage.e2e.fixture.Repo;
import io.stowage.replica.BlockSurvey;
import io.stowage.replica.FrameCodec;
import io.stowage.replica.GranulePages;
import io.stowage.replica.MalformedFrameException;
import io.stowage.replica.Op;
import io.stowage.replica.Reply;
import io.stowage.replica.ReplyStatus;
import io.stowage.replica.Request;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.roaringbitmap.RoaringBitmap;

/** All that another version sees of this one on the wire, one fact on each line. */
final class WireProtocol {
    private static final int BLOCK_STATES = 4;
    private static final int DIGEST_BYTES = 16;

    private final List<String> lines = new ArrayList<>();

    private WireProtocol() {}

    static List<String> describe() throws IOException, ReflectiveOperationException, MalformedFrameException {
        var protocol = new WireProtocol();
        try (Stream<Path> files = Files.list(Repo.root().resolve("protocol/src/main/protobuf/stowage/v1"))) {
            for (Path file : files.sorted().toList()) {
                protocol.add(descriptorOf(file));
            }
        }
        protocol.addReplication();
        return protocol.lines;
    }

    private static FileDescriptor descriptorOf(Path file) throws IOException, ReflectiveOperationException {
        String name = Files.readString(file).replaceFirst("(?s).*java_outer_classname = \"(\\w+)\".*", "$1");
        return (FileDescriptor) Class.forName("io.stowage.protocol.v1." + name)
                .getMethod("getDescriptor")
                .invoke(null);
    }

    private void add(FileDescriptor file) {
        file.getServices().forEach(service -> service.getMethods().forEach(this::add));
        file.getMessageTypes().forEach(this::add);
        file.getEnumTypes().forEach(this::add);
    }

    private void add(MethodDescriptor method) {
        lines.add("rpc %s %s%s -> %s%s"
                .formatted(
                        method.getFullName(),
                        method.isClientStreaming() ? "stream " : "",
                        method.getInputType().getFullName(),
                        method.isServerStreaming() ? "stream " : "",
                        method.getOutputType().getFullName()));
    }

    private void add(Descriptor message) {
        for (FieldDescriptor field : message.getFields()) {
            String type = switch (field.getType()) {
                case MESSAGE -> field.getMessageType().getFullName();
                case ENUM -> field.getEnumType().getFullName();
                default -> field.getType().name();
            };
            var oneof = field.getRealContainingOneof();
            String kind = field.isRepeated() ? "repeated " : oneof == null ? "" : "oneof " + oneof.getName() + " ";
            lines.add("field " + field.getFullName() + " = " + field.getNumber() + " " + kind + type);
        }
        message.getNestedTypes().forEach(this::add);
        message.getEnumTypes().forEach(this::add);
    }

    private void add(EnumDescriptor type) {
        type.getValues().forEach(value -> lines.add("value " + value.getFullName() + " = " + value.getNumber()));
    }

    /** Each field of a frame has a value of its own, so that two cannot change places unseen. */
    private void addReplication() throws ReflectiveOperationException, MalformedFrameException {
        var stream =
                Class.forName("io.stowage.agent.transport.ReplicationMethod").getDeclaredField("NAME");
        stream.setAccessible(true);
        lines.add("rpc " + stream.get(null));
        for (Op op : Op.values()) {
            var request = new Request(op, 0x11, 0x22, 0x33000, 0x4000, payload());
            lines.add("request " + op + " " + batch(batch -> FrameCodec.append(batch, request)));
        }
        for (ReplyStatus status : ReplyStatus.values()) {
            var reply = new Reply(status, 0x11, payload());
            lines.add("reply " + status + " " + batch(batch -> FrameCodec.append(batch, reply)));
        }
        lines.add("granules 0,9,17 of " + GranulePages.SPAN_BYTES + " bytes "
                + ByteBufUtil.hexDump(GranulePages.encode(RoaringBitmap.bitmapOf(0, 9, 17), 0)));
        for (int code = 0; code < BLOCK_STATES; code++) {
            ByteBuf survey = Unpooled.buffer().writeByte(code).writeZero(DIGEST_BYTES);
            lines.add("block-state " + BlockSurvey.ofDigests(survey, 1).state(0) + " = " + code);
        }
    }

    private static ByteBuf payload() {
        return Unpooled.wrappedBuffer(new byte[] {0x55, 0x66, 0x77});
    }

    private static String batch(Consumer<ByteBuf> append) {
        ByteBuf batch = Unpooled.buffer();
        append.accept(batch);
        FrameCodec.appendChecksum(batch);
        return ByteBufUtil.hexDump(batch);
    }
}
