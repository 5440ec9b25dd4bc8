package io.stowage.store;

import io.stowage.store.StoreLoad.Job;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.stream.Stream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** Requests a second to one fully written replica, in a pool under {@code java.io.tmpdir}. */
@State(Scope.Benchmark)
@Fork(1)
@Warmup(iterations = 3, time = 2)
@Measurement(iterations = 5, time = 2)
public class StoreBenchmark {
    private static final int SMALL_REQUESTS = 4096;
    private static final int SLOW_REQUESTS = 64;

    @Param("800")
    public long mebibytes;

    private Path folder;
    private RealPool real;
    private Pool pool;
    private StoreLoad mixed;
    private StoreLoad single;
    private StoreLoad durable;
    private StoreLoad large;

    @Setup
    public void fill() throws IOException {
        folder = Files.createTempDirectory("stowage-benchmark");
        real = new RealPool(folder, PoolSettings.PRODUCTION);
        pool = real.open(folder.resolve("pool.img"), (2 * mebibytes + 64) << 20);
        StoredReplica replica = StoreLoad.createFilled(real, pool, 1, mebibytes << 20);
        mixed = new StoreLoad(real, replica, Job.RANDOM_READ_WRITE);
        single = new StoreLoad(real, replica, Job.SINGLE_READ_WRITE);
        durable = new StoreLoad(real, replica, Job.DURABLE_WRITE);
        large = new StoreLoad(real, replica, Job.LARGE_WRITE);
    }

    @TearDown
    public void delete() throws IOException {
        real.close(pool);
        real.close();
        try (Stream<Path> paths = Files.walk(folder)) {
            for (Path path : paths.sorted(Comparator.reverseOrder()).toList()) {
                Files.delete(path);
            }
        }
    }

    @Benchmark
    @OperationsPerInvocation(SMALL_REQUESTS)
    public void randomReadWrite4KiB() {
        mixed.run(SMALL_REQUESTS);
    }

    @Benchmark
    @OperationsPerInvocation(SMALL_REQUESTS)
    public void randomReadWrite4KiBAtDepth1() {
        single.run(SMALL_REQUESTS);
    }

    @Benchmark
    @OperationsPerInvocation(SLOW_REQUESTS)
    public void durableWrite4KiB() {
        durable.run(SLOW_REQUESTS);
    }

    @Benchmark
    @OperationsPerInvocation(SLOW_REQUESTS)
    public void sequentialWrite1MiB() {
        large.run(SLOW_REQUESTS);
    }
}
