package io.stowage.simulator.snapshots;

import static io.stowage.simulator.snapshots.ClusterWithoutPlanner.UNTIL_STARTED;
import static io.stowage.simulator.snapshots.Contents.BLOCK;
import static io.stowage.simulator.snapshots.Contents.rot;
import static io.stowage.simulator.snapshots.Contents.unmap;
import static io.stowage.simulator.snapshots.Contents.verify;
import static io.stowage.simulator.snapshots.Contents.write;
import static io.stowage.store.StoredReplica.GRANULE_BYTES;
import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.protocol.Features;
import io.stowage.simulator.scenarios.EngineLogOff;
import io.stowage.simulator.world.Machine;
import io.stowage.store.StoredReplica;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** What a rebuild sends, and the space that it leaves. The target runs on a third node, so all of it is traffic. */
@ExtendWith(EngineLogOff.class)
class RebuildCostTest {
    private static final int GRANULES = 32;
    private static final int SIZE = GRANULES * GRANULE_BYTES;
    private static final int SNAPSHOTS = 10;
    /** The frames, lists and labels that go with the data of these rebuilds stay under this. */
    private static final int OVERHEAD_BYTES_MAX = 96 << 10;

    private final ClusterWithoutPlanner cluster = new ClusterWithoutPlanner(1, 16 << 20);
    private final Machine source = cluster.machines.get(0);
    private final Machine joiner = cluster.machines.get(1);
    private final Machine target = cluster.machines.get(2);

    @Test
    void aNewReplicaGetsEachChangedBlockOnce() {
        ScriptedVolume volume = on(source);
        write(volume, 0, SIZE / 2);
        changeBetweenSnapshots(volume);
        long sentBefore = cluster.world.replicationBytes();

        volume.addBlankReplica(joiner);
        verify(volume);

        int dataBytes = SIZE / 2 + SNAPSHOTS * 2 * BLOCK;
        assertThat(copiedBytes()).isEqualTo(dataBytes);
        assertThat(cluster.world.replicationBytes() - sentBefore - 2L * dataBytes)
                .isBetween(0L, (long) OVERHEAD_BYTES_MAX);
        assertSameSpace();
    }

    @Test
    void theHolesOfAThinVolumeAreNeitherSentNorFilled() {
        ScriptedVolume volume = on(source);
        for (int granule = 0; granule < GRANULES; granule++) {
            write(volume, granule * GRANULE_BYTES + granule % 16 * BLOCK, BLOCK);
        }
        long sentBefore = cluster.world.replicationBytes();

        volume.addBlankReplica(joiner);
        verify(volume);

        assertThat(copiedBytes()).isEqualTo(GRANULES * BLOCK);
        assertThat(cluster.world.replicationBytes() - sentBefore).isLessThan(2 * GRANULES * BLOCK + OVERHEAD_BYTES_MAX);
        assertThat(mappedBytesOn(joiner)).containsExactly((long) GRANULES * BLOCK);
        assertSameSpace();
    }

    @Test
    void aDiscardBetweenSnapshotsSendsNoZeros() {
        ScriptedVolume volume = on(source);
        write(volume, 0, SIZE / 2);
        write(volume, SIZE / 2, SIZE / 2);
        volume.takeSnapshot();
        unmap(volume, BLOCK, SIZE - 2 * BLOCK);
        long sentBefore = cluster.world.replicationBytes();

        volume.addBlankReplica(joiner);
        verify(volume);

        assertThat(cluster.world.replicationBytes() - sentBefore).isLessThan(2 * SIZE + OVERHEAD_BYTES_MAX);
        assertThat(mappedBytesOn(joiner)).containsExactly(2L * BLOCK, (long) SIZE);
        assertSameSpace();
    }

    @Test
    void aReturningReplicaKeepsItsSharingAndItsHoles() {
        ScriptedVolume volume = on(source, joiner);
        write(volume, 0, SIZE / 2);
        volume.takeSnapshot();
        joiner.kill(UNTIL_STARTED);
        write(volume, 15 * GRANULE_BYTES, BLOCK);
        write(volume, 31 * GRANULE_BYTES, BLOCK);
        changeBetweenSnapshots(volume);

        joiner.startNow();
        verify(volume);

        assertThat(copiedBytes()).isEqualTo((2 + SNAPSHOTS * 2) * BLOCK);
        assertSameSpace();
    }

    @Test
    void aSourceOfTheFirstReleaseIsComparedToTheSameEffect() {
        source.setAnnounces(Features.CHANGED_BLOCKS, false);
        ScriptedVolume volume = on(source);
        write(volume, 0, SIZE / 2);
        changeBetweenSnapshots(volume);

        volume.addBlankReplica(joiner);
        verify(volume);

        assertThat(copiedBytes()).isEqualTo(SIZE / 2 + SNAPSHOTS * 2 * BLOCK);
        assertSameSpace();
    }

    @Test
    void aChangedBlockThatHasRottedOnTheSourceComesFromAnotherReplica() {
        ScriptedVolume volume = ScriptedVolume.create(cluster, SIZE, source, target);
        write(volume, 0, GRANULE_BYTES);
        volume.takeSnapshot();
        write(volume, 3 * BLOCK, BLOCK);
        rot(source, volume.content, 3 * BLOCK);

        volume.addBlankReplica(joiner);
        verify(volume);

        assertThat(copiedBytes(source)).isEqualTo(GRANULE_BYTES + BLOCK);
    }

    private ScriptedVolume on(Machine... nodes) {
        ScriptedVolume volume = ScriptedVolume.create(cluster, SIZE, nodes);
        volume.attach(target, true);
        return volume;
    }

    /** After each snapshot, one block is overwritten, one is written into a hole, and one is discarded. */
    private static void changeBetweenSnapshots(ScriptedVolume volume) {
        for (int i = 0; i < SNAPSHOTS; i++) {
            volume.takeSnapshot();
            write(volume, i * GRANULE_BYTES + i * BLOCK, BLOCK);
            write(volume, SIZE / 2 + i * GRANULE_BYTES + BLOCK, BLOCK);
            unmap(volume, 12 * GRANULE_BYTES + i * BLOCK, BLOCK);
        }
    }

    private long copiedBytes() {
        return copiedBytes(target);
    }

    private static long copiedBytes(Machine node) {
        return node.agent().rebuildCopiedBytes();
    }

    private void assertSameSpace() {
        assertThat(mappedBytesOn(joiner)).isEqualTo(mappedBytesOn(source));
        assertThat(joiner.pool().usedBytes()).isEqualTo(source.pool().usedBytes());
    }

    private static List<Long> mappedBytesOn(Machine node) {
        return node.pool().replicas().stream()
                .map(StoredReplica::mappedBytes)
                .sorted()
                .toList();
    }
}
