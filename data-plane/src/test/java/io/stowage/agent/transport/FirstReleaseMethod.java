package io.stowage.agent.transport;

import io.grpc.MethodDescriptor;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufInputStream;
import io.netty.buffer.Unpooled;
import io.stowage.replica.Frame;
import io.stowage.replica.FrameCodec;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;

/** The replication method for grpc-java, which carries it in version 0.1.0. */
final class FirstReleaseMethod implements MethodDescriptor.Marshaller<ByteBuf> {
    static final MethodDescriptor<ByteBuf, ByteBuf> STREAM = MethodDescriptor.newBuilder(
                    new FirstReleaseMethod(), new FirstReleaseMethod())
            .setType(MethodDescriptor.MethodType.BIDI_STREAMING)
            .setFullMethodName("stowage.v1.Replication/Stream")
            .build();

    static ByteBuf batchOf(Frame frame) {
        ByteBuf batch = Unpooled.buffer();
        FrameCodec.append(batch, frame);
        FrameCodec.appendChecksum(batch);
        return batch;
    }

    @Override
    public InputStream stream(ByteBuf batch) {
        return new ByteBufInputStream(batch);
    }

    @Override
    public ByteBuf parse(InputStream message) {
        try {
            return Unpooled.wrappedBuffer(message.readAllBytes());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
