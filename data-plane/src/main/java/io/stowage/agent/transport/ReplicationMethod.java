package io.stowage.agent.transport;

import io.grpc.Drainable;
import io.grpc.HasByteBuffer;
import io.grpc.KnownLength;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufInputStream;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.stowage.block.AlignedBuffers;
import io.stowage.block.BlockDevice;
import io.stowage.replica.FrameCodec;
import io.stowage.replica.Port;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;

/**
 * The gRPC method of replication. Its messages are batches of frames in pooled buffers, which their receiver releases.
 */
final class ReplicationMethod {
    static final String SERVICE = "stowage.v1.Replication";
    /** A batch leaves at the end of the loop's turn, or sooner once it is this long. */
    static final int BATCH_BYTES = 256 << 10;

    static final int MESSAGE_BYTES_MAX =
            BATCH_BYTES + FrameCodec.HEADER_BYTES + FrameCodec.PAYLOAD_BYTES_MAX + FrameCodec.CHECKSUM_BYTES;
    /** HTTP/2's window for a stream and for a connection. Fixed, since probing for it costs pings on the fast path. */
    static final int REPLY_WINDOW_BYTES = 16 << 20;
    /**
     * Smaller, since gRPC buffers this much outside any budget when a stream without {@link Reservation}s is paused.
     */
    static final int REQUEST_WINDOW_BYTES = 4 << 20;

    static final MethodDescriptor<ByteBuf, ByteBuf> STREAM = MethodDescriptor.newBuilder(new Batches(), new Batches())
            .setType(MethodDescriptor.MethodType.BIDI_STREAMING)
            .setFullMethodName(MethodDescriptor.generateFullMethodName(SERVICE, "Stream"))
            .build();

    private ReplicationMethod() {}

    /** Whether a message is longer than a batch of several frames may be. Such a message holds a single frame. */
    static boolean exceedsBatch(int messageBytes) {
        return messageBytes > BATCH_BYTES;
    }

    /** A batch without frames, from a replica: {@link Port#queued}. A target of version 0.1.0 ignores it. */
    static ByteBuf queuedNotice() {
        ByteBuf batch =
                Unpooled.wrappedBuffer(new byte[FrameCodec.CHECKSUM_BYTES]).clear();
        FrameCodec.appendChecksum(batch);
        return batch;
    }

    static boolean isQueuedNotice(ByteBuf batch) {
        return batch.readableBytes() == FrameCodec.CHECKSUM_BYTES;
    }

    /** On the heap, because gRPC moves bytes only through arrays. */
    static ByteBuf newBatch(int capacity) {
        return PooledByteBufAllocator.DEFAULT.heapBuffer(capacity);
    }

    private static final class Batches implements MethodDescriptor.Marshaller<ByteBuf> {
        @Override
        public InputStream stream(ByteBuf batch) {
            return new BatchStream(batch);
        }

        @Override
        public ByteBuf parse(InputStream message) {
            try {
                if (!(message instanceof KnownLength)) {
                    throw new IOException("batches are never compressed");
                }
                int length = message.available();
                if (length > BlockDevice.BLOCK_BYTES
                        && message instanceof HasByteBuffer source
                        && source.byteBufferSupported()) {
                    return readDirect(message, source, length);
                }
                ByteBuf batch = newBatch(length);
                message.readNBytes(batch.array(), batch.arrayOffset(), length);
                return batch.writerIndex(length);
            } catch (IOException e) {
                throw Status.INVALID_ARGUMENT.withDescription(e.getMessage()).asRuntimeException();
            }
        }
    }

    /**
     * Reads into direct memory, which is what the budget counts. A long message is one frame, and is placed so that its
     * payload is aligned to a block. The disk can then write it without another copy.
     */
    private static ByteBuf readDirect(InputStream message, HasByteBuffer source, int length) throws IOException {
        int paddingBytes = BlockDevice.BLOCK_BYTES - FrameCodec.HEADER_BYTES;
        ByteBuf batch = exceedsBatch(length)
                ? AlignedBuffers.allocate(paddingBytes + length).setIndex(paddingBytes, paddingBytes)
                : PooledByteBufAllocator.DEFAULT.directBuffer(length, length);
        while (batch.isWritable()) {
            ByteBuffer part = source.getByteBuffer();
            if (part == null || !part.hasRemaining()) {
                batch.writeBytes(message, batch.writableBytes());
            } else {
                int bytes = part.remaining();
                batch.writeBytes(part);
                message.skipNBytes(bytes);
            }
        }
        return batch;
    }

    private static final class BatchStream extends ByteBufInputStream implements Drainable, KnownLength {
        private final ByteBuf batch;

        BatchStream(ByteBuf batch) {
            super(batch, true);
            this.batch = batch;
        }

        @Override
        public int drainTo(OutputStream target) throws IOException {
            int length = batch.readableBytes();
            batch.readBytes(target, length);
            return length;
        }
    }
}
