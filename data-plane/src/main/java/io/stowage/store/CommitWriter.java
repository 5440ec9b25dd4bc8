package io.stowage.store;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Carries out commits, in two rounds that each end with a flush.
 *
 * <p>The first writes what may land at any time: pages of extents that no record names yet, pages in which only sums
 * changed, and a checkpoint into the idle log. Its flush also covers the data. The second writes what makes that data
 * visible: pages in which a block's state changed, and the journal's batch or the superblocks.
 */
final class CommitWriter {
    private final Engine engine;
    private Superblock root;
    private int frames;
    /** Where the last commit that has ended left the log. Null before the first. */
    private @Nullable LogEnd logEnd;

    private long session;
    private boolean checkpointWanted;
    private Consumer<ByteBuf> checkpointExtras = _ -> {};

    CommitWriter(Engine engine, Superblock root) {
        this.engine = engine;
        this.root = root;
    }

    /** Has the next commit write a checkpoint, with further records at its end, and the session into the superblocks. */
    void checkpoint(long newSession, Consumer<ByteBuf> extras) {
        session = newSession;
        checkpointWanted = true;
        checkpointExtras = extras;
    }

    void write(Commits.Batch batch) {
        if (engine.disk.failed()) {
            end(batch, List.of());
            return;
        }
        List<Consumer<Runnable>> first = new ArrayList<>();
        List<Consumer<Runnable>> second = new ArrayList<>();
        SortedMap<Integer, int[]> firstPages = new TreeMap<>();
        SortedMap<Integer, int[]> secondPages = new TreeMap<>();
        List<TablePage> pages = engine.cache.takeDuePages();
        for (TablePage page : pages) {
            if (page.fresh) {
                int tag = engine.catalog.tag(page.extent);
                Records.map(batch.records, page.owner(), page.index, page.extent, tag);
            }
            // The copy is taken now: a write that ends later is not covered by the first flush.
            (page.stateChanged && !page.fresh ? secondPages : firstPages).put(page.extent, page.copyEntries());
            page.beginWriteBack();
        }
        int count = Frames.countFor(batch.records.writerIndex());
        int journalMax = Math.max(engine.host.settings().journalFrames(), root.checkpointFrames());
        if (checkpointWanted
                || frames + count > Math.min(engine.geometry.logFrames(), root.checkpointFrames() + journalMax)) {
            planCheckpoint(first, second);
        } else {
            planFrames(batch.records, second);
        }
        engine.scratch.planProgress(root.progress(frames));
        if (logEnd != null && !logEnd.equals(new LogEnd(root, frames))) {
            // Writing on would make an earlier copy of the disk look recent.
            first.add(this::checkLogEnd);
        }
        Tables.Age age = new Tables.Age(root.checkpoint(), batch.number);
        first.addAll(engine.tables.writes(firstPages, age));
        second.addAll(engine.tables.writes(secondPages, age));
        Runnable end = () -> end(batch, pages);
        // Without a second round, data that lands during the first flush is left to the next commit.
        round(first, second.isEmpty() ? end : () -> round(second, end));
    }

    /** Fails the pool if the disk was put back to an earlier copy while it was open. */
    void checkLogEnd(Runnable then) {
        LogEnd expected = logEnd;
        if (expected == null) {
            then.run();
            return;
        }
        expected.isOn(engine.disk, found -> {
            // Commits that have ended during the read may have put a new log in that place.
            if (!found && root.checkpoint() - expected.root().checkpoint() < 2) {
                engine.disk.wentBack();
            }
            then.run();
        });
    }

    private void planCheckpoint(List<Consumer<Runnable>> first, List<Consumer<Runnable>> second) {
        checkpointWanted = false;
        ByteBuf records = engine.catalog.checkpoint();
        checkpointExtras.accept(records);
        int count = Frames.countFor(records.writerIndex());
        if (count > engine.geometry.logFrames()) {
            throw new IllegalStateException("A checkpoint of " + count + " frames does not fit the log");
        }
        long logId = engine.host.random().nextLong();
        root = root.next(logId, count, session);
        frames = 0;
        planFrames(records, first);
        second.add(this::writeSuperblocks);
    }

    /** One after the other, so that a disk that garbles what it is writing at a power cut cannot take both. */
    private void writeSuperblocks(Runnable then) {
        PoolDisk disk = engine.disk;
        root.write(
                disk,
                0,
                BLOCK_BYTES,
                () -> disk.flushIfWritten(
                        () -> disk.writeAll(List.of(ended -> root.write(disk, 1, BLOCK_BYTES, ended)), then)));
    }

    private void planFrames(ByteBuf records, List<Consumer<Runnable>> writes) {
        writes.addAll(Frames.writes(engine.disk, root, records, frames));
        frames += Frames.countFor(records.writerIndex());
    }

    private void round(List<Consumer<Runnable>> writes, Runnable then) {
        engine.disk.writeAll(writes, () -> engine.disk.flushIfWritten(then));
    }

    private void end(Commits.Batch batch, List<TablePage> pages) {
        boolean failed = engine.disk.failed();
        if (!failed) {
            engine.scratch.setProgress(root.progress(frames));
            logEnd = new LogEnd(root, frames);
            pages.forEach(engine.cache::writtenBack);
        }
        engine.commits.ended(batch, failed ? StoreStatus.FAILED : StoreStatus.OK);
        engine.cache.wakeStarved();
    }
}
