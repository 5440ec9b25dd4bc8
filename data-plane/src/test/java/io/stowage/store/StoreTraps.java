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
        WRITE_DURING_A_DELETION
    }

    private static final int PAGE_BLOCKS_MAX = 32;
    private static final int READS_OF_A_BUSY_SECOND = 25;
    private static final int EXPIRY_SECONDS_MAX = 200;

    private final RandomGenerator random;
    private final SimLoop loop;
    private final SimDisk disk;
    private final Workload work;
    private final Runnable drain;

    StoreTraps(RandomGenerator random, SimLoop loop, SimDisk disk, Workload work, Runnable drain) {
        this.random = random;
        this.loop = loop;
        this.disk = disk;
        this.work = work;
        this.drain = drain;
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
        long last = disk.flushes + random.nextInt(3);
        // That flush is slow, so that a write can pass it.
        disk.setLatency(Duration.ofMillis(10));
        loop.runUntil(() -> disk.flushes > last);
        disk.setLatency(Duration.ofNanos(50_000));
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
