package io.stowage.agent;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.loop.Loop;
import io.stowage.replica.Frames;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Gathers the frames of one turn of the loop into one message. */
final class Batcher {
    private static final int FIRST_CAPACITY_BYTES = 64 << 10;

    private final Loop loop;
    private final Consumer<ByteBuf> sender;
    private final Runnable endOfTurn = this::endOfTurn;
    private @Nullable ByteBuf batch;
    private boolean scheduled;

    /** The sender takes each sealed batch. */
    Batcher(Loop loop, Consumer<ByteBuf> sender) {
        this.loop = loop;
        this.sender = sender;
    }

    /** The batch to append one frame to. A full one is sent first, since growing it would copy it. */
    ByteBuf batchFor(ByteBuf payload) {
        int frameBytes = Frames.HEADER_BYTES + payload.readableBytes() + Frames.SUM_BYTES;
        if (batch != null && ReplicationMethod.exceedsBatch(batch.readableBytes() + frameBytes)) {
            flush();
        }
        if (batch == null) {
            batch = ReplicationMethod.exceedsBatch(frameBytes)
                    ? Unpooled.compositeBuffer()
                    : ReplicationMethod.newBatch(Math.max(FIRST_CAPACITY_BYTES, frameBytes));
        }
        if (!scheduled) {
            scheduled = true;
            loop.execute(endOfTurn);
        }
        return batch;
    }

    private void endOfTurn() {
        scheduled = false;
        flush();
    }

    void flush() {
        ByteBuf full = batch;
        batch = null;
        if (full != null) {
            Frames.seal(full);
            sender.accept(full);
        }
    }

    void discard() {
        if (batch != null) {
            batch.release();
            batch = null;
        }
    }
}
