package io.stowage.agent.transport;

import io.netty.buffer.ByteBuf;
import io.stowage.agent.grpc.GrpcCall;
import io.stowage.loop.Loop;
import io.stowage.replica.Frame;
import io.stowage.replica.FrameCodec;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongConsumer;

/** Gathers a stream's frames of one turn of the loop into one message, and frees their memory once the socket has it. */
final class Outbox {
    /** What a message counts as at least, for the objects that carry it. */
    private static final int MESSAGE_BYTES_MIN = 1 << 10;

    private final Loop loop;
    private final GrpcCall call;
    private final LongConsumer giveBack;
    private final Runnable endOfTurn = this::endOfTurn;
    private final List<Frame> batch = new ArrayList<>();
    private int batchBytes;
    private long heldForBatch;
    private long heldForUnsent;
    private long unsentBytes;
    private boolean scheduled;

    /** @param giveBack is told, for each message that has left or never will, how much memory its frames held */
    Outbox(Loop loop, GrpcCall call, LongConsumer giveBack) {
        this.loop = loop;
        this.call = call;
        this.giveBack = giveBack;
    }

    /** Takes a frame, for which the caller holds that much memory. */
    void add(Frame frame, int heldBytes) {
        if (frame.payload().readableBytes() >= ReplicationMethod.LONG_PAYLOAD_BYTES) {
            flush();
            send(FrameCodec.linked(GrpcCall.newMessage(FrameCodec.HEADER_BYTES), frame), heldBytes);
            return;
        }
        int frameBytes = FrameCodec.bytesOf(frame);
        if (batchBytes + frameBytes + FrameCodec.CHECKSUM_BYTES > ReplicationMethod.BATCH_BYTES) {
            flush();
        }
        batch.add(frame);
        batchBytes += frameBytes;
        heldForBatch += heldBytes;
        if (!scheduled) {
            scheduled = true;
            loop.execute(endOfTurn);
        }
    }

    /** Takes a whole message, and sends it after the frames so far. */
    void sendAlone(ByteBuf message) {
        flush();
        send(message, 0);
    }

    private void endOfTurn() {
        scheduled = false;
        flush();
    }

    void flush() {
        if (batch.isEmpty()) {
            return;
        }
        ByteBuf message = GrpcCall.newMessage(batchBytes + FrameCodec.CHECKSUM_BYTES);
        for (int i = 0; i < batch.size(); i++) {
            FrameCodec.append(message, batch.get(i));
        }
        FrameCodec.appendChecksum(message);
        long held = heldForBatch;
        clearBatch();
        send(message, held);
    }

    private void send(ByteBuf message, long held) {
        int bytes = Math.max(MESSAGE_BYTES_MIN, message.readableBytes());
        unsentBytes += bytes;
        heldForUnsent += held;
        call.send(message, () -> {
            unsentBytes -= bytes;
            heldForUnsent -= held;
            giveBack.accept(held);
        });
    }

    long unsentBytes() {
        return unsentBytes;
    }

    /** The memory that will still be given back, also after {@link #discard}. */
    long heldForUnsent() {
        return heldForUnsent;
    }

    /** Drops the batch that has not been sent. The caller must give back its memory itself. */
    void discard() {
        batch.forEach(frame -> frame.payload().release());
        clearBatch();
    }

    private void clearBatch() {
        batch.clear();
        batchBytes = 0;
        heldForBatch = 0;
    }
}
