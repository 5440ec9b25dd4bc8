package io.stowage.e2e.sharing;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.e2e.fixture.Lunload;
import io.stowage.e2e.fixture.Tags;
import io.stowage.e2e.fixture.TestCluster;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The longest pause that a client at full speed sees when the target of its shared volume moves to its node. */
@Tag(Tags.LIBISCSI)
@Tag(Tags.BENCHMARK)
class HandOverBenchmark {
    private static final int ROUNDS = Integer.getInteger("rounds", 5);

    @TempDir
    static Path dir;

    private static TestCluster cluster;

    @BeforeAll
    static void up() {
        cluster = TestCluster.up(dir.resolve("cluster"), 3, "1Gi");
    }

    @AfterAll
    static void down() {
        cluster.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"--replicas=3", "--parity=2+1"})
    void theTargetsNodeDetaches(String layout) {
        measure("detached", layout, 2, _ -> {});
    }

    @ParameterizedTest
    @ValueSource(strings = {"--replicas=3", "--parity=2+1"})
    void theTargetsNodeIsKilledAndDetached(String layout) {
        measure("killed", layout, 5, cluster::kill);
    }

    /** Both clients write until the moment of the detach. The two nodes change roles in each round. */
    private static void measure(String name, String layout, double secondsMax, Consumer<String> fault) {
        SharedVolume volume = new SharedVolume(cluster, name + layout.replaceAll("\\W", ""), layout).attach("node-1");
        List<Double> pauses = new ArrayList<>();
        for (int round = 0; round < ROUNDS; round++) {
            String leaving = volume.targetNode();
            String staying = leaving.equals("node-1") ? "node-2" : "node-1";
            volume.attach(staying);
            try (Lunload.Load left = volume.load(leaving);
                    Lunload.Load load = volume.load(staying)) {
                fault.accept(leaving);
                volume.call("detach", "--node", leaving, "--force").ok();
                IntStream.range(0, 10).forEach(_ -> load.awaitWrites());
                left.abandon();
                Lunload.Report report = load.finish();
                assertThat(report.reconnects()).isZero();
                pauses.add(report.longestStallSeconds());
            }
            volume.part(leaving).check(volume.url(staying));
            cluster.startStopped();
            cluster.awaitPhase(volume.name, "Healthy");
        }
        System.out.println(volume.name + ": longest pauses " + pauses + " s; the limit is " + secondsMax + " s");
        assertThat(pauses).allSatisfy(pause -> assertThat(pause).isLessThan(secondsMax));
        cluster.remove(volume.name);
    }
}
