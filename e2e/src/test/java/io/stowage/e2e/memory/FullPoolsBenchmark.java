package io.stowage.e2e.memory;

import static io.stowage.e2e.memory.Loads.NODE;
import static io.stowage.store.StoredReplica.BLOCK_BYTES;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.grpc.StatusRuntimeException;
import io.netty.buffer.Unpooled;
import io.stowage.admin.SnapshotOperations;
import io.stowage.admin.Waiter;
import io.stowage.cli.local.LocalCluster;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.StoragePool;
import io.stowage.crds.StoragePoolSpec;
import io.stowage.disk.DiskEngine;
import io.stowage.disk.DiskFile;
import io.stowage.disk.LinuxDisk;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Tags;
import io.stowage.e2e.fixture.TestCluster;
import io.stowage.e2e.fixture.Wait;
import io.stowage.loop.NettyLoop;
import io.stowage.sim.SyntheticPool;
import io.stowage.store.format.Geometry;
import io.stowage.store.format.Refusal;
import io.stowage.store.format.RootSector;
import io.stowage.store.format.Superblock;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * An agent with the chart's memory and twelve {@link SyntheticPool}s of 7.68 TB is killed under load, and started again.
 * {@code e2e/benchmarks/compare full-pools} runs this, and judges the figures.
 */
@Tag(Tags.BENCHMARK)
class FullPoolsBenchmark {
    private static final int POOLS = 12;
    private static final long POOL_BYTES = 7_680_000_000_000L;
    /** With a page for each MiB, twelve of these are more than the cache holds. */
    private static final long VOLUME_BYTES = Long.getLong("volumeMebibytes", 5120) << 20;

    private static final int ROUNDS = Integer.getInteger("rounds", 3);
    private static final int BLOCK_BYTES = 4096;
    private static final int FRAME_NUMBER_AT = 16;
    /** A checkpoint begins at 2,048. */
    private static final int FULL_JOURNAL_FRAMES = 1800;

    @TempDir
    Path dir;

    private final List<String> volumes = new ArrayList<>();
    private final List<Exec.Running> restarted = new ArrayList<>();
    private Exec start;
    private ProcessHandle agent;
    private long memoryBytesMax;

    @Test
    void twelveFullPoolsOpenAndServe() throws Exception {
        double[] seconds = new double[ROUNDS];
        double[] earliestSeconds = new double[ROUNDS];
        try (TestCluster cluster = TestCluster.up(dir.resolve("cluster"), 1, "64Mi");
                LocalCluster local = cluster.open()) {
            agent = ProcessHandle.of(cluster.pid(NODE)).orElseThrow();
            assertThat(commandLine()).containsAll(ChartLimits.read().javaOptions());
            start = Exec.of(commandLine().toArray()).in(local.dir().resolve(NODE));
            addPoolsWithVolumes(local);
            try {
                fillPools(local);
                volumes.forEach(volume -> Loads.bench(local, volume)
                        .args("--rw", "randwrite", "--once", VOLUME_BYTES >> 20, "--stride", "1m", "--depth", 64)
                        .args("--seconds", 3600)
                        .ok());
                for (int round = 0; round < ROUNDS; round++) {
                    for (String volume : volumes) {
                        new SnapshotOperations(local, Waiter.quiet()).create(volume, volume + "-" + round);
                        new SnapshotOperations(local, Waiter.quiet()).awaitTaken(volume + "-" + round);
                    }
                    DoubleSummaryStatistics untilAnswered = killUnderLoad(local);
                    seconds[round] = untilAnswered.getMax();
                    earliestSeconds[round] = untilAnswered.getMin();
                }
            } finally {
                restarted.forEach(Exec.Running::close);
            }
        }
        Arrays.sort(seconds);
        Arrays.sort(earliestSeconds);
        String figures = String.format(
                Locale.ROOT,
                "%.2f %.2f %.2f %.2f %d %d%n",
                seconds[ROUNDS / 2],
                seconds[0],
                seconds[ROUNDS - 1],
                earliestSeconds[ROUNDS / 2],
                memoryBytesMax >> 20,
                ChartLimits.read().containerBytes() >> 20);
        System.out.print("Seconds until all answer (median, least, most) and one does; MiB (peak, limit): " + figures);
        Files.writeString(Path.of(System.getProperty("figures", dir + "/figures")), figures);
        assertThat(memoryBytesMax).isLessThan(ChartLimits.read().containerBytes());
    }

    private Path poolFile(int number) {
        return dir.resolve("full-" + number + ".img");
    }

    /** One pool at a time is not cordoned. They are filled later, as the host then has too little room for a volume. */
    private void addPoolsWithVolumes(LocalCluster local) {
        for (int number = 0; number < POOLS; number++) {
            StoragePoolSpec spec = StoragePoolSpec.file(NODE, poolFile(number).toString(), POOL_BYTES);
            local.store().pools().create(StoragePool.of("full-" + number, spec.withCordoned(true)));
        }
        for (int number = 0; number < POOLS; number++) {
            String name = "full-" + number;
            local.store()
                    .pools()
                    .edit(name, pool -> pool.withSpec(pool.getSpec().withCordoned(false)));
            volumes.addAll(Loads.attach(local, name, 1, BlockVolumeSpec.of(VOLUME_BYTES, 1)));
            local.store()
                    .pools()
                    .edit(name, pool -> pool.withSpec(pool.getSpec().withCordoned(true)));
        }
    }

    private void fillPools(LocalCluster local) throws IOException {
        Exec.kill(agent);
        DiskEngine engine = DiskEngine.configured();
        for (int number = 0; number < POOLS; number++) {
            DiskFile file = DiskFile.open(poolFile(number), 0);
            CompletableFuture<Boolean> done = new CompletableFuture<>();
            try (NettyLoop loop = new NettyLoop(done::completeExceptionally)) {
                loop.execute(
                        () -> SyntheticPool.fill(new LinuxDisk(loop, file, engine), loop, () -> done.complete(true)));
                done.join();
            }
        }
        startAgent(local);
        Wait.until(
                "the pools to be 80% full",
                () -> Scrape.of(local, NODE).sum("pool_used_bytes") > 0.78 * POOLS * POOL_BYTES);
        volumes.forEach(volume -> Wait.until(volume + " to be served", () -> isServed(local, volume)));
    }

    private static boolean isServed(LocalCluster local, String volume) {
        try {
            return !Loads.url(local, volume).isEmpty();
        } catch (StatusRuntimeException _) {
            return false;
        }
    }

    private void startAgent(LocalCluster local) {
        restarted.add(start.start());
        agent = restarted.getLast().process().toHandle();
        Wait.until("the agent", () -> local.agent(NODE).status().isPresent());
    }

    /** Returns the seconds from the new agent's start until each volume has had an answer. */
    private DoubleSummaryStatistics killUnderLoad(LocalCluster local) throws Exception {
        // The first pool's load has few pages and many commits, so that its journal fills before the cache does.
        List<Exec> commands = new ArrayList<>(List.of(Loads.bench(local, volumes.getFirst())
                .args("--size", "256m", "--rw", "randwrite", "--fua", "--seconds", 3600)));
        volumes.subList(1, POOLS)
                .forEach(volume -> commands.add(Loads.bench(local, volume).args("--seconds", 3600)));
        try (Loads loads = new Loads(commands.stream().map(Exec::start).toList())) {
            awaitWrites(local);
            Wait.until("a full journal", () -> isJournalFull(poolFile(0)));
            noteMemory();
            long killed = System.nanoTime();
            Exec.kill(agent);
            double downSeconds = (System.nanoTime() - killed) / 1e9;
            startAgent(local);
            awaitWrites(local);
            noteMemory();
            List<JsonNode> reports = loads.finish();
            assertThat(reports).allMatch(report -> report.get("reconnects").asInt() > 0);
            return reports.stream()
                    .mapToDouble(report -> report.get("longest_stall_s").asDouble() - downSeconds)
                    .summaryStatistics();
        }
    }

    private void awaitWrites(LocalCluster local) {
        Scrape before = Scrape.of(local, NODE);
        Wait.until(
                "writes to every volume",
                () -> Scrape.of(local, NODE),
                now -> volumes.stream()
                        .allMatch(volume -> now.writtenBytes(volume) > before.writtenBytes(volume) + (4 << 20)));
    }

    private static boolean isJournalFull(Path pool) throws IOException, Refusal {
        try (RandomAccessFile file = new RandomAccessFile(pool.toFile(), "r")) {
            byte[] sector = new byte[BLOCK_BYTES];
            file.readFully(sector);
            if (!(RootSector.decode(Unpooled.wrappedBuffer(sector)) instanceof Superblock root)) {
                return false;
            }
            Geometry geometry = root.geometry();
            long frame = root.checkpoint().frame() + FULL_JOURNAL_FRAMES;
            file.seek((geometry.journalPlace() + frame % geometry.journalFrames()) * BLOCK_BYTES + FRAME_NUMBER_AT);
            return file.readLong() == frame;
        }
    }

    private List<String> commandLine() {
        return List.of(Exec.read(Path.of("/proc/" + agent.pid() + "/cmdline")).split("\0"));
    }

    /** The container also pays for the scratch. What the agent has touched of it counts twice here. */
    private void noteMemory() throws IOException {
        long residentBytes = Files.readAllLines(Path.of("/proc/" + agent.pid() + "/status")).stream()
                .filter(line -> line.startsWith("VmHWM:"))
                .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) << 10)
                .sum();
        String flag = "--scratch-dir=";
        String scratch = commandLine().stream()
                .filter(word -> word.startsWith(flag))
                .findFirst()
                .orElseThrow();
        try (Stream<Path> files = Files.list(Path.of(scratch.substring(flag.length())))) {
            long scratchBytes = files.mapToLong(file -> file.toFile().length()).sum();
            System.out.printf("Peak resident set %d MiB, scratch %d MiB%n", residentBytes >> 20, scratchBytes >> 20);
            memoryBytesMax = Math.max(memoryBytesMax, residentBytes + scratchBytes);
        }
    }
}
