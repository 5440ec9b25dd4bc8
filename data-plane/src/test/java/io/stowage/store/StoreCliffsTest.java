package io.stowage.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.disk.BareDisk;
import io.stowage.store.StoreLoad.Job;
import io.stowage.store.tree.CacheMemory;
import io.stowage.store.tree.NodeBytes;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.function.LongConsumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Pairs of loads that should be about as fast. They take turns, so that a noisy machine slows both. Needs 10 GiB. */
@Tag("benchmark")
class StoreCliffsTest {
    private static final long SMALL_BYTES = 800L << 20;
    private static final long LARGE_BYTES = 8L << 30;
    private static final int ROUNDS = 9;
    private static final int REQUESTS = 30_000;

    @TempDir
    Path folder;

    private RealPool real;
    private Pool pool;

    private void open(CacheMemory memory) {
        real = new RealPool(folder, PoolSettings.PRODUCTION, memory);
        pool = real.open(folder.resolve("pool.img"), 2 * LARGE_BYTES);
    }

    @AfterEach
    void close() {
        real.close(pool);
        real.close();
    }

    @Test
    void tenTimesTheData() {
        open(new CacheMemory(CacheMemory.DEFAULT_BYTES));
        LongConsumer small = flushed(filled(1, SMALL_BYTES), Job.RANDOM_READ_WRITE);
        LongConsumer large = flushed(filled(2, LARGE_BYTES), Job.RANDOM_READ_WRITE);
        assertThat(share("8 GiB against 800 MiB", large, small, REQUESTS)).isGreaterThan(0.7);
    }

    @Test
    void pagesTenTimesTheirCache() {
        open(new CacheMemory((LARGE_BYTES >> 20) / 10 * NodeBytes.BYTES));
        LongConsumer small = flushed(filled(1, SMALL_BYTES / 10), Job.RANDOM_READ_WRITE);
        LongConsumer large = flushed(filled(2, LARGE_BYTES), Job.RANDOM_READ_WRITE);
        assertThat(share("Pages ten times their cache against cached ones", large, small, REQUESTS))
                .isGreaterThan(0.2);
    }

    @Test
    void firstWritesInASparseFile() {
        open(new CacheMemory(CacheMemory.DEFAULT_BYTES));
        // The host's filesystem allocates too, which alone halves the speed of ext4.
        assertThat(firstWrites("in a sparse file")).isGreaterThan(0.3);
    }

    @Test
    void firstWritesAsOnADevice() throws IOException {
        Path file = folder.resolve("pool.img");
        new BareDisk(file, LARGE_BYTES + 2 * SMALL_BYTES).close();
        real = new RealPool(folder, PoolSettings.PRODUCTION);
        pool = (Pool) real.tryOpen(new PoolOpener.Request(file.toString(), 0, null, true));
        assertThat(firstWrites("in a written file")).isGreaterThan(0.5);
    }

    private double firstWrites(String where) {
        LongConsumer written = flushed(filled(1, SMALL_BYTES), Job.RANDOM_WRITE);
        LongConsumer thin = flushed(StoreLoad.create(real, pool, 2, LARGE_BYTES), Job.RANDOM_WRITE);
        return share("First writes against overwrites, " + where, thin, written, REQUESTS);
    }

    @Test
    void readsUnder250Snapshots() {
        open(new CacheMemory(CacheMemory.DEFAULT_BYTES));
        StoredReplica plain = filled(1, SMALL_BYTES);
        StoredReplica volume = filled(2, SMALL_BYTES);
        StoreLoad changes = new StoreLoad(real, volume, Job.RANDOM_WRITE);
        for (int snapshot = 0; snapshot < 250; snapshot++) {
            int number = 3 + snapshot;
            real.succeed(done ->
                    pool.cloneReplica(volume.id(), SimPool.id(number), volume.id(), SMALL_BYTES, new byte[0], done));
            changes.run(4);
        }
        double share = share(
                "250 snapshots against none",
                flushed(volume, Job.RANDOM_READ),
                flushed(plain, Job.RANDOM_READ),
                REQUESTS);
        assertThat(share).isGreaterThan(0.9);
    }

    @Test
    void durableWrites() throws IOException {
        open(new CacheMemory(CacheMemory.DEFAULT_BYTES));
        LongConsumer store = flushed(filled(1, SMALL_BYTES), Job.DURABLE_WRITE);
        try (BareDisk bare = new BareDisk(folder.resolve("bare"), SMALL_BYTES)) {
            assertThat(share("Durable writes against pwrite and fdatasync", store, bare::writeBlocksDurably, 1500))
                    .isGreaterThan(0.7);
        }
    }

    private StoredReplica filled(int number, long sizeBytes) {
        return StoreLoad.createFilled(real, pool, number, sizeBytes);
    }

    /** Each turn ends with a flush, as a target's second does. */
    private LongConsumer flushed(StoredReplica replica, Job job) {
        StoreLoad load = new StoreLoad(real, replica, job);
        return requests -> {
            load.run(requests);
            real.succeed(replica::flush);
        };
    }

    /** The median, over the rounds, of the load's speed as a share of the baseline's. */
    private static double share(String what, LongConsumer load, LongConsumer baseline, int requests) {
        baseline.accept(5L * requests);
        double[] shares = new double[ROUNDS];
        for (int round = 0; round < ROUNDS; round++) {
            double rate = perSecond(load, requests);
            double baselineRate = perSecond(baseline, requests);
            shares[round] = rate / baselineRate;
            System.out.printf("  %.0f and %.0f a second%n", rate, baselineRate);
        }
        Arrays.sort(shares);
        System.out.printf("%s: %.2f%n", what, shares[ROUNDS / 2]);
        return shares[ROUNDS / 2];
    }

    private static double perSecond(LongConsumer load, int requests) {
        long start = System.nanoTime();
        load.accept(requests);
        return requests * 1e9 / (System.nanoTime() - start);
    }
}
