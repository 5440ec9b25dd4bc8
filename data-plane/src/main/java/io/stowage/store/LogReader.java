package io.stowage.store;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.loop.Countdown;
import java.util.BitSet;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Replays a log into a catalog, taking each frame from whichever copy has it. */
final class LogReader {
    private static final Logger LOG = LoggerFactory.getLogger(LogReader.class);
    private static final int CHUNK_FRAMES = 32;

    private final PoolDisk disk;
    private final Superblock root;
    private final Catalog catalog;
    private final Replay replay;
    private final IntConsumer done;
    private final Consumer<Refusal> refused;
    private ByteBuf batch = Unpooled.buffer();
    private ByteBuf lastBatch = Unpooled.EMPTY_BUFFER;
    private int lastBatchStart;
    private int batchStart;
    private int batchBytes;
    private int singleFrames;
    /** The first frame that neither copy has, once it is known. */
    private int end = Integer.MAX_VALUE;

    /** @param done gets the number of frames that were replayed */
    LogReader(PoolDisk disk, Superblock root, Catalog catalog, IntConsumer done, Consumer<Refusal> refused) {
        this.disk = disk;
        this.root = root;
        this.catalog = catalog;
        this.replay = new Replay(catalog);
        this.done = done;
        this.refused = refused;
    }

    void start() {
        readChunk(0);
    }

    private void readChunk(int first) {
        int count = Math.min(CHUNK_FRAMES, root.geometry().logFrames() - first);
        int length = count * Frames.BYTES;
        ByteBuf copies = disk.raw.allocate(Geometry.COPIES * length);
        BitSet[] unreadable = new BitSet[Geometry.COPIES];
        Countdown steps = new Countdown(() -> {
            try {
                for (int i = 0; i < count; i++) {
                    take(
                            first + i,
                            copies.slice(i * Frames.BYTES, Frames.BYTES),
                            copies.slice(length + i * Frames.BYTES, Frames.BYTES),
                            unreadable[0].get(i) && unreadable[1].get(i));
                }
            } catch (Refusal e) {
                refused.accept(e);
                return;
            } finally {
                copies.release();
            }
            chunkEnded(first + count);
        });
        for (int copy = 0; copy < Geometry.COPIES; copy++) {
            int which = copy;
            Runnable ended = steps.step();
            disk.read(root.geometry().logPosition(copy, root.log(), first), copies, copy * length, length, bad -> {
                unreadable[which] = bad;
                ended.run();
            });
        }
        steps.start();
    }

    private void chunkEnded(int next) {
        // Reading on past the end is what tells a gap from the end.
        if (next < root.geometry().logFrames() && next - CHUNK_FRAMES / 2 < end) {
            readChunk(next);
            return;
        }
        try {
            Refusal.damagedUnless(batchStart >= root.checkpointFrames(), "both copies of its checkpoint are damaged");
            catalog.validate();
        } catch (Refusal e) {
            refused.accept(e);
            return;
        }
        if (singleFrames == 0) {
            done.accept(batchStart);
            return;
        }
        LOG.warn("{}: {} frames of the log were in one copy only, and are written anew", disk.name, singleFrames);
        // Recovery is about to rely on a batch that a crash may have kept from its second copy.
        disk.writeAll(Frames.writes(disk, root, lastBatch, lastBatchStart), () -> done.accept(batchStart));
    }

    private void take(int number, ByteBuf first, ByteBuf second, boolean unreadable) throws Refusal {
        boolean inFirst = Frames.isValid(first, root.logId(), number);
        boolean inSecond = Frames.isValid(second, root.logId(), number);
        if (!inFirst && !inSecond) {
            if (unreadable && number < end) {
                throw new Refusal("cannot be read: both copies of the pool's log give errors");
            }
            end = Math.min(end, number);
            return;
        }
        ByteBuf frame = inFirst ? first : second;
        // A batch is written only after those before it are flushed, so only the last can be incomplete.
        Refusal.damagedUnless(Frames.batchStart(frame) == batchStart, "both copies of its journal are damaged");
        if (number > end) {
            return;
        }
        singleFrames += inFirst && inSecond ? 0 : 1;
        if (number == batchStart) {
            batchBytes = Frames.batchBytes(frame);
        }
        Refusal.damagedUnless(batchBytes > 0 && Frames.batchBytes(frame) == batchBytes, "a batch has no single length");
        batch.writeBytes(Frames.payload(frame, batchBytes - batch.writerIndex()));
        if (batch.writerIndex() == batchBytes) {
            replay.apply(batch);
            lastBatch = batch;
            lastBatchStart = batchStart;
            batch = Unpooled.buffer();
            batchStart = number + 1;
        }
    }
}
