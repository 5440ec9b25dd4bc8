package io.stowage.e2e.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.ParityScheme;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Lunload;
import io.stowage.e2e.fixture.Tags;
import io.stowage.e2e.fixture.TestCluster;
import io.stowage.e2e.fixture.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Volumes with parity 4+2 on six nodes, each with a pool of 256 MiB. */
@Tag(Tags.LIBISCSI)
class ParityVolumesTest {
    private static final long MIB = 1L << 20;
    private static final List<String> NODES =
            IntStream.rangeClosed(1, 6).mapToObj(node -> "node-" + node).toList();

    @TempDir
    static Path dir;

    private static CheckedCluster cluster;

    @BeforeAll
    static void start() {
        cluster = new CheckedCluster(TestCluster.up(dir.resolve("cluster"), NODES.size(), "256Mi"));
    }

    @AfterAll
    static void stop() throws IOException {
        cluster.close();
    }

    /** A small budget, so that any load keeps the fold busy. */
    private static BlockVolumeSpec spec(long bytes) {
        return BlockVolumeSpec.of(bytes, 1)
                .withParityScheme(new ParityScheme(4, 2))
                .withHotBudget("2Mi")
                .withFoldAfter("1s")
                .withReplaceAfter("never");
    }

    private static void awaitFolded(CheckedVolume volume) {
        volume.await(
                "to be folded",
                status -> status.parity() != null
                        && Long.valueOf(0).equals(status.parity().unfoldedBytes()));
    }

    private static String stowage(Object... arguments) {
        return cluster.processes.call(arguments).ok();
    }

    private static String nodeOfShard(CheckedVolume volume, int shard) {
        return volume.resource().status().members().stream()
                .filter(member -> member.shard() == shard)
                .findFirst()
                .orElseThrow()
                .node();
    }

    private static long usedBytes() {
        return cluster.local.store().pools().list().stream()
                .mapToLong(pool -> pool.status().usedBytes())
                .sum();
    }

    @Test
    void twoNodesWithDataMayDieUnderLoad() {
        killPairs("pair", List.of(List.of(2, 3)));
    }

    @Test
    @Tag(Tags.SLOW)
    void anyTwoNodesMayDieUnderLoadAndAnyFourShardsReadRight() {
        killPairs(
                "pairs",
                IntStream.rangeClosed(1, 6)
                        .boxed()
                        .flatMap(one -> IntStream.rangeClosed(one + 1, 6).mapToObj(other -> List.of(one, other)))
                        .toList());
    }

    private static void killPairs(String name, List<List<Integer>> pairs) {
        CheckedVolume volume = cluster.blank(name, spec(CheckedCluster.VOLUME_BYTES), "node-1");
        volume.fill();
        for (List<Integer> pair : pairs) {
            String[] dead = attachAwayFrom(volume, pair);
            try (Lunload.Load load = volume.load()) {
                cluster.processes.kill(dead);
                Arrays.stream(dead).forEach(volume::awaitDropped);
                load.awaitWrites();
                cluster.revive();
                volume.awaitWhole();
                load.finish();
            }
        }
        awaitFolded(volume);
        for (List<Integer> pair : pairs) {
            cluster.processes.kill(attachAwayFrom(volume, pair));
            volume.check();
            volume.await(
                    "to have no spare shard",
                    status -> status.failuresTolerated() == 0 && status.parity().inSyncShards() == 4);
            assertThat(stowage("status")).containsPattern(name + " .* Degraded .* 4\\+2 +4/6 +0 +0B");
            cluster.revive();
            volume.awaitWhole();
        }
        cluster.delete(volume);
    }

    /** Returns the nodes of those shards. */
    private static String[] attachAwayFrom(CheckedVolume volume, List<Integer> shards) {
        List<String> nodes =
                shards.stream().map(shard -> nodeOfShard(volume, shard)).toList();
        volume.attach(
                NODES.stream().filter(node -> !nodes.contains(node)).findFirst().orElseThrow());
        return nodes.toArray(String[]::new);
    }

    @Test
    void aPowerCutOnEveryNodeInMidFoldLosesNothing() throws IOException {
        CheckedVolume volume = cluster.blank("cut", spec(CheckedCluster.VOLUME_BYTES), "node-1");
        volume.fill();
        try (Lunload.Load load = volume.lunload.verify(volume.url(), "--fua")) {
            load.awaitWrites();
            cluster.cutPower(NODES.toArray(String[]::new));
            load.abandon();
        }
        cluster.revive();
        cluster.volumes.detach(volume.name);
        volume.attach("node-2");

        volume.check();
        volume.awaitWhole();
        assertThat(cluster.volumes.scrub(volume.name).unrecoverableBlocks()).isZero();
        cluster.delete(volume);
    }

    @Test
    void aVolumeLargerThanAnyPoolTakesHalfOfAMirrorsSpaceAndGivesItBack() {
        CheckedVolume volume = cluster.blank("large", spec(320 * MIB).withHotBudget("16Mi"), "node-1");
        volume.fill();
        awaitFolded(volume);

        Wait.until("the settled size", ParityVolumesTest::usedBytes, bytes -> bytes >= 480 * MIB && bytes <= 512 * MIB);
        volume.check();
        Exec.of("qemu-io", "-f", "raw", "-c", "discard 0 320M", "-c", "read -P 0 0 320M", volume.url())
                .ok();
        Wait.until("the trimmed size", ParityVolumesTest::usedBytes, bytes -> bytes < 16 * MIB);
        assertThat(Exec.of("qemu-img", "map", "--output=json", "-f", "raw", volume.url())
                        .ok())
                .doesNotContain("\"data\": true");
        cluster.delete(volume);
    }

    @Test
    void aMirrorConvertsUnderLoadAndKeepsItsSnapshot() {
        CheckedVolume volume = cluster.volume("mirror", 3);
        Path before = image(volume.url(), "before");
        stowage("snapshot", "create", volume.name, "mirrored");

        try (Lunload.Load load = volume.load()) {
            stowage("volume", "set", volume.name, "--parity", "4+2", "--hot-budget", "2Mi", "--fold-after", "1s");
            load.awaitWrites();
            assertThat(load.finish().reconnects()).isZero();
        }
        awaitFolded(volume);

        volume.check();
        assertThat(cluster.processes
                        .call("volume", "set", volume.name, "--parity", "2+1")
                        .err())
                .contains("cannot be changed or removed");
        assertThat(cluster.processes
                        .call("volume", "set", volume.name, "--replicas", "2")
                        .err())
                .contains("has 3 replicas, not 2");
        revert(volume, "mirrored");
        assertSame(volume.url(), before);
        stowage("snapshot", "delete", "mirrored");
        cluster.delete(volume);
    }

    @Test
    void snapshotsClonesGrowthAndBackupsCoverHotAndCold() throws IOException {
        CheckedVolume volume = cluster.blank("source", spec(CheckedCluster.VOLUME_BYTES + 4096), "node-1");
        String backups = Files.createDirectories(dir.resolve("backups")).toString();
        volume.fill();
        awaitFolded(volume);
        stowage("backup", "policy", "create", "manual", "--volume", volume.name, "--schedule=never", "--to", backups);
        stowage("backup", "run", "manual");
        stowage("volume", "set", volume.name, "--fold-after", "never");
        volume.load().finish();
        Path content = image(volume.url(), "content");
        stowage("snapshot", "create", volume.name, "both");
        stowage("backup", "run", "manual");
        stowage("volume", "expand", volume.name, "--size", "24Mi");
        volume.fill();

        stowage("volume", "create", "clone", "--from-snapshot", "both");
        stowage("backup", "restore", volume.name, "--from", backups, "--as", "restored", "--parity", "2+1");
        revert(volume, "both");

        for (String url : List.of(
                volume.url(),
                cluster.processes.attach("clone", "node-2"),
                cluster.processes.attach("restored", "node-3"))) {
            assertSame(url, content);
        }
        assertThat(stowage("volume", "get", "clone")).contains("4+2", "shard-6", "hot");
        assertThat(cluster.processes
                        .call("volume", "create", "other", "--from-snapshot", "both", "--parity", "2+1")
                        .err())
                .contains("must have parity 4+2");
        List.of("clone", "restored").forEach(cluster.processes::remove);
        stowage("snapshot", "delete", "both");
        stowage("backup", "policy", "delete", "manual", "--snapshots");
        cluster.delete(volume);
    }

    private static void revert(CheckedVolume volume, String snapshot) {
        cluster.volumes.detach(volume.name);
        cluster.volumes.revert(volume.name, snapshot);
        volume.attach("node-1");
    }

    private static Path image(String url, String name) {
        Exec.of("qemu-img", "convert", "-f", "raw", "-O", "raw", url, dir.resolve(name))
                .ok();
        return dir.resolve(name);
    }

    private static void assertSame(String url, Path image) {
        assertThat(Exec.of("qemu-img", "compare", "-f", "raw", "-F", "raw", url, image)
                        .ok())
                .contains("identical");
    }

    @Test
    void aScrubRepairsARottenBlockOfAShard() throws IOException {
        CheckedVolume volume = cluster.blank("rotten", spec(CheckedCluster.VOLUME_BYTES), "node-1");
        volume.fill();
        awaitFolded(volume);
        cluster.poolFile(nodeOfShard(volume, 2)).rot(volume.lunload.ledger(), 401);

        assertThat(cluster.volumes.scrub(volume.name).repairedBlocks()).isEqualTo(1);
        assertThat(cluster.volumes.scrub(volume.name).repairedBlocks()).isZero();
        volume.check();
        cluster.delete(volume);
    }

    @Test
    void badOptionsAreRefusedByName() {
        Map.of("4+3", "m of 1 or 2", "6+2", "parity 6+2 needs 8 different nodes")
                .forEach((parity, message) -> assertThat(cluster.processes
                                .call("volume", "create", "bad", "--size", "8Mi", "--parity", parity)
                                .err())
                        .contains(message));
        assertThat(cluster.processes
                        .call("volume", "create", "bad", "--size", "8Mi", "--hot-budget", "1Gi")
                        .err())
                .contains("for volumes with --parity");
        assertThat(cluster.local.store().volumes().get("bad")).isEmpty();
    }
}
