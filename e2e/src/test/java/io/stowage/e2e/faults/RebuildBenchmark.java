package io.stowage.e2e.faults;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Ledger;
import io.stowage.e2e.fixture.Tags;
import io.stowage.e2e.fixture.TestCluster;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a rebuild of a full 4 GiB volume moves, how fast it is, and what it leaves to the application. */
@Tag(Tags.LIBISCSI)
@Tag(Tags.ROOT)
@Tag(Tags.BENCHMARK)
class RebuildBenchmark {
    private static final long VOLUME_BYTES = Long.getLong("volume.mib", 4096) << 20;
    private static final int MIB = 1 << 20;
    private static final int ROUNDS = Integer.getInteger("rounds", 3);

    @TempDir
    static Path dir;

    private static CheckedCluster cluster;
    private static CheckedVolume volume;

    @BeforeAll
    static void fill() {
        cluster = new CheckedCluster(TestCluster.isolated(dir.resolve("cluster"), 2, "4400Mi"));
        volume = cluster.blank("full", BlockVolumeSpec.of(VOLUME_BYTES, 2), "node-1");
        volume.fill();
    }

    @AfterAll
    static void readEachReplicaAlone() throws IOException {
        cluster.close();
    }

    /** The blocks are spread over the whole volume, and the bytes are counted by the network, not by the agent. */
    @Test
    void aReplicaThatMissedLittleCatchesUpByLittle() {
        cluster.processes.kill("node-2");
        volume.fill("--scatter", 10 * MIB / Ledger.BLOCK_BYTES);
        long before = cluster.processes.network().bytesSent();

        cluster.processes.start("node-2");
        volume.awaitWhole();

        double moved = (double) (cluster.processes.network().bytesSent() - before) / MIB;
        System.out.printf("missed 10 MiB, and moved %.1f MiB%n", moved);
        assertThat(moved).isBetween(10.0, 100.0);
    }

    @Test
    void anIdleVolumeRebuildsAtHalfOfTheDisksSpeed() {
        List<Double> shares = new ArrayList<>();
        for (int round = 0; round < ROUNDS; round++) {
            setReplicas(1);
            double disk = diskBytesPerSecond();
            Duration sourceCpu = cpu("node-1");
            Duration joinerCpu = cpu("node-2");
            long start = System.nanoTime();
            setReplicas(2);
            double rebuild = VOLUME_BYTES * 1e9 / (double) (System.nanoTime() - start);
            System.out.printf("rebuilt at %.0f MB/s; fio writes the disk at %.0f MB/s%n", rebuild / 1e6, disk / 1e6);
            System.out.println("CPU: " + cpu("node-1").minus(sourceCpu).toMillis() + " ms at the source, "
                    + cpu("node-2").minus(joinerCpu).toMillis() + " ms at the joiner");
            shares.add(rebuild / disk);
        }
        assertThat(median(shares)).as("of the disk's speed: %s", shares).isGreaterThanOrEqualTo(0.5);
    }

    /** The first pair only warms the JVMs up. */
    @Test
    void aLightLoadLeavesARebuildFourFifthsOfItsSpeed() {
        List<Double> shares = new ArrayList<>();
        for (int round = 0; round <= ROUNDS; round++) {
            double idle = rebuildBytesPerSecond();
            double loaded;
            try (Exec.Running load = volume.lunload
                    .command("verify", volume.url())
                    .args("--seconds", Duration.ofDays(1).toSeconds(), "--rate", 100)
                    .start()) {
                loaded = rebuildBytesPerSecond();
                System.out.println(load.stop().json());
            }
            System.out.printf("rebuilt at %.0f MB/s idle, and %.0f MB/s under 100 IOPS%n", idle / 1e6, loaded / 1e6);
            if (round > 0) {
                shares.add(loaded / idle);
            }
        }
        assertThat(median(shares)).as("of the idle speed: %s", shares).isGreaterThanOrEqualTo(0.8);
    }

    private static double rebuildBytesPerSecond() {
        setReplicas(1);
        long start = System.nanoTime();
        setReplicas(2);
        return VOLUME_BYTES * 1e9 / (double) (System.nanoTime() - start);
    }

    @Test
    void aBusyVolumeKeepsHalfOfItsIops() {
        List<Double> shares = new ArrayList<>();
        iopsUntil(Duration.ofSeconds(5), () -> {});
        for (int round = 0; round < ROUNDS; round++) {
            double whole = iopsUntil(Duration.ofSeconds(5), () -> {});
            setReplicas(1);
            cluster.volumes.change(volume.name, spec -> spec.withReplicas(2));
            long start = System.nanoTime();
            double rebuilding = iopsUntil(Duration.ofDays(1), () -> {
                volume.await(
                        "to show progress",
                        status -> status.replicas().stream()
                                .anyMatch(replica -> replica.rebuildPercent() != null && replica.rebuildPercent() > 0));
                cluster.volumes.awaitReplicas(volume.name);
            });
            System.out.printf(
                    "%.0f IOPS during a rebuild of %.0f s, and %.0f IOPS when whole%n",
                    rebuilding, (double) (System.nanoTime() - start) / 1e9, whole);
            shares.add(rebuilding / whole);
        }
        volume.fill();
        assertThat(median(shares)).as("of the IOPS: %s", shares).isGreaterThanOrEqualTo(0.5);
    }

    /** 4 KiB random reads and writes at depth 16. With no end of its own, it lasts as long as the work. */
    private static double iopsUntil(Duration length, Runnable work) {
        try (Exec.Running bench = volume.lunload
                .command("bench", volume.url())
                .args("--seconds", length.toSeconds())
                .start()) {
            work.run();
            return (length.toDays() > 0 ? bench.stop() : bench.await())
                    .json()
                    .get("iops")
                    .asDouble();
        }
    }

    private static Duration cpu(String process) {
        return ProcessHandle.of(cluster.processes.pid(process))
                .orElseThrow()
                .info()
                .totalCpuDuration()
                .orElseThrow();
    }

    private static void setReplicas(int count) {
        cluster.volumes.change(volume.name, spec -> spec.withReplicas(count));
        volume.awaitWhole();
        volume.await("to free its old replica", status -> status.tombstones().isEmpty());
    }

    /** The second pass over a file, since the first also allocates it. */
    private static double diskBytesPerSecond() {
        JsonNode report = Exec.of(
                        "fio", "--output-format=json", "--filename=" + dir.resolve("fio"), "--size=1g", "--bs=1m")
                .args("--rw=write", "--direct=1", "--ioengine=libaio", "--iodepth=8", "--end_fsync=1")
                .args("--name=allocate", "--name=measure", "--stonewall", "--loops=4")
                .run()
                .json();
        return report.at("/jobs/1/write/bw_bytes").asDouble();
    }

    private static double median(List<Double> values) {
        return values.stream().sorted().toList().get(values.size() / 2);
    }
}
