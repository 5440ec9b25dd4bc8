package io.stowage.e2e.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.crds.ScrubStatus;
import io.stowage.crds.StoragePoolStatus;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Ledger;
import io.stowage.e2e.fixture.Lunload;
import io.stowage.e2e.fixture.Tags;
import io.stowage.e2e.fixture.TestCluster;
import io.stowage.e2e.fixture.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Pools rot, lose metadata, fail and are swapped. */
@Tag(Tags.LIBISCSI)
class DamageTest {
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
    void rotIsRepairedByAReadOrByAScrub() throws IOException {
        CheckedVolume volume = cluster.volume("rot", 3);
        Ledger ledger = volume.lunload.ledger();
        cluster.poolFile("node-1").rot(ledger, 0, 7, 8, 4095);
        cluster.poolFile("node-2").rot(ledger, 7, 1000, 2000);
        cluster.poolFile("node-3").rot(ledger, 2000, 3000);

        volume.check();
        cluster.volumes.detach(volume.name);
        ScrubStatus scrub = cluster.volumes.scrub(volume.name);

        assertThat(scrub.checkedBytes()).isEqualTo(CheckedCluster.VOLUME_BYTES);
        assertThat(scrub.repairedBlocks())
                .as("blocks that the read of node-1 did not meet")
                .isEqualTo(3);
        assertThat(scrub.unrecoverableBlocks()).isZero();
    }

    @Test
    void aScheduledScrubRepairsUnderLoad() throws IOException {
        CheckedVolume volume = cluster.volume("scheduled", 3);
        cluster.poolFile("node-2")
                .rot(volume.lunload.ledger(), IntStream.range(2000, 4000).toArray());
        try (Lunload.Load load = volume.load()) {
            cluster.volumes.change(volume.name, spec -> spec.withScrubInterval("2s"));
            volume.await(
                    "to be repaired",
                    status -> status.scrub() != null && status.scrub().repairedBlocks() > 0);
            cluster.volumes.change(volume.name, spec -> spec.withScrubInterval("never"));
            load.finish();
        }
    }

    @Test
    void aBlockWithoutAGoodCopyIsAnErrorUntilItIsWrittenAgain() throws IOException {
        CheckedVolume volume = cluster.volume("lost", 2);
        for (String node : volume.nodes()) {
            cluster.poolFile(node).rot(volume.lunload.ledger(), 300);
        }

        Exec.Result read = volume.lunload.command("check", volume.url()).run();

        assertThat(read.refusal()).as("MEDIUM ERROR, UNRECOVERED READ ERROR").contains("sense 3/1100");
        assertThat(read.out()).contains("\"wrong_blocks\":0");
        assertThat(cluster.volumes.scrub(volume.name).unrecoverableBlocks()).isOne();
        volume.fill();
    }

    @Test
    void eitherCopyOfTheMetadataIsEnoughAndTheOtherIsWrittenAgain() throws IOException {
        CheckedVolume volume = cluster.volume("metadata", 1);
        for (int copy = 0; copy < 2; copy++) {
            try (Lunload.Load load = volume.load()) {
                cluster.processes.kill("node-1");
                cluster.poolFile("node-1").shredMetadata(copy);
                cluster.processes.start("node-1");
                load.awaitWrites();
                load.finish();
            }
            volume.check();
            cluster.volumes.list().forEach(each -> cluster.volumes.scrub(each.name()));
        }
    }

    /** A limit on file size makes the kernel fail the agent's writes, as it would to a dead disk. */
    @Test
    void aFailedDisksReplicasAreRebuiltElsewhereAndABlankDiskIsANewPool() throws IOException {
        CheckedVolume volume = cluster.volume("failing", 2);
        String node = volume.nodes().getLast();
        String poolId = cluster.pools.get(node).status().poolId();
        try (Lunload.Load load = volume.load()) {
            Exec.of("prlimit", "--pid", cluster.processes.pid(node), "--fsize=" + (1 << 20))
                    .ok();
            cluster.awaitPool(node, "to fail", status -> status.phase() == StoragePoolStatus.Phase.FAILED);
            volume.awaitInSync("node-1", node.equals("node-2") ? "node-3" : "node-2");
            load.awaitWrites();
            load.finish();
        }
        assertThat(cluster.processes
                        .stowage("volume", "create", "three", "--size", "8Mi")
                        .run()
                        .refusal())
                .contains("cannot be placed");

        cluster.processes.kill(node);
        Path file = cluster.poolFile(node).path();
        Files.delete(file);
        Exec.of("/sbin/mkfs.ext4", "-q", file, "192M").ok();
        cluster.processes.start(node);
        Wait.until(
                "the filesystem to be named", () -> cluster.processes.log(node).contains("ext4"));
        assertThat(cluster.pools.get(node).ready()).isFalse();

        Files.delete(file);
        Wait.until("the pool to wait", () -> cluster.processes.log(node).contains(file + " is missing"));
        Exec.of("truncate", "--size=192M", file).ok();
        cluster.awaitPool(
                node,
                "to be new",
                status -> status.phase() == StoragePoolStatus.Phase.READY
                        && !status.poolId().equals(poolId));
    }
}
