package io.stowage.e2e.local;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.cli.local.LocalCluster;
import io.stowage.crds.StoragePool;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Lunload;
import io.stowage.e2e.fixture.Tags;
import io.stowage.e2e.fixture.TestCluster;
import io.stowage.e2e.fixture.Wait;
import io.stowage.resources.Resources;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The commands that move, check and bring back data. Each begins with written data on node-1 and node-2. */
@Tag(Tags.LIBISCSI)
class RepairCommandsTest {
    @TempDir
    Path dir;

    private TestCluster cluster;
    private Lunload lunload;
    private String url;

    @BeforeEach
    void write() {
        cluster = TestCluster.up(dir.resolve("cluster"), 2, "256Mi");
        cluster.create("data", "32Mi", 2);
        url = cluster.attach("data", "node-1");
        lunload = new Lunload(dir.resolve("ledger"), "32m");
        try (Lunload.Load load = lunload.verify(url)) {
            load.finish();
        }
    }

    @AfterEach
    void destroy() {
        cluster.close();
    }

    @Test
    void replicasAreAddedMovedAndRemovedUnderLoad() {
        assertThat(refusal("volume", "set", "data", "--replicas", 3)).contains("on 1 more node");
        assertThat(refusal("pool", "forget", "node-2")).contains("stowage pool drain node-2");
        assertThat(refusal("pool", "drain", "node-2", "--timeout", "2s"))
                .contains("gave up waiting for pool node-2 to be empty", "volume data");
        assertThat(replicaNodes()).containsExactlyInAnyOrder("node-1", "node-2");

        try (Lunload.Load load = lunload.verify(url)) {
            ok("local", "up", "--nodes", 3);
            ok("pool", "drain", "node-2");
            assertThat(replicaNodes()).containsExactlyInAnyOrder("node-1", "node-3");

            ok("pool", "drain", "node-2", "--cancel");
            ok("volume", "set", "data", "--replicas", 3);
            assertThat(replicaNodes()).hasSize(3);
            assertThat(ok("volume", "scrub", "data")).endsWith(" 0 blocks repaired, 0 unrecoverable");

            ok("volume", "set", "data", "--replicas", 1);
            assertThat(replicaNodes()).hasSize(1);
            load.finish();
        }
        lunload.check(url);
    }

    @Test
    void poolsGrowUnderLoadAndKeepWhatIsWrittenToTheirNewSpace() {
        assertThat(refusal("pool", "grow", "node-1", "--size", "128Mi")).contains("a pool cannot shrink");
        assertThat(refusal("pool", "grow", "node-1", "--size", "1Pi")).contains("at most 128Ti");
        Lunload large = new Lunload(dir.resolve("large-ledger"), "260m");

        try (Lunload.Load load = lunload.verify(url);
                LocalCluster local = cluster.open()) {
            Resources<StoragePool> pools = local.store().pools();
            String otherFile = pools.get("node-2").orElseThrow().getSpec().path();
            Exec.of("truncate", "--size=400M", otherFile).ok();
            assertThat(ok("pool", "grow", "node-1", "--size", "400Mi")).contains("has a capacity of 3");
            Wait.until(
                    "the other pool to follow its file",
                    () -> pools.get("node-2").orElseThrow().status().capacityBytes() > 350 << 20);

            cluster.create("large", "260Mi", 2);
            large.fill(cluster.attach("large", "node-1"));
            assertThat(load.finish().reconnects()).isZero();
        }
        assertThat(cluster.log("control")).contains("Grown");

        cluster.kill("node-1", "node-2");
        cluster.startStopped();
        lunload.check(url);
        large.check(cluster.attach("large", "node-1"));
        assertThat(ok("volume", "scrub", "large")).endsWith(" 0 blocks repaired, 0 unrecoverable");
    }

    @Test
    void recoverBringsBackLostResources() {
        String id = cluster.volume("data").at("/status/record/volumeId").asText();
        ok("local", "down");
        Exec.of("rm", "-r", cluster.dir().resolve("control/resources")).ok();
        ok("local", "up");
        assertThat(ok("pool", "list")).contains("stowage recover");

        assertThat(ok("recover")).containsPattern("data +- +yes");

        assertThat(cluster.volume("data").at("/status/record/volumeId").asText())
                .isEqualTo(id);
        lunload.check(cluster.attach("data", "node-1"));
        assertThat(ok("recover")).isEqualTo("No volume needs recovery.");
    }

    @Test
    void salvageGoesBackToAStaleReplicaOnlyWhenConfirmed() {
        cluster.kill("node-2");
        Exec.of("qemu-io", "-f", "raw", "-c", "read 0 4k", "-c", "flush", url).ok();
        cluster.awaitPhase("data", "Degraded");
        cluster.kill("node-1");
        cluster.start("node-2");
        cluster.awaitPhase("data", "Faulted");
        assertThat(refusal("volume", "attach", "data", "--node", "node-2", "--force"))
                .contains("Faulted");
        assertThat(refusal("pool", "forget", "node-1")).contains("last good copy of: data", "--yes");
        assertThat(refusal("volume", "salvage", "data", "--from", "node-2", "--yes"))
                .contains("detach");
        ok("volume", "detach", "data");
        assertThat(refusal("volume", "salvage", "data", "--from", "node-2")).contains("lost", "--yes");
        assertThat(cluster.volume("data").at("/status/phase").asText()).isEqualTo("Faulted");

        ok("volume", "salvage", "data", "--from", "node-2", "--yes");
        ok("pool", "forget", "node-1");

        lunload.check(cluster.attach("data", "node-2"));
        assertThat(replicaNodes()).containsExactly("node-2");
        cluster.remove("data");
        ok("pool", "delete", "node-1");
        assertThat(ok("pool", "list")).contains("node-2").doesNotContain("node-1");
    }

    private List<String> replicaNodes() {
        return cluster.volume("data").at("/status/replicas").findValuesAsText("node");
    }

    private String ok(Object... arguments) {
        return cluster.stowage(arguments).ok();
    }

    private String refusal(Object... arguments) {
        return cluster.stowage(arguments).run().refusal();
    }
}
