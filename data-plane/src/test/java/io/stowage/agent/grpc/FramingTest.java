package io.stowage.agent.grpc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import io.stowage.block.AlignedBuffers;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class FramingTest {
    private static final int BYTES_MAX = 1 << 17;

    @Property(seed = "1", tries = 200)
    void howeverTheBytesArriveTheCodecGetsWholeFrames(@ForAll long seed, @ForAll boolean server) {
        Random random = new Random(seed);
        ByteBuf wire = Unpooled.buffer().writeZero(server ? 24 : 0);
        Set<Integer> ends = new HashSet<>(
                IntStream.rangeClosed(1, wire.writerIndex()).boxed().toList());
        for (int i = 0; i < 12; i++) {
            byte[] payload = bytes(random);
            ends.add(wire.writeMedium(payload.length)
                    .writeZero(6)
                    .writeBytes(payload)
                    .writerIndex());
        }
        EmbeddedChannel channel = new EmbeddedChannel(new FrameAssembler(server, BYTES_MAX, 37));

        while (wire.isReadable()) {
            channel.writeInbound(piece(wire, random));
        }

        ByteBuf got = Unpooled.buffer();
        for (ByteBuf frames; (frames = channel.readInbound()) != null; frames.release()) {
            assertThat(ends).contains(got.writeBytes(frames).writerIndex());
        }
        assertThat(got.equals(wire.readerIndex(0))).isTrue();
        assertThat(wire.refCnt()).isOne();
    }

    @Example
    void aLongFrameIsAssembledWithItsDataAtTheStartOfABlock() {
        EmbeddedChannel channel = new EmbeddedChannel(new FrameAssembler(false, BYTES_MAX, 37));
        channel.writeInbound(
                Unpooled.buffer().writeMedium(BYTES_MAX).writeZero(6), Unpooled.wrappedBuffer(new byte[BYTES_MAX]));

        ByteBuf frame = channel.readInbound();
        assertThat(AlignedBuffers.isAligned(frame.skipBytes(9 + 37))).isTrue();
        frame.release();
    }

    @Example
    void lengthsAreCheckedBeforeAnythingIsAllocated() {
        EmbeddedChannel channel = new EmbeddedChannel(new FrameAssembler(false, BYTES_MAX, 37));
        assertThatThrownBy(() -> channel.writeInbound(
                        Unpooled.buffer().writeMedium(BYTES_MAX + 1).writeZero(6)))
                .hasMessageContaining("too long");
        assertThatThrownBy(() -> new MessageReader(BYTES_MAX)
                        .next(Unpooled.buffer().writeByte(0).writeInt(-1)))
                .hasMessageContaining("longer than");
        assertThatThrownBy(() -> new MessageReader(BYTES_MAX)
                        .next(Unpooled.buffer().writeByte(1).writeInt(0)))
                .hasMessageContaining("compressed");
    }

    @Property(seed = "2", tries = 200)
    void howeverFramesCutMessagesTheyComeOutWhole(@ForAll long seed) throws IOException {
        Random random = new Random(seed);
        ByteBuf data = Unpooled.buffer();
        Queue<byte[]> sent = new ArrayDeque<>();
        for (int i = 0; i < 12; i++) {
            byte[] message = bytes(random);
            sent.add(message);
            data.writeByte(0).writeInt(message.length).writeBytes(message);
        }
        MessageReader reader = new MessageReader(BYTES_MAX);

        while (data.isReadable()) {
            ByteBuf frame = piece(data, random);
            while (frame.isReadable()) {
                ByteBuf message = reader.next(frame);
                if (message != null) {
                    assertThat(message.equals(Unpooled.wrappedBuffer(sent.remove())))
                            .isTrue();
                    message.release();
                }
            }
            frame.release();
        }

        assertThat(sent).isEmpty();
        assertThat(data.refCnt()).isOne();
    }

    private static byte[] bytes(Random random) {
        byte[] bytes = new byte[random.nextInt(BYTES_MAX >> random.nextInt(18))];
        random.nextBytes(bytes);
        return bytes;
    }

    private static ByteBuf piece(ByteBuf all, Random random) {
        return all.readRetainedSlice(Math.min(all.readableBytes(), 1 + random.nextInt(1 << random.nextInt(17))));
    }
}
