package io.stowage.e2e.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.crds.BlockVolumeSpec;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Tags;
import io.stowage.e2e.fixture.TestCluster;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What repairs read, and how fast they may go. */
@Tag(Tags.LIBISCSI)
class RepairCostTest {
    private static final int GIBIBYTES = 1024;

    @TempDir
    static Path dir;

    private static CheckedCluster cluster;

    @BeforeAll
    static void up() {
        // The pools are sparse, and hold a few MiB.
        cluster = new CheckedCluster(TestCluster.up(dir.resolve("cluster"), 2, "1100Gi"));
    }

    @AfterAll
    static void readEachReplicaAlone() throws IOException {
        cluster.close();
    }

    /** Comparing the terabyte of holes takes many minutes, and the waits here give up long before. */
    @Test
    void aDiscardOfAWholeThinVolumeLeavesLittleToRepair() {
        CheckedVolume volume = cluster.blank("thin", BlockVolumeSpec.of((long) GIBIBYTES << 30, 2), "node-1");
        qemuIo().args("-c", "write -P 7 900G 1M", volume.url()).ok();

        cluster.processes.kill("node-2");
        discardAll(volume);
        cluster.processes.start("node-2");
        volume.awaitWhole();
        volume.attach("node-2");
        qemuIo().args("-c", "read -P 0 900G 1M", volume.url()).ok();

        discardAll(volume);
        cluster.processes.kill("node-2");
        cluster.processes.start("node-2");
        // A snapshot waits until the replicas are reconciled.
        cluster.processes.call("snapshot", "create", "thin", "after").ok();

        cluster.processes.call("snapshot", "delete", "after").ok();
        cluster.delete(volume);
    }

    @Test
    void aRebuildKeepsToItsLimit() {
        CheckedVolume volume = cluster.volume("limited", 1);
        cluster.processes
                .call("volume", "set", volume.name, "--rebuild-limit", "4Mi")
                .ok();
        long start = System.nanoTime();
        cluster.volumes.change(volume.name, spec -> spec.withReplicas(2));
        volume.awaitWhole();
        // A busy machine can only make it slower. The last of the 16 MiB needs no rest after it.
        assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofMillis(3700));
    }

    private static void discardAll(CheckedVolume volume) {
        Exec discards = qemuIo();
        for (int gibibyte = 0; gibibyte < GIBIBYTES; gibibyte++) {
            discards.args("-c", "discard -q " + gibibyte + "G 1G");
        }
        discards.args(volume.url()).ok();
    }

    private static Exec qemuIo() {
        return Exec.of("qemu-io", "-f", "raw", "-d", "unmap");
    }
}
