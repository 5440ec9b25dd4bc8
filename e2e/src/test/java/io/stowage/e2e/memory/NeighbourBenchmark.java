package io.stowage.e2e.memory;

import static io.stowage.e2e.memory.Loads.NODE;
import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.cli.local.LocalCluster;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.e2e.fixture.Tags;
import io.stowage.e2e.fixture.TestCluster;
import io.stowage.e2e.fixture.Wait;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The published job on a volume of three replicas, alone and beside six volumes with full queues that hardly move. */
@Tag(Tags.BENCHMARK)
@Tag(Tags.LIBISCSI)
class NeighbourBenchmark {
    /** It has the only replica of each volume that pauses, and none of the neighbour. */
    private static final String AWAY = "node-4";

    private static final int SLOW_VOLUMES = 6;
    private static final int ROUNDS = 3;
    private static final int SECONDS = 5;

    @TempDir
    Path dir;

    @Test
    void keepsFourFifthsOfItsIops() {
        try (TestCluster cluster = TestCluster.up(dir.resolve("cluster"), 3, "512Mi");
                LocalCluster local = cluster.open()) {
            String neighbour = Loads.attach(local, "neighbour", 1, BlockVolumeSpec.of(128 << 20, 3))
                    .getFirst();
            List<String> throttled = Loads.attach(
                    local,
                    "throttled",
                    SLOW_VOLUMES,
                    BlockVolumeSpec.of(8 << 20, 3).withBandwidthLimit("1Mi"));
            cluster.stowage("local", "up", "--nodes", 4).ok();
            List<String> paused = Loads.attach(
                    local,
                    "paused",
                    SLOW_VOLUMES,
                    BlockVolumeSpec.of(8 << 20, 1).withPreferredNode(AWAY));
            iops(local, neighbour, 4 * SECONDS);

            // In turns, since the machine's own speed drifts.
            double[] besideThrottled = new double[ROUNDS];
            double[] besidePaused = new double[ROUNDS];
            for (int round = 0; round < ROUNDS; round++) {
                Wait.until("the queues to empty", () -> Scrape.of(local, NODE).sum("agent_budget_used_bytes") == 0);
                double alone = iops(local, neighbour, SECONDS);
                cluster.signal(AWAY, "STOP");
                try {
                    besidePaused[round] = iopsBeside(local, neighbour, paused) / alone;
                } finally {
                    cluster.signal(AWAY, "CONT");
                }
                Wait.until("the pause to end", () -> Scrape.of(local, NODE).sum("agent_budget_used_bytes") == 0);
                limit(local, throttled, "1Mi");
                besideThrottled[round] = iopsBeside(local, neighbour, throttled) / alone;
                limit(local, throttled, "1Gi");
                System.out.printf(
                        "%.0f IOPS alone; %.0f%% of that beside paused volumes, %.0f%% beside throttled ones%n",
                        alone, 100 * besidePaused[round], 100 * besideThrottled[round]);
            }

            assertThat(median(besidePaused)).as("beside paused volumes").isGreaterThanOrEqualTo(0.8);
            assertThat(median(besideThrottled)).as("beside throttled volumes").isGreaterThanOrEqualTo(0.8);
        }
    }

    private static void limit(LocalCluster local, List<String> volumes, String bandwidth) {
        volumes.forEach(name -> local.store()
                .volumes()
                .edit(name, volume -> volume.withSpec(volume.getSpec().withBandwidthLimit(bandwidth))));
    }

    private static double iopsBeside(LocalCluster local, String neighbour, List<String> slow) {
        try (Loads _ = Loads.start(local, slow, "256k")) {
            Wait.until("full queues", () -> waitingCommands(local) >= SLOW_VOLUMES * 64);
            double iops = iops(local, neighbour, SECONDS);
            assertThat(waitingCommands(local)).isGreaterThanOrEqualTo(SLOW_VOLUMES * 64);
            return iops;
        }
    }

    private static long waitingCommands(LocalCluster local) {
        return Scrape.of(local, NODE).sum("agent_budget_waiting", "commands");
    }

    private static double iops(LocalCluster local, String volume, int seconds) {
        return Loads.bench(local, volume)
                .args("--seconds", seconds, "--warmup", 1)
                .run()
                .json()
                .get("iops")
                .asDouble();
    }

    private static double median(double[] values) {
        return Arrays.stream(values).sorted().toArray()[values.length / 2];
    }
}
