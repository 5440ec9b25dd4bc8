package io.stowage.simulator.snapshots;

import static io.stowage.simulator.snapshots.ClusterWithoutPlanner.UNTIL_STARTED;
import static io.stowage.simulator.snapshots.Contents.BLOCK;
import static io.stowage.simulator.snapshots.Contents.PAGE;
import static io.stowage.simulator.snapshots.Contents.rot;
import static io.stowage.simulator.snapshots.Contents.unmap;
import static io.stowage.simulator.snapshots.Contents.verify;
import static io.stowage.simulator.snapshots.Contents.write;
import static io.stowage.simulator.world.Scheduler.MICROSECOND;
import static io.stowage.simulator.world.Scheduler.SECOND;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.stowage.block.BlockDevice;
import io.stowage.protocol.Features;
import io.stowage.replica.ByteRange;
import io.stowage.simulator.scenarios.EngineLogOff;
import io.stowage.simulator.world.Machine;
import io.stowage.volume.snapshot.SnapshotSource;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Snapshots, clones, reverts and growth, down to the bytes and pages in each pool. */
@ExtendWith(EngineLogOff.class)
class SnapshotScenariosTest {
    private static final int SIZE = 16 * PAGE;

    private final ClusterWithoutPlanner cluster = new ClusterWithoutPlanner(1, 8 << 20);
    private final Machine a = cluster.machines.get(0);
    private final Machine b = cluster.machines.get(1);
    private final Machine c = cluster.machines.get(2);

    private ScriptedVolume filled(Machine... nodes) {
        ScriptedVolume volume = ScriptedVolume.create(cluster, SIZE, nodes);
        write(volume, 0, SIZE);
        return volume;
    }

    /** Each is followed by a change to one more page. */
    private static List<String> takeThree(ScriptedVolume volume) {
        List<String> ids = new ArrayList<>();
        for (int i = 0; i < 3; i++) {
            ids.add(volume.takeSnapshot());
            write(volume, i * PAGE + 512, BLOCK);
        }
        return ids;
    }

    /** A page of 16 blocks, with the two of its node, counts as 16. */
    private static long used(long blocks, int nodes) {
        return Math.ceilDiv((blocks + 2L * nodes) * 16, 18) * BLOCK;
    }

    private static long pagesOn(Machine node) {
        return node.pool().usedBytes() / PAGE;
    }

    @Test
    void aSnapshotCostsOnlyWhatChangesAfterIt() {
        ScriptedVolume volume = filled(a, b, c);
        takeThree(volume);
        verify(volume);
        // Each write touches two blocks, a page and two index nodes.
        assertThat(cluster.machines)
                .allSatisfy(node -> assertThat(node.pool().usedBytes()).isEqualTo(used(256 + 3 * 2, 19 + 3 * 3)));
    }

    @Test
    void aVolumeWithoutALunIsSnapshotted() {
        ScriptedVolume volume = filled(a, b);
        volume.attach(c, false);
        volume.takeSnapshot();
        verify(volume);
    }

    @Test
    void aSnapshotSurvivesAPowerCutOnEveryNodeWithoutAFlush() {
        ScriptedVolume volume = filled(a, b, c);
        volume.takeSnapshot();
        cluster.machines.forEach(node -> node.cutPower(UNTIL_STARTED));
        cluster.machines.forEach(Machine::startNow);
        verify(volume);
    }

    @ParameterizedTest
    @ValueSource(strings = {"012", "021", "102", "120", "201", "210"})
    void snapshotsAreDeletedInAnyOrder(String order) {
        ScriptedVolume volume = filled(a, b);
        List<String> ids = takeThree(volume);
        order.chars().forEach(digit -> {
            volume.deleteSnapshot(ids.get(digit - '0'));
            verify(volume);
        });
        assertThat(pagesOn(b)).isEqualTo(16);
    }

    @Test
    void aNewReplicaGetsTheSnapshotsWithTheirSharing() {
        ScriptedVolume volume = filled(a);
        takeThree(volume);
        unmap(volume, 8 * PAGE, 2 * PAGE);
        volume.addBlankReplica(b);
        verify(volume);
        assertThat(pagesOn(b)).isEqualTo(pagesOn(a));
        assertThat(a.agent().rebuildCopiedBytes()).isEqualTo(SIZE + 3 * 2 * BLOCK);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aReturningReplicaCatchesUpWithSnapshotsDeletionsAndGrowth(boolean powerCut) {
        ScriptedVolume volume = filled(a, b);
        String old = volume.takeSnapshot();
        write(volume, 5 * PAGE, BLOCK);
        if (powerCut) {
            b.cutPower(UNTIL_STARTED);
        } else {
            b.kill(UNTIL_STARTED);
        }
        takeThree(volume);
        volume.deleteSnapshot(old);
        volume.grow(2 * SIZE);
        write(volume, 2 * SIZE - BLOCK, BLOCK);
        b.startNow();
        verify(volume);
        assertThat(pagesOn(b)).isEqualTo(pagesOn(a));
    }

    @Test
    void aCloneSharesEverythingAndThenGoesItsOwnWay() {
        ScriptedVolume volume = filled(a, b);
        String snapshot = volume.takeSnapshot();
        ScriptedVolume clone = volume.cloneOn(b, snapshot, 2 * SIZE);
        assertThat(pagesOn(b)).isEqualTo(16);
        write(clone, SIZE - BLOCK, 2 * BLOCK);
        write(volume, 0, BLOCK);
        clone.addBlankReplica(a);
        clone.addBlankReplica(c);
        verify(volume);
        volume.delete();
        verify(clone);
        assertThat(b.pool().usedBytes()).isEqualTo(used(256 + 1, 17 + 4));
    }

    @Test
    void aSnapshotThatWasRebuiltAfterAGrowthIsClonedAtItsOwnSize() {
        ScriptedVolume volume = filled(a);
        String snapshot = volume.takeSnapshot();
        volume.grow(2 * SIZE);
        write(volume, SIZE, PAGE);
        volume.addBlankReplica(b);
        verify(volume);
        ScriptedVolume clone = volume.cloneOn(b, snapshot, SIZE);
        assertThat(clone.lun().device.sizeBytes()).isEqualTo(SIZE);
        clone.grow(2 * SIZE);
        verify(clone);
    }

    @Test
    void growthAtAnyMomentOfASnapshotDropsNoReplica() {
        ScriptedVolume volume = filled(a, b, c);
        for (int micros = 0; micros < 3000; micros += 50) {
            write(volume, 0, BLOCK);
            String snapshot = volume.requestSnapshot();
            cluster.runFor(micros * MICROSECOND);
            long start = cluster.world.now();
            volume.grow(volume.content.length + BLOCK);
            volume.deleteSnapshot(volume.awaitSnapshot(snapshot));
            assertThat(volume.healthy()).isTrue();
            assertThat(Duration.ofNanos(cluster.world.now() - start)).isLessThan(Duration.ofMillis(100));
        }
    }

    @Test
    void aRevertGoesBackAndForwardAndReachesAnAbsentReplica() {
        ScriptedVolume volume = filled(a, b, c);
        String small = volume.takeSnapshot();
        volume.grow(2 * SIZE);
        write(volume, SIZE - PAGE, 2 * PAGE);
        unmap(volume, 0, PAGE + BLOCK);
        String large = volume.takeSnapshot();
        c.kill(UNTIL_STARTED);
        volume.revert(small);
        c.startNow();
        verify(volume);
        volume.revert(large);
        verify(volume);
    }

    @Test
    void aReturningAndANewReplicaRevertBetweenTheSnapshotsAroundTheRevert() {
        ScriptedVolume volume = filled(a, b);
        String first = volume.takeSnapshot();
        b.kill(UNTIL_STARTED);
        write(volume, 0, SIZE);
        volume.takeSnapshot();
        volume.revert(first);
        write(volume, 0, PAGE);
        volume.takeSnapshot();
        write(volume, PAGE, PAGE);
        b.startNow();
        volume.addBlankReplica(c);
        verify(volume);
        // Two whole contents, two changes and the metadata. A revert by copying would add a third content.
        assertThat(List.of(a, b, c))
                .allSatisfy(node -> assertThat(pagesOn(node)).isBetween(34L, 36L));
    }

    @Test
    void aRevertIsCopiedWhileAnAgentLacksTheFeature() {
        b.setAnnounces(Features.INSTANT_REVERT, false);
        ScriptedVolume volume = filled(a, b);
        String snapshot = volume.takeSnapshot();
        write(volume, 0, SIZE);
        volume.revert(snapshot);
        verify(volume);
        assertThat(pagesOn(a)).isEqualTo(32);

        b.setAnnounces(Features.INSTANT_REVERT, true);
        volume.revert(snapshot);
        verify(volume);
        assertThat(pagesOn(a)).isEqualTo(16);
    }

    @Test
    void aRevertKeepsItsSnapshotUntilItIsDone() {
        ScriptedVolume volume = filled(a, b);
        String snapshot = volume.takeSnapshot();
        write(volume, 0, SIZE);
        volume.requestRevert(snapshot);
        volume.requestDeletion(snapshot);
        volume.awaitRevert();
        volume.awaitDeletion(snapshot);
        verify(volume);
    }

    @Test
    void snapshotsOutliveTheVolumesContent() {
        ScriptedVolume volume = filled(a, b);
        volume.takeSnapshot();
        write(volume, 0, SIZE);
        volume.revert("");
        verify(volume);
        assertThat(pagesOn(b)).isEqualTo(16);
        volume.delete();
        cluster.await("an empty pool", () -> b.pool().replicas().isEmpty() && pagesOn(b) == 0);
    }

    @Test
    void aRepairedSnapshotIsStillClonedAfterAPowerCut() {
        ScriptedVolume volume = filled(a, b);
        String snapshot = volume.takeSnapshot();
        rot(b, volume.content, 3 * PAGE);
        assertThat(volume.scrub().repairedBlocks()).isEqualTo(2);
        b.cutPower(UNTIL_STARTED);
        b.startNow();
        verify(volume);
        verify(volume.cloneOn(b, snapshot, SIZE));
    }

    @Test
    void aWaitingSnapshotDoesNotKeepAFullPoolFromBeingFreed() {
        ScriptedVolume volume = filled(a);
        String old = volume.takeSnapshot();
        write(volume, 0, 8 * PAGE);
        a.filler.set(true);
        cluster.runFor(5 * SECOND);
        List<BlockDevice.Outcome> outcomes = new ArrayList<>();
        volume.lun()
                .device
                .write(SIZE - BLOCK, Unpooled.wrappedBuffer(volume.content, SIZE - BLOCK, BLOCK), false, outcomes::add);
        String waiting = volume.requestSnapshot();
        cluster.runFor(5 * SECOND);
        assertThat(outcomes).isEmpty();
        assertThat(volume.taken(waiting)).isFalse();

        unmap(volume, 9 * PAGE, PAGE);
        volume.deleteSnapshot(old);
        volume.awaitSnapshot(waiting);
        assertThat(outcomes).containsExactly(BlockDevice.Outcome.OK);
        verify(volume);
    }

    @Test
    void aSnapshotWaitsForRoomInACatalogAndCostsNoReplica() {
        ScriptedVolume volume = filled(a, b);
        // Uses up the catalog of one pool only.
        List<ScriptedVolume> ballast = new ArrayList<>();
        String last;
        do {
            ScriptedVolume other = ScriptedVolume.create(cluster, 64 * PAGE, b);
            ballast.add(other);
            last = fillCatalog(other);
        } while (last.isEmpty());
        String waiting = volume.requestSnapshot();
        cluster.runFor(5 * SECOND);
        assertThat(volume.taken(waiting)).isFalse();
        assertThat(volume.healthy()).isTrue();
        assertThat(volume.targetMessage()).contains(waiting, "no room");

        write(volume, 0, BLOCK);
        ballast.getFirst().delete();
        volume.awaitSnapshot(waiting);
        verify(volume);
        assertThat(volume.targetMessage()).isEmpty();
    }

    /** Returns the snapshot that did not fit, or an empty id if all did. */
    private String fillCatalog(ScriptedVolume volume) {
        for (int i = 0; i < 200; i++) {
            String id = volume.requestSnapshot();
            cluster.await(
                    "an answer",
                    () -> volume.taken(id) || !volume.targetMessage().isEmpty());
            if (!volume.taken(id)) {
                return id;
            }
        }
        return "";
    }

    @Test
    void theChangesBetweenSnapshotsAreFoundAndRead() {
        ScriptedVolume volume = filled(a, b);
        String base = volume.takeSnapshot();
        write(volume, 3 * PAGE, BLOCK);
        unmap(volume, 7 * PAGE, PAGE);
        String next = volume.takeSnapshot();
        byte[] wanted = Arrays.copyOfRange(volume.content, 3 * PAGE, 4 * PAGE);
        rot(a, volume.content, 3 * PAGE);
        write(volume, 0, SIZE);

        SnapshotSource source = volume.lun().target().snapshots();
        List<Object> answers = new ArrayList<>();
        ByteRange all = new ByteRange(0, SIZE);
        source.changes(next, base, all, (_, changes) -> answers.add(changes.ranges()));
        source.changes(next, "unknown", all, (outcome, _) -> answers.add(outcome));
        source.read(next, 3 * PAGE, PAGE, (_, data) -> answers.add(ByteBufUtil.getBytes(data)));
        cluster.await("the answers", () -> answers.size() == 3);
        assertThat(answers)
                .containsExactlyInAnyOrder(
                        List.of(new ByteRange(3 * PAGE, 3 * PAGE + BLOCK), new ByteRange(7 * PAGE, 8 * PAGE)),
                        SnapshotSource.Outcome.NO_SNAPSHOT,
                        wanted);
        verify(volume);
    }
}
