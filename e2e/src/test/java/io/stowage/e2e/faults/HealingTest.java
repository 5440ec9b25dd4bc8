package io.stowage.e2e.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Lunload;
import io.stowage.e2e.fixture.Tags;
import io.stowage.e2e.fixture.TestCluster;
import io.stowage.e2e.fixture.Wait;
import io.stowage.resources.Watcher;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;

/** The planner replaces and moves replicas, and the cluster outlives full pools and a restored control plane. */
@Tag(Tags.LIBISCSI)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class HealingTest {
    @TempDir
    static Path dir;

    private static CheckedCluster cluster;

    @BeforeAll
    static void up() {
        cluster = new CheckedCluster(TestCluster.up(dir.resolve("cluster"), 3, "192Mi"));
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
    void aReplicaThatStaysAwayIsReplacedEvenOnADetachedVolume() {
        CheckedVolume volume = cluster.volume("away", 2);
        String away = volume.nodes().getLast();
        String replica = volume.replicaOn(away).orElseThrow().id();
        cluster.volumes.detach(volume.name);
        cluster.volumes.change(volume.name, spec -> spec.withReplaceAfter("1s"));

        cluster.processes.kill(away);

        volume.awaitInSync("node-1", away.equals("node-2") ? "node-3" : "node-2");
        volume.await("to remember its debt", status -> !status.tombstones().isEmpty());
        cluster.processes.start(away);
        volume.await("to free the old replica", status -> status.tombstones().isEmpty());
        assertThat(cluster.processes.log(away)).contains("deleted replica " + replica);
        cluster.delete(volume);
    }

    /** It goes first, since a volume of three replicas would have nowhere to move. */
    @Test
    @Order(1)
    void aDrainTakesTurnsAndNeverLowersRedundancy() {
        cluster.pools.change("node-3", spec -> spec.withCordoned(true));
        List<CheckedVolume> volumes = IntStream.range(0, 4)
                .mapToObj(i -> cluster.volume("drained-" + i, 2))
                .toList();
        Queue<BlockVolumeStatus> seen = new ConcurrentLinkedQueue<>();
        try (Lunload.Load load = volumes.getFirst().load();
                var _ = cluster.local.store().volumes().watch(recorder("drained-", seen))) {
            cluster.pools.change("node-3", spec -> spec.withCordoned(false));
            cluster.pools.change("node-2", spec -> spec.withDrain(true));
            cluster.pools.awaitVacated("node-2");
            load.finish();
        } finally {
            cluster.pools.change("node-2", spec -> spec.withDrain(false));
        }

        assertThat(seen)
                .allSatisfy(
                        status -> assertThat(CheckedVolume.inSyncNodes(status)).hasSizeGreaterThanOrEqualTo(2));
        assertThat(seen).anyMatch(status -> status.message().contains("waits for its turn"));
        assertThat(volumes).allSatisfy(volume -> assertThat(volume.nodes()).containsExactly("node-1", "node-3"));
        volumes.subList(1, volumes.size()).forEach(cluster::delete);
    }

    @Test
    void writesToAFullPoolWaitWhileReadsAndDeletesWork() {
        cluster.pools.change("node-1", spec -> spec.withOvercommitPercent(300));
        CheckedVolume hog = cluster.blank("hog", BlockVolumeSpec.of(100L << 20, 1), "node-1");
        CheckedVolume late = cluster.blank("late", BlockVolumeSpec.of(100L << 20, 1), "node-1");
        hog.fill();

        try (Exec.Running filling =
                late.lunload.command("fill", late.url()).args("--seconds", 300).start()) {
            late.awaitTargetMessage("full");
            hog.check();
            Wait.until("the event", () -> cluster.processes.log("control").contains("PoolFull"));
            assertThat(filling.process().isAlive()).isTrue();

            cluster.delete(hog);

            filling.await().ok();
        }
        late.check();
        cluster.delete(late);
        cluster.pools.change("node-1", spec -> spec.withOvercommitPercent(100));
    }

    /** The backup still counts node-3 as in sync, and its data is old. */
    @Test
    void aRestoredControlPlaneServesNothingStaleUntilRecover() throws IOException {
        CheckedVolume volume = cluster.volume("restored", 3);
        cluster.volumes.detach(volume.name);
        Path resource = cluster.local.dir().resolve("control/resources/volumes/restored.json");
        byte[] backup = Files.readAllBytes(resource);
        volume.attach("node-1");
        cluster.processes.kill("node-3");
        volume.fill();
        cluster.volumes.detach(volume.name);

        cluster.processes.kill("control");
        Files.write(resource, backup);
        cluster.revive();

        assertThat(cluster.processes
                        .stowage("volume", "attach", volume.name, "--node", "node-3")
                        .run()
                        .refusal())
                .contains("stowage recover");
        assertThat(cluster.processes.stowage("recover").ok()).containsPattern("restored +- +yes");
        volume.attach("node-3");
    }

    private static Watcher<BlockVolume> recorder(String prefix, Queue<BlockVolumeStatus> seen) {
        return new Watcher<>() {
            @Override
            public void changed(BlockVolume volume) {
                if (volume.name().startsWith(prefix)) {
                    seen.add(volume.status());
                }
            }

            @Override
            public void removed(String name) {}
        };
    }
}
