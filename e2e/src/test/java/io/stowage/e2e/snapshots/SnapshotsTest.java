package io.stowage.e2e.snapshots;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Lunload;
import io.stowage.e2e.fixture.Tags;
import io.stowage.e2e.fixture.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Snapshots, clones, reverts, growth and limits, with real processes and real initiators. */
@Tag(Tags.LIBISCSI)
class SnapshotsTest {
    private static final int MIB = 1 << 20;
    private static final List<String> NODES = List.of("node-1", "node-2", "node-3");

    @TempDir
    static Path dir;

    private static TestCluster cluster;

    /** It was asked for at one sample of the ledger, and ready by another. */
    private record Taken(String name, int from, int to) {}

    @BeforeAll
    static void up() {
        cluster = TestCluster.up(dir.resolve("cluster"), NODES.size(), "2Gi");
    }

    @AfterAll
    static void destroy() {
        cluster.close();
    }

    @Test
    void snapshotsUnderLoadAndKillsAreOneInstantOnEveryReplica() throws IOException {
        cluster.create("busy", "32Mi", 3);
        String url = cluster.attach("busy", "node-1");
        Path ledger = dir.resolve("busy.ledger");
        Lunload lunload = new Lunload(ledger, "32m");
        List<Taken> snapshots = new ArrayList<>();
        LedgerHistory history;
        try (Lunload.Load load = lunload.verify(url)) {
            history = new LedgerHistory(ledger);
            try (history) {
                snapshots.add(take("healthy", history, () -> {}));
                snapshots.add(take("degraded", history, () -> cluster.kill("node-2")));
                cluster.start("node-2");
                cluster.awaitPhase("busy", "Healthy");
                load.awaitWrites();
                snapshots.add(take("reopened", history, () -> {
                    cluster.kill("node-1");
                    cluster.kill("node-3");
                    cluster.start("node-1");
                }));
                cluster.start("node-3");
                load.awaitWrites();
                load.finish();
            }
        }
        cluster.awaitPhase("busy", "Healthy");
        lunload.check(url);
        for (Taken snapshot : snapshots) {
            List<Path> images = imagesFromEveryReplica(snapshot.name());
            history.assertInstant(images.getFirst(), snapshot.from(), snapshot.to());
            assertThat(images).allSatisfy(image -> assertThat(image).hasSameBinaryContentAs(images.getFirst()));
        }
    }

    private static Taken take(String name, LedgerHistory history, Runnable meanwhile) {
        int from = history.now();
        try (Exec.Running command =
                cluster.stowage("snapshot", "create", "busy", name).start()) {
            meanwhile.run();
            command.await().ok();
        }
        return new Taken(name, from, history.now());
    }

    /** Each replica of the clone starts from its own pool's copy, and a target reads from the replica on its node. */
    private static List<Path> imagesFromEveryReplica(String snapshot) {
        String clone = "of-" + snapshot;
        cluster.stowage("volume", "create", clone, "--from-snapshot", snapshot, "--replicas", NODES.size())
                .ok();
        List<Path> images = NODES.stream()
                .map(node -> download(cluster.stowage("volume", "attach", clone, "--node", node, "--force")
                        .ok()))
                .toList();
        assertThat(NODES)
                .allSatisfy(node -> assertThat(cluster.log(node))
                        .contains(clone + ": open at")
                        .doesNotContain(clone + ": rebuilding", clone + ": dropping"));
        return images;
    }

    @Test
    void aVolumeGrowsIsRevertedAndLeavesItsSnapshotBehind() throws IOException {
        cluster.create("data", "8Mi", 2);
        String url = cluster.attach("data", "node-1");
        byte[] first = upload(url, 8 * MIB);
        cluster.stowage("snapshot", "create", "data", "first").ok();

        cluster.stowage("volume", "expand", "data", "--size", "12Mi").ok();
        byte[] second = upload(url, 12 * MIB);
        assertThat(cluster.stowage("volume", "revert", "data", "--to", "first", "--yes")
                        .run()
                        .refusal())
                .contains("attached");
        cluster.stowage("volume", "detach", "data").ok();
        cluster.stowage("snapshot", "create", "data", "second").ok();
        cluster.stowage("volume", "revert", "data", "--to", "first", "--yes").ok();
        assertThat(download(cluster.attach("data", "node-3"))).hasBinaryContent(Arrays.copyOf(first, 12 * MIB));

        cluster.stowage("snapshot", "delete", "first").ok();
        cluster.remove("data");
        cluster.stowage("volume", "create", "heir", "--from-snapshot", "second", "--size", "16Mi", "--replicas", 3)
                .ok();
        cluster.stowage("snapshot", "delete", "second").ok();
        assertThat(download(cluster.attach("heir", "node-2"))).hasBinaryContent(Arrays.copyOf(second, 16 * MIB));
        cluster.awaitPhase("heir", "Healthy");
    }

    @Test
    void snapshotsShowTheirSizeAndStopAtTheirLimit() throws IOException {
        cluster.create("bounded", "8Mi", 2);
        assertThat(cluster.stowage("volume", "set", "bounded", "--snapshot-space-limit", "10GB")
                        .run()
                        .refusal())
                .contains("'10GB' is not a size");
        cluster.stowage("volume", "set", "bounded", "--snapshot-space-limit", "2Mi")
                .ok();
        String url = cluster.attach("bounded", "node-1");
        upload(url, 8 * MIB);
        cluster.stowage("snapshot", "create", "bounded", "heavy").ok();
        upload(url, 3 * MIB);

        Awaitility.await()
                .atMost(Duration.ofMinutes(2))
                .until(() -> cluster.volume("bounded")
                                .at("/status/snapshotSpace/heldBytes")
                                .asLong()
                        == 3 * MIB);
        assertThat(cluster.stowage("snapshot", "create", "bounded", "more")
                        .run()
                        .refusal())
                .contains("hold 3Mi", "snapshotSpaceLimit is 2Mi");
        assertThat(cluster.stowage("snapshot", "list", "--volume", "bounded").ok())
                .containsPattern("OWN[^\\n]*\\nheavy .* 3Mi");
        assertThat(cluster.stowage("snapshot", "list", "--volume", "bounded", "-o", "json")
                        .ok())
                .containsPattern("\"ownBytes\" ?: " + 3 * MIB);
        upload(url, 8 * MIB);

        cluster.stowage("snapshot", "delete", "heavy").ok();
        cluster.stowage("snapshot", "create", "bounded", "more").ok();
    }

    /** A slow machine can only lower the rate. How close it comes is a benchmark's matter. */
    @Test
    void aLimitSetOnALiveVolumeIsNotExceeded() {
        cluster.create("limited", "8Mi", 1);
        String url = cluster.attach("limited", "node-1");
        cluster.stowage("volume", "set", "limited", "--iops-limit", 100).ok();
        Bench bench = new Bench(url, "8m");
        Awaitility.await()
                .atMost(Duration.ofMinutes(1))
                .untilAsserted(() -> assertThat(bench.iops("randread", 2)).isBetween(1.0, 110.0));
    }

    private static byte[] upload(String url, int length) throws IOException {
        byte[] bytes = new byte[length];
        new Random(length).nextBytes(bytes);
        Path image = Files.write(dir.resolve("upload.raw"), bytes);
        Exec.of("qemu-img", "convert", "-n", "-f", "raw", "-O", "raw", image, url)
                .ok();
        return bytes;
    }

    private static Path download(String url) {
        Path image = dir.resolve(UUID.randomUUID() + ".raw");
        Exec.of("qemu-img", "convert", "-f", "raw", "-O", "raw", url, image).ok();
        return image;
    }
}
