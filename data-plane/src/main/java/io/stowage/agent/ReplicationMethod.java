package io.stowage.agent;

import io.grpc.Drainable;
import io.grpc.HasByteBuffer;
import io.grpc.KnownLength;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufInputStream;
import io.netty.buffer.PooledByteBufAllocator;
import io.stowage.block.AlignedBuffers;
import io.stowage.block.BlockDevice;
import io.stowage.replica.Frames;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;

/** The gRPC method of replication. Its messages are batches of frames in pooled buffers, which it takes and gives. */
final class ReplicationMethod {
    static final String SERVICE = "stowage.v1.Replication";
    /** A batch leaves at the end of the loop's turn, or sooner once it is this long. */
    static final int BATCH_BYTES = 256 << 10;

    static final int MESSAGE_BYTES_MAX =
            BATCH_BYTES + Frames.HEADER_BYTES + Frames.PAYLOAD_BYTES_MAX + Frames.SUM_BYTES;
    /** HTTP/2's window for a stream and for a connection. Fixed, since probing for it costs pings on the fast path. */
    static final int WINDOW_BYTES = 16 << 20;

    static final MethodDescriptor<ByteBuf, ByteBuf> STREAM = MethodDescriptor.newBuilder(new Batches(), new Batches())
            .setType(MethodDescriptor.MethodType.BIDI_STREAMING)
            .setFullMethodName(MethodDescriptor.generateFullMethodName(SERVICE, "Stream"))
            .build();

    private ReplicationMethod() {}

    /** Only a single frame may be this long, with its sum, so it travels alone. */
    static boolean exceedsBatch(int messageBytes) {
        return messageBytes > BATCH_BYTES;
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
                if (exceedsBatch(length) && message instanceof HasByteBuffer source && source.byteBufferSupported()) {
                    return readAligned(message, source, length);
                }
                ByteBuf batch = newBatch(length);
                message.readNBytes(batch.array(), batch.arrayOffset(), length);
                return batch.writerIndex(length);
            } catch (IOException e) {
                throw Status.INVALID_ARGUMENT.withDescription(e.getMessage()).asRuntimeException();
            }
        }
    }

    /** A long message is one frame, and its payload is put where the disk can take it as it is. */
    private static ByteBuf readAligned(InputStream message, HasByteBuffer source, int length) throws IOException {
        int lead = BlockDevice.BLOCK_BYTES - Frames.HEADER_BYTES;
        ByteBuf batch = AlignedBuffers.allocate(lead + length).setIndex(lead, lead);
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
