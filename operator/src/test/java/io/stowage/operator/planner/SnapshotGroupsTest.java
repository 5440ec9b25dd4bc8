package io.stowage.operator.planner;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockSnapshotSpec;
import io.stowage.crds.BlockSnapshotStatus;
import io.stowage.crds.SnapshotGroup;
import io.stowage.operator.rig.Rig;
import io.stowage.resources.StoreException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the planner makes of groups and freezes. The simulator checks that the holds give one instant. */
class SnapshotGroupsTest {
    private final Rig rig = Rig.ofNodes(3);
    private final List<BlockSnapshot> members = SnapshotGroup.members("g", List.of("a", "b", "c"), false);

    @BeforeEach
    void createVolumes() {
        List.of("a", "b", "c").forEach(name -> rig.create(name, 1));
        rig.attach("a", "n1");
        rig.attach("b", "n2");
    }

    private void ask(List<BlockSnapshot> snapshots) {
        snapshots.forEach(
                snapshot -> rig.store.snapshots().create(BlockSnapshot.of(snapshot.name(), snapshot.getSpec())));
        rig.settle();
    }

    private List<BlockSnapshot> all() {
        return rig.store.snapshots().list();
    }

    private void assertAllFailed(String why) {
        assertThat(all()).isNotEmpty().allSatisfy(member -> {
            assertThat(member.failed()).as("%s", member.status()).isTrue();
            assertThat(member.status().takenAt()).isEmpty();
            assertThat(member.status().message()).contains(why);
        });
        assertThat(rig.store.volumes().list())
                .flatMap(volume -> volume.status().snapshots())
                .allMatch(entry -> entry.taken());
    }

    @Test
    void nothingIsHeldUntilTheLastMemberExists() {
        ask(members.subList(0, 2));
        assertThat(rig.volume("a").status().snapshots()).isEmpty();
        assertThat(rig.snapshot("g-b").status().message()).contains("snapshot g-c, which does not exist");

        ask(members.subList(2, 3));
        assertThat(all()).hasSize(3).allMatch(BlockSnapshot::ready);
        assertThat(rig.agent("n1")
                        .targets()
                        .getFirst()
                        .getRecord()
                        .getSnapshots(0)
                        .hasTerms())
                .isFalse();
    }

    @Test
    void nothingIsHeldWhileAVolumeCouldNotFollow() {
        rig.reconcilePercent = 10;
        rig.settle();
        ask(members);
        assertThat(rig.store.volumes().list())
                .flatMap(volume -> volume.status().snapshots())
                .isEmpty();

        rig.reconcilePercent = null;
        rig.settle();
        assertThat(all()).hasSize(3).allMatch(BlockSnapshot::ready);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 2})
    void aMemberThatNeverComesFailsTheOthers(int missing) {
        ask(members.stream()
                .filter(member -> !member.equals(members.get(missing)))
                .toList());
        rig.pass(Duration.ofSeconds(59));
        assertThat(all()).allMatch(BlockSnapshot::undecided);

        rig.pass(Duration.ofSeconds(2));
        assertAllFailed("snapshot " + members.get(missing).name() + " does not exist");
    }

    @Test
    void soDoesAVolumeThatNeverComes() {
        rig.delete("c");
        ask(members);
        rig.pass(Duration.ofSeconds(61));

        assertAllFailed("volume c does not exist");
    }

    @ParameterizedTest
    @ValueSource(strings = {"g-a", "g-c"})
    void aMemberThatIsDeletedEarlyFailsTheOthers(String name) {
        rig.holdWork = true;
        ask(members);
        rig.deleteSnapshot(name);
        rig.releaseWork();

        assertAllFailed("snapshot " + name + " was deleted");
        assertThat(all()).hasSize(2);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void aMemberThatIsDeletedOnceReadyHarmsNoOtherAndCannotComeBack(int index) {
        String name = members.get(index).name();
        members.forEach(rig.store.snapshots()::create);
        while (!rig.snapshot(name).ready()) {
            assertThat(rig.step()).isTrue();
        }
        rig.deleteSnapshot(name);
        assertThat(all()).hasSize(2).allMatch(BlockSnapshot::ready);

        ask(List.of(members.get(index)));
        assertThat(rig.snapshot(name).status().message()).contains("was taken before");
        assertThat(all()).filteredOn(BlockSnapshot::ready).hasSize(2);
    }

    @Test
    void aMemberThatFailedOnAnOutdatedViewFollowsTheOneThatDecides() {
        ask(members);
        BlockSnapshot member = rig.snapshot("g-b");
        BlockSnapshotStatus was = member.status();
        rig.store
                .snapshots()
                .updateStatus(member.withStatus(new BlockSnapshotStatus(
                        BlockSnapshotStatus.Phase.FAILED,
                        "its volume no longer has it",
                        was.snapshotId(),
                        was.volumeId(),
                        0,
                        "",
                        false,
                        was.observedGeneration(),
                        List.of(),
                        null,
                        false)));
        rig.settle();

        assertThat(all()).hasSize(3).allMatch(BlockSnapshot::ready);
    }

    @Test
    void twoMembersOfOneVolumeFail() {
        SnapshotGroup group = new SnapshotGroup("g", List.of("x", "y"));
        ask(Stream.of("x", "y")
                .map(name -> BlockSnapshot.of(name, new BlockSnapshotSpec("a", group, false)))
                .toList());

        assertAllFailed("two of its snapshots are of volume a");
    }

    @Test
    void anOlderAgentIsNamed() {
        rig.agent("n2").features = List.of();
        rig.kill("n2");
        rig.revive("n2");
        ask(members);
        ask(List.of(BlockSnapshot.of("frozen", new BlockSnapshotSpec("b", null, true))));

        assertAllFailed("snapshot-groups, which the agent or the gateway of n2 lacks");
    }

    @Test
    void aCommitWithoutAnOutcomeProvesNothing() {
        rig.losesOutcomes = true;
        ask(members);
        ask(List.of(BlockSnapshot.of("frozen", new BlockSnapshotSpec("b", null, true))));

        assertAllFailed("snapshot-groups");
    }

    @Test
    void theControlPlaneMayDieAtAnyStep() {
        boolean interrupted = true;
        for (int steps = 0; interrupted; steps++) {
            SnapshotGroup.members("g", List.of("a", "b", "c"), true).forEach(rig.store.snapshots()::create);
            for (int step = 0; step < steps && interrupted; step++) {
                interrupted = rig.step();
            }
            rig.restartControlPlane();
            rig.pass(Duration.ofSeconds(20));

            assertThat(all()).hasSize(3).noneMatch(BlockSnapshot::undecided);
            assertThat(all().stream().map(BlockSnapshot::ready).distinct()).hasSize(1);
            members.forEach(member -> rig.deleteSnapshot(member.name()));
        }
    }

    @Test
    void groupAndFreezeCannotBeChanged() {
        ask(members);

        for (BlockSnapshotSpec spec : List.of(
                new BlockSnapshotSpec("a"),
                new BlockSnapshotSpec("a", members.getFirst().getSpec().group(), true))) {
            BlockSnapshot changed =
                    rig.snapshot("g-a").withStatus(rig.snapshot("g-a").status());
            changed.setSpec(spec);
            assertThatThrownBy(() -> rig.store.snapshots().update(changed))
                    .isInstanceOf(StoreException.class)
                    .hasMessageContaining("cannot be changed");
        }
    }
}
