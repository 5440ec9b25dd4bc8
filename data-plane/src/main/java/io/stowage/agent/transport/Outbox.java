package io.stowage.agent.transport;

import io.netty.buffer.ByteBuf;
import io.stowage.loop.Loop;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.LongConsumer;

/** Hands a stream's frames to gRPC, which copies them, and gives their memory back once the socket has the copies. */
final class Outbox {
    private final Consumer<ByteBuf> call;
    private final BooleanSupplier drained;
    private final LongConsumer giveBack;
    private final Batcher batcher;
    private long heldForBatch;
    private long heldForUnsent;
    private long unsentBytes;

    /**
     * @param call takes each message
     * @param drained gRPC's readiness, which says that less than 32 KiB of the stream is unsent
     * @param giveBack is told how much memory the frames held that have now left
     */
    Outbox(Loop loop, Consumer<ByteBuf> call, BooleanSupplier drained, LongConsumer giveBack) {
        this.call = call;
        this.drained = drained;
        this.giveBack = giveBack;
        this.batcher = new Batcher(loop, this::sendBatch);
    }

    /** The batch to append one frame to, for which the caller holds that much memory. */
    ByteBuf batchFor(ByteBuf payload, int heldBytes) {
        ByteBuf batch = batcher.batchFor(payload);
        heldForBatch += heldBytes;
        return batch;
    }

    /** Takes a whole message, and sends it after the frames so far. */
    void sendAlone(ByteBuf message) {
        batcher.flush();
        sendBatch(message);
    }

    private void sendBatch(ByteBuf batch) {
        heldForUnsent += heldForBatch;
        heldForBatch = 0;
        unsentBytes += batch.readableBytes();
        call.accept(batch);
        checkDrained();
    }

    /** Gives back the memory of all batches so far, if they have left. Call it whenever gRPC says that it is ready. */
    void checkDrained() {
        if (unsentBytes > 0 && drained.getAsBoolean()) {
            long held = heldForUnsent;
            heldForUnsent = 0;
            unsentBytes = 0;
            giveBack.accept(held);
        }
    }

    /** An upper bound, since gRPC says only when nearly everything has left. */
    long unsentBytes() {
        return unsentBytes;
    }

    void flush() {
        batcher.flush();
    }

    /** Drops the unsent batch and forgets all held memory, which the caller must give back itself. */
    void discard() {
        batcher.discard();
        heldForBatch = 0;
        heldForUnsent = 0;
    }
}
