package io.stowage.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.sim.SimDisk;
import io.stowage.sim.SimLoop;
import io.stowage.sim.SimScratch;
import io.stowage.sim.SyntheticPool;
import io.stowage.store.open.PoolHost;
import io.stowage.store.tree.CacheMemory;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.function.Consumer;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a large, full pool costs until its first write, in reads and in memory. Time is the simulated disk's. */
class OpeningTest {
    private static final int CACHE_BYTES = 1 << 20;

    private final SimLoop loop = new SimLoop();

    @ParameterizedTest
    @ValueSource(longs = {480_000_000_000L, 7_680_000_000_000L, 30_720_000_000_000L})
    void aFullPoolOpensWithFewReadsAndLittleMemory(long diskBytes) {
        SimDisk disk = new SimDisk(diskBytes, new SplittableRandom(1));
        disk.setLatency(Duration.ofNanos(100_000));
        CacheMemory cache = new CacheMemory(CACHE_BYTES, ByteBuffer::allocate);
        PoolHost host = new PoolHost(loop, new SimScratch(), new SplittableRandom(1), PoolSettings.PRODUCTION, cache);
        Pool blank = loop.await(done -> host.open("disk", disk.open(loop), false, done, Assertions::fail));
        loop.<Boolean>await(done -> blank.close(() -> done.accept(true)));
        loop.<Boolean>await(done -> SyntheticPool.fill(disk.open(loop), loop, () -> done.accept(true)));
        long readsBefore = disk.reads;
        long heapBefore = heapBytes();

        Pool pool = loop.await(done -> host.open("disk", disk.open(loop), false, done, Assertions::fail));

        assertThat(pool.replicas()).hasSize(SyntheticPool.REPLICAS);
        assertThat((double) pool.usedBytes() / pool.capacityBytes()).isBetween(0.79, 0.81);
        assertThat(disk.reads - readsBefore).as("reads to open").isLessThan(700);

        long began = loop.nanoTime();
        UUID id = SimPool.id(1);
        succeed(done -> pool.createReplica(id, id, 1 << 30, new byte[0], done));
        succeed(done -> pool.replica(id).write(0, Stamps.blocks(1, 1), done));

        // The search for a free place passes an index node for each 8 GiB that are full, and reads many at a time.
        long indexNodes = (diskBytes / 5 * 4) >> 33;
        assertThat(Duration.ofNanos(loop.nanoTime() - began))
                .isLessThan(Duration.ofMillis(20).plusNanos(indexNodes * 100_000));
        assertThat(cache.usedBytes()).isLessThan(CACHE_BYTES + CACHE_BYTES / 4);
        assertThat(heapBytes() - heapBefore).as("heap, with cache and scratch").isLessThan(20 << 20);
        loop.<Boolean>await(done -> pool.close(() -> done.accept(true)));
    }

    private void succeed(Consumer<StoredReplica.Done> call) {
        StoreStatus status = loop.await(done -> call.accept(done::accept));
        assertThat(status).isEqualTo(StoreStatus.OK);
    }

    /** The serial collector leaves some dead objects in place, except in every fourth full collection. */
    private static long heapBytes() {
        long least = Long.MAX_VALUE;
        for (int collection = 0; collection < 4; collection++) {
            System.gc();
            long used = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
            least = Math.min(least, used);
        }
        return least;
    }
}
