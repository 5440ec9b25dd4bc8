package io.stowage.agent.transport;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.loop.Loop;
import io.stowage.replica.FrameCodec;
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

    /** The sender takes each batch, complete with its checksum. */
    Batcher(Loop loop, Consumer<ByteBuf> sender) {
        this.loop = loop;
        this.sender = sender;
    }

    /** The batch to append one frame to. If the frame does not fit, the present batch is sent and a new one begun. */
    ByteBuf batchFor(ByteBuf payload) {
        int frameBytes = FrameCodec.HEADER_BYTES + payload.readableBytes() + FrameCodec.CHECKSUM_BYTES;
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
            FrameCodec.appendChecksum(full);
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
