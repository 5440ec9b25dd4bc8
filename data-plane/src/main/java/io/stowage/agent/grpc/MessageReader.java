package io.stowage.agent.grpc;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Cuts a call's DATA into gRPC messages. One that lies whole in a frame, as most do, is not copied. */
final class MessageReader {
    /** A byte that says whether the message is compressed, and its length. */
    static final int PREFIX_BYTES = 5;

    private final int messageBytesMax;
    private final ByteBuf prefix =
            Unpooled.wrappedBuffer(new byte[PREFIX_BYTES]).clear();
    private @Nullable ByteBuf partial;

    MessageReader(int messageBytesMax) {
        this.messageBytesMax = messageBytesMax;
    }

    /** Reads up to the end of the next message, and returns it for the caller to release. Null if it has no end yet. */
    @Nullable
    ByteBuf next(ByteBuf data) throws IOException {
        if (partial == null) {
            if (prefix.writeBytes(data, Math.min(data.readableBytes(), prefix.writableBytes()))
                    .isWritable()) {
                return null;
            }
            boolean compressed = prefix.readBoolean();
            long length = prefix.readUnsignedInt();
            prefix.clear();
            if (compressed || length > messageBytesMax) {
                throw new IOException("a message is compressed, or longer than " + messageBytesMax + " bytes");
            }
            if (data.readableBytes() >= length) {
                return data.readRetainedSlice((int) length);
            }
            // It grows as bytes come, so that a length alone takes no memory.
            partial = PooledByteBufAllocator.DEFAULT.directBuffer(data.readableBytes(), (int) length);
        }
        ByteBuf message = partial.writeBytes(data, Math.min(data.readableBytes(), partial.maxWritableBytes()));
        if (message.maxWritableBytes() > 0) {
            return null;
        }
        partial = null;
        return message;
    }

    void close() {
        if (partial != null) {
            partial.release();
            partial = null;
        }
    }
}
