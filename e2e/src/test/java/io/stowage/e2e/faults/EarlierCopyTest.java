package io.stowage.e2e.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.crds.BlockVolumeStatus.Phase;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Tags;
import io.stowage.e2e.fixture.TestCluster;
import io.stowage.e2e.fixture.Wait;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A pool's file is put back to an earlier copy, as when a virtual machine is reverted. */
@Tag(Tags.LIBISCSI)
class EarlierCopyTest {
    @TempDir
    static Path dir;

    private static CheckedCluster cluster;

    @BeforeAll
    static void up() {
        cluster = new CheckedCluster(TestCluster.up(dir.resolve("cluster"), 2, "128Mi"));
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
    void itIsFoundAtOpeningAndAtRejoiningAndIsRebuiltWhole() {
        // Their targets are on different nodes: one opens again, and the other drops the replica and takes it back.
        CheckedVolume opening = cluster.volume("opening", 2);
        CheckedVolume rejoining = cluster.volume("rejoining", 2);
        rejoining.attach("node-2");
        stop("node-1");
        Path earlier = copyPool("earlier.img");
        cluster.revive();
        for (CheckedVolume volume : new CheckedVolume[] {opening, rejoining}) {
            volume.awaitWhole();
            volume.fill();
            // Detaching clears the marks.
            cluster.volumes.detach(volume.name);
        }
        opening.attach("node-1");
        rejoining.attach("node-2");

        stop("node-1");
        putBack(earlier);
        cluster.revive();

        opening.check();
        rejoining.awaitWhole();
        rejoining.attach("node-1");
        rejoining.check();
        for (String volume : new String[] {"opening", "rejoining"}) {
            Wait.until(
                    "the event",
                    () -> cluster.processes
                            .log("control")
                            .contains(volume + ": ReplicaWentBack: the replica on node-1"));
        }
    }

    @Test
    void withNoNewerCopyTheVolumeIsFaultedUntilThatReturnsOrItIsSalvaged() {
        CheckedVolume volume = cluster.volume("alone", 1);
        stop("node-1");
        Path earlier = copyPool("earlier.img");
        cluster.revive();
        volume.attach("node-1");
        volume.fill();
        stop("node-1");
        Path newer = copyPool("newer.img");

        putBack(earlier);
        cluster.processes.start("node-1");
        awaitFaulted(volume);

        stop("node-1");
        putBack(newer);
        cluster.revive();
        volume.await("to heal", status -> status.phase() == Phase.HEALTHY);
        volume.check();

        stop("node-1");
        putBack(earlier);
        cluster.processes.start("node-1");
        awaitFaulted(volume);
        cluster.volumes.detach(volume.name);
        cluster.processes
                .call("volume", "salvage", volume.name, "--from", "node-1", "--yes")
                .ok();
        volume.attach("node-1");
        assertThat(volume.resource().status().phase()).isEqualTo(Phase.HEALTHY);
        cluster.delete(volume);
    }

    private static void awaitFaulted(CheckedVolume volume) {
        volume.await(
                "to be Faulted",
                status -> status.phase() == Phase.FAULTED && status.message().contains("went back in time"));
    }

    private static void stop(String node) {
        ProcessHandle agent = ProcessHandle.of(cluster.processes.pid(node)).orElseThrow();
        agent.destroy();
        Wait.until(node + " to stop", () -> cluster.local.pid(node).isEmpty());
    }

    private static Path copyPool(String name) {
        Exec.of("cp", "--sparse=always", cluster.poolFile("node-1").path(), dir.resolve(name))
                .ok();
        return dir.resolve(name);
    }

    private static void putBack(Path copy) {
        Exec.of("cp", "--sparse=always", copy, cluster.poolFile("node-1").path())
                .ok();
    }
}
