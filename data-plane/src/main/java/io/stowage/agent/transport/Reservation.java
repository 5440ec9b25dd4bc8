package io.stowage.agent.transport;

import io.netty.buffer.ByteBuf;
import io.stowage.agent.grpc.GrpcCall;
import io.stowage.block.BlockDevice;
import io.stowage.replica.FrameCodec;
import io.stowage.replica.MalformedFrameException;
import io.stowage.replica.Op;
import io.stowage.replica.Request;
import io.stowage.sharing.ForwardedFrames;

/**
 * The wire form of reserving a replica's memory. HTTP/2's windows cannot bound that memory: each stream may fill a whole
 * window and a part of a message, and a shared window would let one stream stop the others.
 *
 * <p>The replica's response header gives an allowance: what the stream's unanswered requests may cost without a
 * reservation. For more, the target sends a message with a number of bytes, and the replica repeats it once it has set
 * them aside. They pay for the next requests that have a payload. A replica that sends no header is never asked.
 */
final class Reservation {
    static final String ALLOWANCE = "stowage-allowance";
    /** Enough for 24 writes of a block, so that such a load never waits for a reservation's round trip. */
    static final int ALLOWANCE_BYTES = 192 << 10;

    static final int BYTES_MAX = ReplicationMethod.BATCH_BYTES + ForwardedFrames.COST_BYTES_MAX;
    /** A reservation is recognised by its length, which no batch has. */
    private static final int MESSAGE_BYTES = Integer.BYTES + FrameCodec.CHECKSUM_BYTES;

    private Reservation() {}

    /** The memory that a request needs on the replica's node: its payload, and a block to align it. A forwarded command reserves all that it needs at once, since waiting for more could deadlock. */
    static int costOf(Request request) {
        int payloadBytes = request.payload().readableBytes();
        int cost = payloadBytes == 0 ? 0 : payloadBytes + BlockDevice.BLOCK_BYTES;
        return request.op() == Op.SCSI_COMMAND ? Math.max(cost, ForwardedFrames.costOf(request)) : cost;
    }

    static ByteBuf message(int bytes) {
        ByteBuf message = GrpcCall.newMessage(MESSAGE_BYTES).writeInt(bytes);
        FrameCodec.appendChecksum(message);
        return message;
    }

    static boolean is(ByteBuf message) {
        return message.readableBytes() == MESSAGE_BYTES;
    }

    /** Borrows the message. */
    static int bytesIn(ByteBuf message) throws MalformedFrameException {
        int bytes = message.getInt(message.readerIndex());
        ByteBuf expected = message(bytes);
        boolean sound = message.equals(expected);
        expected.release();
        if (bytes <= 0 || bytes > BYTES_MAX || !sound) {
            throw new MalformedFrameException("a reservation is damaged or too large");
        }
        return bytes;
    }
}
