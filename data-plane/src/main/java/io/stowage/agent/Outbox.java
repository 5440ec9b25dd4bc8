package io.stowage.agent;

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

    /** For when gRPC says that it is ready. */
    void checkDrained() {
        if (unsentBytes > 0 && drained.getAsBoolean()) {
            long held = heldForUnsent;
            heldForUnsent = 0;
            unsentBytes = 0;
            giveBack.accept(held);
        }
    }

    /** At most this much is unsent. */
    long unsentBytes() {
        return unsentBytes;
    }

    void flush() {
        batcher.flush();
    }

    /** The caller gives back what is still held. */
    void discard() {
        batcher.discard();
        heldForBatch = 0;
        heldForUnsent = 0;
    }
}
