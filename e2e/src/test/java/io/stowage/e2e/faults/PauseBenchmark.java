package io.stowage.e2e.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.crds.BlockVolumeSpec;
import io.stowage.e2e.fixture.Lunload;
import io.stowage.e2e.fixture.Tags;
import io.stowage.e2e.fixture.TestCluster;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The longest pause that a client at full speed sees in each kind of fault, on three replicas. */
@Tag(Tags.LIBISCSI)
@Tag(Tags.BENCHMARK)
class PauseBenchmark {
    private static final int ROUNDS = Integer.getInteger("rounds", 3);
    private static final double NO_PAUSE_SECONDS = 0.25;

    @TempDir
    static Path dir;

    private static CheckedCluster cluster;

    @BeforeAll
    static void up() {
        cluster = new CheckedCluster(TestCluster.up(dir.resolve("cluster"), 3, "1Gi"));
    }

    @AfterAll
    static void readEachReplicaAlone() throws IOException {
        cluster.close();
    }

    @AfterEach
    void heal() {
        cluster.settle();
    }

    @Test
    void aReplicaIsKilled() {
        measure("replica-killed", 1, () -> cluster.processes.kill("node-2"));
    }

    @Test
    void aReplicaFreezes() {
        measure("replica-frozen", 5, () -> cluster.freeze("node-3"));
    }

    @Test
    void theTargetsAgentIsKilledAndStarted() {
        measure("target-killed", 6, () -> {
            cluster.processes.kill("node-1");
            cluster.processes.start("node-1");
        });
    }

    @Test
    void everyProcessIsKilledAndStarted() {
        measure("all-killed", 20, () -> {
            cluster.killAll();
            cluster.revive();
        });
    }

    /** What the scheduler and the disk's flushes cost by themselves. */
    @Test
    void nothingFails() {
        measure("no-fault", NO_PAUSE_SECONDS, () -> {});
    }

    @Test
    void theControlPlaneIsKilled() {
        measure("control-killed", NO_PAUSE_SECONDS, () -> cluster.processes.kill("control"));
    }

    /** Each round lasts until the volume has healed, so a pause at the replica's return counts too. */
    private static void measure(String name, double secondsMax, Runnable fault) {
        CheckedVolume volume = cluster.blank(name, BlockVolumeSpec.of(128L << 20, 3), "node-1");
        volume.fill();
        List<Double> pauses = new ArrayList<>();
        for (int round = 0; round < ROUNDS; round++) {
            try (Lunload.Load load = volume.lunload.verify(volume.url())) {
                fault.run();
                IntStream.range(0, 10).forEach(_ -> load.awaitWrites());
                cluster.revive();
                volume.awaitWhole();
                load.awaitWrites();
                pauses.add(load.finish().longestStallSeconds());
            }
        }
        System.out.println(name + ": longest pauses " + pauses + " s; the limit is " + secondsMax + " s");
        assertThat(pauses).allSatisfy(pause -> assertThat(pause).isLessThanOrEqualTo(secondsMax));
    }
}
