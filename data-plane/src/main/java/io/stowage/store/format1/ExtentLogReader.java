package io.stowage.store.format1;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;
import static io.stowage.store.format.Refusal.damagedUnless;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.store.checksums.Checksums;
import io.stowage.store.format.BothCopies;
import io.stowage.store.format.ExtentSuperblock;
import io.stowage.store.format.PoolDisk;
import io.stowage.store.format.Refusal;
import java.util.function.Consumer;
import java.util.function.IntConsumer;

/** Replays a log of format 1 into a catalog, taking each frame from whichever copy has it. */
final class ExtentLogReader {
    private static final int CHUNK_FRAMES = 32;
    private static final int LOG_ID_AT = 0;
    private static final int NUMBER_AT = 8;
    private static final int BATCH_START_AT = 12;
    private static final int BATCH_BYTES_AT = 16;
    private static final int PAYLOAD_AT = 20;
    private static final int PAYLOAD_BYTES = BLOCK_BYTES - PAYLOAD_AT - Checksums.BYTES;

    private final PoolDisk disk;
    private final ExtentSuperblock root;
    private final ExtentCatalog catalog;
    private final IntConsumer done;
    private final Consumer<Refusal> refused;
    private ByteBuf batch = Unpooled.buffer();
    private int batchStart;
    private int batchBytes;

    /** The first frame that neither copy has, once it is known. */
    private int end = Integer.MAX_VALUE;

    /** @param done gets the number of frames that were replayed */
    ExtentLogReader(
            PoolDisk disk, ExtentSuperblock root, ExtentCatalog catalog, IntConsumer done, Consumer<Refusal> refused) {
        this.disk = disk;
        this.root = root;
        this.catalog = catalog;
        this.done = done;
        this.refused = refused;
    }

    void start() {
        readChunk(0);
    }

    private void readChunk(int first) {
        int count = Math.min(CHUNK_FRAMES, root.layout().logFrames() - first);
        BothCopies.read(
                disk, copy -> (root.layout().logPlace(copy, root.log()) + first) * BLOCK_BYTES, count, copies -> {
                    try {
                        for (int i = 0; i < count; i++) {
                            take(first + i, copies.block(0, i), copies.block(1, i), copies.isUnreadableInBoth(i));
                        }
                    } catch (Refusal e) {
                        refused.accept(e);
                        return;
                    } finally {
                        copies.release();
                    }
                    chunkEnded(first + count);
                });
    }

    private void chunkEnded(int next) {
        // Reading on past the end is what tells a gap from the end.
        if (next < root.layout().logFrames() && next - CHUNK_FRAMES / 2 < end) {
            readChunk(next);
        } else if (batchStart < root.checkpointFrames()) {
            refused.accept(Refusal.damaged("both copies of its checkpoint are damaged"));
        } else {
            done.accept(batchStart);
        }
    }

    private void take(int number, ByteBuf first, ByteBuf second, boolean unreadable) throws Refusal {
        ByteBuf frame = isValid(first, number) ? first : second;
        if (!isValid(frame, number)) {
            if (unreadable && number < end) {
                throw new Refusal("cannot be read: both copies of the pool's log give errors");
            }
            end = Math.min(end, number);
            return;
        }
        // A batch was written only after those before it were flushed, so only the last can be incomplete.
        damagedUnless(frame.getInt(BATCH_START_AT) == batchStart, "both copies of its journal are damaged");
        if (number > end) {
            return;
        }
        if (number == batchStart) {
            batchBytes = frame.getInt(BATCH_BYTES_AT);
        }
        damagedUnless(batchBytes > 0 && frame.getInt(BATCH_BYTES_AT) == batchBytes, "a batch has no single length");
        batch.writeBytes(frame, PAYLOAD_AT, Math.min(PAYLOAD_BYTES, batchBytes - batch.writerIndex()));
        if (batch.writerIndex() == batchBytes) {
            catalog.apply(batch.slice());
            batch = Unpooled.buffer();
            batchStart = number + 1;
        }
    }

    private boolean isValid(ByteBuf frame, int number) {
        return frame.getLong(LOG_ID_AT) == root.logId()
                && frame.getInt(NUMBER_AT) == number
                && Checksums.match(frame, 0, BLOCK_BYTES);
    }
}
