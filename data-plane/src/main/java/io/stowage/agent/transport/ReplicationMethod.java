package io.stowage.agent.transport;

import io.netty.buffer.ByteBuf;
import io.stowage.agent.grpc.GrpcCall;
import io.stowage.agent.grpc.GrpcLimits;
import io.stowage.block.AlignedBuffers;
import io.stowage.replica.FrameCodec;
import java.time.Duration;

/** The gRPC method of replication, whose messages are batches of frames. */
final class ReplicationMethod {
    static final String NAME = "stowage.v1.Replication/Stream";

    /** A batch leaves at the end of the loop's turn, or sooner once it is this long. */
    static final int BATCH_BYTES = 256 << 10;

    /** A payload of this size is worth a message of its own, which neither side has to copy. */
    static final int LONG_PAYLOAD_BYTES = 64 << 10;

    static final int MESSAGE_BYTES_MAX =
            BATCH_BYTES + FrameCodec.HEADER_BYTES + FrameCodec.PAYLOAD_BYTES_MAX + FrameCodec.CHECKSUM_BYTES;

    static final GrpcLimits TARGET_LIMITS =
            new GrpcLimits(MESSAGE_BYTES_MAX, FrameCodec.HEADER_BYTES, 32 << 20, Duration.ofSeconds(5));

    /** The window is small, since it is buffered outside any budget when a stream without reservations is paused. */
    static final GrpcLimits REPLICA_LIMITS =
            new GrpcLimits(MESSAGE_BYTES_MAX, FrameCodec.HEADER_BYTES, 4 << 20, Duration.ofSeconds(15));

    /** For a stream whose {@link Reservation}s bound it. A message that the window cuts in two has to be copied. */
    static final int RESERVING_WINDOW_BYTES = 32 << 20;

    private ReplicationMethod() {}

    /** A batch without frames, from a replica: {@link Port#queued}. A target of version 0.1.0 ignores it. */
    static ByteBuf queuedNotice() {
        ByteBuf batch = GrpcCall.newMessage(FrameCodec.CHECKSUM_BYTES);
        FrameCodec.appendChecksum(batch);
        return batch;
    }

    static boolean isQueuedNotice(ByteBuf batch) {
        return batch.readableBytes() == FrameCodec.CHECKSUM_BYTES;
    }

    /**
     * Takes a payload that is a part of what the socket was read into, and returns one that holds no more memory than
     * the budget counts, and that a disk can write as it is.
     */
    static ByteBuf keep(ByteBuf payload) {
        int bytes = payload.readableBytes();
        if (bytes == 0 || (bytes >= LONG_PAYLOAD_BYTES && AlignedBuffers.isAligned(payload))) {
            return payload;
        }
        ByteBuf copy = AlignedBuffers.allocate(bytes).setBytes(0, payload, payload.readerIndex(), bytes);
        payload.release();
        return copy;
    }
}
