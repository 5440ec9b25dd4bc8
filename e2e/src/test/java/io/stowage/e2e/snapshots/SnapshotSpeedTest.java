package io.stowage.e2e.snapshots;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.fasterxml.jackson.databind.JsonNode;
import io.stowage.crds.BlockSnapshot;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Tags;
import io.stowage.e2e.fixture.TestCluster;
import io.stowage.resources.local.DirectoryStore;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What snapshots, clones and limits cost. It prints its figures, and needs a quiet machine with 13 GiB of disk. */
@Tag(Tags.BENCHMARK)
class SnapshotSpeedTest {
    private static final int ROUNDS = 7;

    @TempDir
    Path dir;

    private TestCluster cluster;
    /** Asks for snapshots without the start of a JVM, which would disturb the load. */
    private DirectoryStore resources;

    private int snapshotCount;

    @BeforeEach
    void up() {
        cluster = TestCluster.up(dir.resolve("cluster"), 3, "16Gi");
        resources = DirectoryStore.open(cluster.dir().resolve("control/resources"));
    }

    @AfterEach
    void destroy() {
        resources.close();
        cluster.close();
    }

    @Test
    void aSnapshotPausesWritesBriefly() {
        Bench bench = fullVolume("busy", 256);
        bench.iops("randwrite", 8);
        List<Double> without = new ArrayList<>();
        List<Double> with = new ArrayList<>();
        for (int round = 0; round < ROUNDS; round++) {
            without.add(longestStallMillis(bench.load("randwrite", 2).run()));
            try (Exec.Running load = bench.load("randwrite", 600).start()) {
                pause(Duration.ofSeconds(1));
                snapshot("busy");
                pause(Duration.ofSeconds(1));
                with.add(longestStallMillis(load.stop()));
            }
        }
        System.out.printf("longest gap between answers, in ms: %s with a snapshot, %s without%n", with, without);
        assertThat(median(with)).isLessThan(100);
    }

    @Test
    void aCloneOfAFullVolumeIsUsableAtOnce() {
        fullVolume("full", 4096);
        String snapshot = snapshot("full");
        List<Double> create = new ArrayList<>();
        List<Double> attach = new ArrayList<>();
        List<Double> idle = new ArrayList<>();
        for (int round = 0; round < 2; round++) {
            String clone = "clone-" + round;
            create.add(seconds(cluster.stowage("volume", "create", clone, "--from-snapshot", snapshot)));
            attach.add(seconds(cluster.stowage("volume", "attach", clone, "--node", "node-2")));
            idle.add(seconds(cluster.stowage("volume", "get", clone)));
            assertThat(new Bench(cluster.attach(clone, "node-2"), "4g").iops("randread", 0.2))
                    .isPositive();
        }
        System.out.printf(
                "`volume create --from-snapshot` took %s s, `volume attach` %s s, and `volume get` %s s%n",
                create, attach, idle);
        assertThat(create).allMatch(seconds -> seconds < 2);
    }

    @Test
    void readsCostTheSameWithManySnapshots() {
        Bench none = fullVolume("none", 256);
        Bench many = fullVolume("many", 256);
        for (int i = 0; i < 250; i++) {
            snapshot("many");
            Exec.of("qemu-io", "-f", "raw", "-c", "write " + i + "M 4k", many.url())
                    .ok();
        }
        none.iops("randread", 5);
        List<Double> ratios = new ArrayList<>();
        for (int round = 0; round < 2 * ROUNDS + 1; round++) {
            ratios.add(many.iops("randread", 1) / none.iops("randread", 1));
        }
        System.out.printf("reads with 250 snapshots run at %.2f times those with none: %s%n", median(ratios), ratios);
        assertThat(median(ratios)).isGreaterThan(0.9);
    }

    @Test
    void aLimitIsMetAndSparesTheNeighbour() {
        Bench limited = fullVolume("limited", 64);
        Bench neighbour = fullVolume("neighbour", 64);
        cluster.stowage("volume", "set", "limited", "--iops-limit", 2000).ok();
        neighbour.iops("randrw", 10);
        List<Double> rates = new ArrayList<>();
        List<Double> ratios = new ArrayList<>();
        List<Double> alone = new ArrayList<>();
        for (int round = 0; round < ROUNDS; round++) {
            alone.add(neighbour.iops("randrw", 3));
            try (Exec.Running load =
                    limited.load("randrw", 3).args("--depth", 128).start()) {
                ratios.add(neighbour.iops("randrw", 3) / alone.getLast());
                rates.add(Bench.iops(load.await()));
            }
        }
        System.out.printf(
                "limited to 2000 IOPS: %s; its neighbour keeps %.2f of its %.0f%n",
                rates, median(ratios), median(alone));
        assertThat(median(rates)).isCloseTo(2000, withinPercentage(10));
        // The two share an agent, so the neighbour gives up what the limited volume is allowed.
        assertThat(median(ratios)).isGreaterThan(0.9 * (1 - 2000 / median(alone)));
    }

    /** With three replicas, attached to node-1. */
    private Bench fullVolume(String name, int mebibytes) {
        cluster.create(name, mebibytes + "Mi", 3);
        String url = cluster.attach(name, "node-1");
        Exec.of("qemu-img", "bench", "-f", "raw", "-w", "--pattern", 7, "-c", mebibytes, "-d", 8, "-s", "1M", url)
                .ok();
        return new Bench(url, mebibytes + "m");
    }

    private String snapshot(String volume) {
        String name = "snapshot-" + snapshotCount++;
        resources.snapshots().create(BlockSnapshot.of(name, volume));
        Awaitility.await(name)
                .atMost(Duration.ofMinutes(1))
                .pollInterval(Duration.ofMillis(20))
                .until(() -> resources.snapshots().get(name).orElseThrow().ready());
        return name;
    }

    private static double longestStallMillis(Exec.Result result) {
        JsonNode figures = result.json();
        return Math.round(1000 * figures.get("longest_stall_s").asDouble());
    }

    private static double seconds(Exec command) {
        long start = System.nanoTime();
        command.ok();
        return Duration.ofNanos(System.nanoTime() - start).toMillis() / 1000.0;
    }

    private static void pause(Duration duration) {
        Awaitility.await().pollDelay(duration).until(() -> true);
    }

    private static double median(List<Double> values) {
        return values.stream().sorted().toList().get(values.size() / 2);
    }
}
