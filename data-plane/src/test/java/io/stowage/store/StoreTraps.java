package io.stowage.store;

import io.stowage.sim.SimDisk;
import io.stowage.sim.SimLoop;
import java.time.Duration;
import java.util.random.RandomGenerator;
import org.roaringbitmap.RoaringBitmap;

/** Scripts of races that random calls seldom meet. Each stops where a power cut does the most harm. */
public final class StoreTraps {
    public enum Race {
        /** One of two replicas leaves a shared block, and the other overwrites it. */
        OVERWRITE_OF_A_LEFT_BLOCK,
        /** A region's mark expires, and nobody has flushed what was written under it. */
        MARK_EXPIRES_UNFLUSHED,
        /** A checkpoint takes a new block that no commit has. It is cut short, perhaps after a durable overwrite. */
        CHECKPOINT_CUT_SHORT,
        /** A volume is written while the middle one of its snapshots is being freed. */
        WRITE_DURING_A_DELETION,
        /** The commit of a gathered page comes before that of its region's end. */
        COMPACTION_CUT_SHORT,
        /** A commit is cut short, and so are the openings after it. */
        OPENINGS_CUT_SHORT,
        /** A long batch is torn, and the next opening writes fewer frames in its place. */
        FRAMES_LEFT_OVER
    }

    interface Restart {
        /** Crashes, and begins an opening. */
        void after(boolean powerCut);
    }

    private static final int PAGE_BLOCKS_MAX = 32;
    private static final int LABEL_REPEATS_OF_FOUR_FRAMES = 1400;
    private static final Duration USUAL_LATENCY = Duration.ofNanos(50_000);
    private static final int READS_OF_A_BUSY_SECOND = 25;
    private static final int EXPIRY_SECONDS_MAX = 200;

    private final RandomGenerator random;
    private final SimLoop loop;
    private final SimDisk disk;
    private final Workload work;
    private final Runnable drain;
    private final Restart restart;

    StoreTraps(RandomGenerator random, SimLoop loop, SimDisk disk, Workload work, Runnable drain, Restart restart) {
        this.random = random;
        this.loop = loop;
        this.disk = disk;
        this.work = work;
        this.drain = drain;
        this.restart = restart;
    }

    void run(Race race) {
        while (!work.models.isEmpty()) {
            work.delete(work.models.removeLast());
        }
        drain.run();
        work.create(null);
        drain.run();
        ReplicaModel model = work.models.getFirst();
        writeFirstBlock(model);
        work.pool.replica(model.id).flush(work.expect(model.beginFlush()));
        drain.run();
        switch (race) {
            case OVERWRITE_OF_A_LEFT_BLOCK -> overwriteLeftBlock(model);
            case MARK_EXPIRES_UNFLUSHED -> letMarkExpire(model);
            case CHECKPOINT_CUT_SHORT -> cutCheckpoint(model);
            case WRITE_DURING_A_DELETION -> writeDuringDeletion(model);
            case COMPACTION_CUT_SHORT -> cutCompaction(model);
            case OPENINGS_CUT_SHORT -> cutOpenings(model);
            case FRAMES_LEFT_OVER -> leaveFramesOver(model);
        }
    }

    private void overwriteLeftBlock(ReplicaModel source) {
        work.create(source);
        drain.run();
        ReplicaModel clone = work.models.getLast();
        // Marks it now, since a new mark is a commit.
        RoaringBitmap granules = work.layout.granules(0, 1);
        clone.mark(granules);
        work.pool.replica(clone.id).addMarks(granules, work.expect(() -> {}));
        drain.run();
        writeFirstBlock(source);
        writeFirstBlock(clone);
    }

    private void letMarkExpire(ReplicaModel model) {
        StoredReplica replica = work.pool.replica(model.id);
        loop.runFor(Duration.ofSeconds(2));
        writeFirstBlock(model);
        replica.openMarkWindow();
        model.window = new RoaringBitmap();
        work.clearMarks(model, replica);
        long flushes = disk.flushes;
        // A quiet pool would write a checkpoint first, and so flush.
        for (int second = 0; second < EXPIRY_SECONDS_MAX && disk.flushes == flushes; second++) {
            for (int read = 0; read < READS_OF_A_BUSY_SECOND; read++) {
                replica.read(0, StoredReplica.BLOCK_BYTES, (_, _) -> {});
            }
            boolean[] passed = {false};
            loop.schedule(Duration.ofSeconds(1), () -> passed[0] = true);
            loop.runUntil(() -> passed[0] || disk.flushes > flushes);
        }
    }

    private void cutCheckpoint(ReplicaModel model) {
        StoredReplica replica = work.pool.replica(model.id);
        // A tree of one node would stay in the smallest cache.
        writeAllButFirstPage(model);
        work.unmap(model, replica, 0, 1);
        loop.runFor(Duration.ofSeconds(2));
        writeFirstBlock(model);
        // That flush is slow, so that a write can pass it.
        runSlowlyIntoFlush(Duration.ofMillis(10), random.nextInt(3));
        if (random.nextBoolean()) {
            work.write(model, replica, 0, 1, true);
            drain.run();
        }
    }

    private void writeDuringDeletion(ReplicaModel model) {
        StoredReplica replica = work.pool.replica(model.id);
        work.create(model);
        drain.run();
        // These pages are the second snapshot's alone, so that freeing it takes a while.
        writeAllButFirstPage(model);
        work.create(model);
        drain.run();
        writeAllButFirstPage(model);
        loop.runFor(Duration.ofSeconds(2));
        long used = work.pool.usedBytes();
        work.delete(work.models.getLast());
        loop.runUntil(() -> work.pool.usedBytes() < used || work.inFlight == 0);
        work.write(model, replica, 0, 1, true);
        drain.run();
    }

    private void cutCompaction(ReplicaModel model) {
        StoredReplica replica = work.pool.replica(model.id);
        int size = work.layout.blocksBefore(replica.sizeBytes());
        for (int block = Math.min(size, 2 * PAGE_BLOCKS_MAX) - 1; block > 0; block--) {
            work.write(model, replica, block, 1, false);
            drain.run();
        }
        replica.flush(work.expect(model.beginFlush()));
        loop.runFor(Duration.ofSeconds(3));
        runSlowlyIntoFlush(Duration.ofMillis(200), 0);
    }

    private void cutOpenings(ReplicaModel model) {
        work.storeLabel(model, work.pool.replica(model.id), 1);
        runIntoFlush(0);
        for (int openings = random.nextInt(1, 4); openings > 0; openings--) {
            restart.after(random.nextBoolean());
            runIntoFlush(random.nextInt(3));
        }
    }

    private void leaveFramesOver(ReplicaModel model) {
        work.storeLabel(model, work.pool.replica(model.id), LABEL_REPEATS_OF_FOUR_FRAMES);
        runIntoFlush(0);
        restart.after(true);
        loop.runUntil(() -> work.pool != null);
    }

    /** Lets so many flushes pass, and stops as the next is asked for. */
    private void runIntoFlush(int passing) {
        long last = disk.flushes + passing;
        loop.runUntil(() -> disk.flushes > last || loop.isIdle());
    }

    private void runSlowlyIntoFlush(Duration latency, int passing) {
        disk.setLatency(latency);
        runIntoFlush(passing);
        disk.setLatency(USUAL_LATENCY);
    }

    private void writeAllButFirstPage(ReplicaModel model) {
        StoredReplica replica = work.pool.replica(model.id);
        int size = work.layout.blocksBefore(replica.sizeBytes());
        for (int block = PAGE_BLOCKS_MAX; block < size; block += PAGE_BLOCKS_MAX) {
            work.write(model, replica, block, 1, false);
        }
        drain.run();
    }

    private void writeFirstBlock(ReplicaModel model) {
        work.write(model, work.pool.replica(model.id), 0, 1, false);
        drain.run();
    }
}
