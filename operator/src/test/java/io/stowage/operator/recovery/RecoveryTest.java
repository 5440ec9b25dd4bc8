package io.stowage.operator.recovery;

import static io.stowage.operator.rig.Rig.GIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.BlockVolumeStatus.Phase;
import io.stowage.crds.RevertRequest;
import io.stowage.crds.VolumeSource;
import io.stowage.operator.rig.Rig;
import io.stowage.resources.local.MemoryStore;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RecoveryTest {

    private final Rig rig = Rig.ofNodes(4);

    @BeforeEach
    void createVolume() {
        rig.create(
                "v",
                BlockVolumeSpec.of(GIB, 3).withMinReplicas(2).withIopsLimit(500).withReplaceAfter("never"));
        rig.attach("v", "n4");
        rig.write("v", "one");
    }

    private List<Recovery.Outcome> recover(boolean force) {
        List<Recovery.Outcome> outcomes = Recovery.run(rig.store, force);
        rig.settle();
        return outcomes;
    }

    /** Leaves n1 with "one", n2 with "two" and n3 alone in sync, and all three dead. */
    private void loseReplicasInTurn() {
        rig.kill("n1");
        rig.write("v", "two");
        rig.kill("n2");
        rig.write("v", "three");
        rig.detach("v");
        rig.kill("n3");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
n1 | n2 | n3
n2 | n1 | n3
n1 | n3 | n2
n3 | n2 | n1
""")
    void onlyTheLastInSyncReplicaIsASource(String first, String second, String third) {
        loseReplicasInTurn();
        boolean sourceIsBack = false;
        for (String node : List.of(first, second, third)) {
            rig.revive(node);
            rig.pass(Duration.ofHours(1));
            sourceIsBack |= node.equals("n3");
            assertThat(rig.volume("v").usable()).isEqualTo(sourceIsBack);
        }
        assertThat(rig.phase("v")).isEqualTo(Phase.HEALTHY);
        assertThat(rig.read("v")).isEqualTo("three");
    }

    @Test
    void aSalvageSaysWhatIsLostAndTheNewerReplicaDoesNotComeBack() {
        loseReplicasInTurn();
        rig.revive("n1");
        rig.revive("n2");
        assertThat(Salvage.describe(rig.store, "v", "n2")).contains("may be lost", "newer data on n3");
        assertThat(rig.phase("v")).isEqualTo(Phase.FAULTED);

        Salvage.apply(rig.store, "v", "n2");
        rig.revive("n3");
        assertThat(rig.phase("v")).isEqualTo(Phase.HEALTHY);
        assertThat(rig.read("v")).isEqualTo("two");
    }

    @Test
    void aSalvageIsRefusedUnlessItIsNeededAndSafe() {
        assertThatThrownBy(() -> Salvage.apply(rig.store, "v", "n1")).hasMessageContaining("needs no salvage");
        loseReplicasInTurn();
        rig.revive("n1");
        assertThatThrownBy(() -> Salvage.apply(rig.store, "v", "n2")).hasMessageContaining("it has one on n1");
        rig.attach("v", "n4");
        assertThatThrownBy(() -> Salvage.apply(rig.store, "v", "n1")).hasMessageContaining("detach volume v first");
    }

    @Test
    void bringsBackALostVolumeWithItsSpecAndItsNewestData() {
        BlockVolume before = rig.edit("v", spec -> spec.withSizeBytes(2 * GIB));
        rig.kill("n1");
        rig.write("v", "two");
        rig.holdWork = true;
        rig.revive("n1");
        rig.loseResources();
        rig.pass(Duration.ofDays(1));
        assertThat(rig.storedReplicas()).isEqualTo(3);
        assertThat(rig.pool("n1").status().unknownBytes()).isEqualTo(2 * GIB);

        assertThat(recover(false)).singleElement().matches(Recovery.Outcome::recovered);
        assertThat(rig.inSync("v")).containsExactly("n2", "n3");
        assertThat(rig.volume("v").getSpec())
                .isEqualTo(before.getSpec().withAttachment(null).withFormatted(true));
        assertThat(rig.volume("v").volumeId()).isEqualTo(before.volumeId());
        rig.releaseWork();
        assertThat(rig.read("v")).isEqualTo("two");
        assertThat(rig.pool("n1").status().unknownReplicas()).isEmpty();
        assertThat(recover(false)).isEmpty();
    }

    @Test
    void waitsForAPoolThatMayHoldNewerDataUnlessForced() {
        loseReplicasInTurn();
        rig.revive("n1");
        rig.revive("n2");
        rig.loseResources();
        assertThat(recover(false))
                .singleElement()
                .matches(outcome -> !outcome.recovered() && outcome.message().contains("pool n3 is not reporting"));
        assertThat(rig.store.volumes().list()).isEmpty();

        assertThat(recover(true)).singleElement().matches(Recovery.Outcome::recovered);
        assertThat(rig.volume("v").usable()).isTrue();
        rig.revive("n3");
        assertThat(rig.storedReplicas()).isGreaterThanOrEqualTo(3);
    }

    @Test
    void aVolumeThatIsAppliedAgainWaitsForItsDataAndDoesNotRevertAgain() {
        rig.takeSnapshot("v", "s");
        rig.detach("v");
        BlockVolumeSpec spec =
                rig.edit("v", old -> old.withRevert(RevertRequest.to("s"))).getSpec();
        rig.attach("v", "n4");
        rig.write("v", "two");
        rig.loseResources();
        rig.takeSnapshot("v", "s");
        assertThat(rig.create("v", spec).status().message()).contains("stowage recover");

        recover(false);
        assertThat(rig.read("v")).isEqualTo("two");
        assertThat(rig.volume("v").status().snapshots()).hasSize(1);
        assertThat(rig.store.snapshots().list()).singleElement().matches(BlockSnapshot::ready);
    }

    @Test
    void anOldBackupServesNothingStaleAndDeletesNothing() {
        rig.detach("v");
        MemoryStore.Backup backup = rig.store.backup();
        rig.attach("v", "n4");
        rig.editPool("n1", spec -> spec.withDrain(true));
        rig.kill("n2");
        rig.write("v", "two");
        rig.takeSnapshot("v", "s");
        rig.detach("v");
        rig.holdWork = true;
        rig.revive("n2");

        rig.restore(backup);
        rig.releaseWork();
        assertThat(rig.attach("v", "n2").attachmentFailure()).isPresent();
        rig.pass(Duration.ofHours(1));
        assertThat(rig.phase("v")).isEqualTo(Phase.FAULTED);
        assertThat(rig.storedReplicas()).isEqualTo(3);

        assertThat(recover(false)).hasSize(2).allMatch(Recovery.Outcome::recovered);
        assertThat(rig.volume("v").servingOn("n2")).isTrue();
        assertThat(rig.phase("v")).isEqualTo(Phase.HEALTHY);
        assertThat(rig.read("v")).isEqualTo("two");
        assertThat(rig.snapshot("s").ready()).isTrue();
    }

    @Test
    void aSnapshotThatWasDeletedSinceTheBackupIsNotTakenAgain() {
        rig.takeSnapshot("v", "s");
        MemoryStore.Backup backup = rig.store.backup();
        rig.deleteSnapshot("s");
        rig.restore(backup);
        recover(false);
        assertThat(rig.snapshot("s").failed()).isTrue();
        assertThat(rig.volume("v").status().snapshots()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
false
true
""")
    void bringsBackSnapshotsAlsoOfADeletedVolume(boolean deleted) {
        rig.takeSnapshot("v", "s");
        String takenAt = rig.snapshot("s").status().takenAt();
        rig.write("v", "two");
        rig.detach("v");
        if (deleted) {
            rig.delete("v");
        }
        rig.loseResources();
        assertThat(recover(false)).extracting(Recovery.Outcome::snapshot).containsExactly("", "s");
        assertThat(rig.snapshot("s").status().takenAt()).isEqualTo(takenAt);
        assertThat(rig.store.volumes().get("v").isEmpty()).isEqualTo(deleted);
        rig.create("c", BlockVolumeSpec.of(GIB, 1).withSource(VolumeSource.ofSnapshot("s")));
        assertThat(rig.read("c")).isEqualTo("one");

        rig.deleteSnapshot("s");
        assertThat(rig.storedReplicas()).isEqualTo(deleted ? 1 : 4);
    }

    @Test
    void namesThatAreTakenMeanwhileAreLeftAlone() {
        rig.takeSnapshot("v", "s");
        rig.detach("v");
        String id = rig.volume("v").volumeId();
        List.of("n1", "n2", "n3").forEach(rig::kill);
        rig.loseResources();
        rig.create("v", 1);
        rig.takeSnapshot("v", "s");
        List.of("n1", "n2", "n3").forEach(rig::revive);
        assertThat(recover(false))
                .hasSize(2)
                .allMatch(outcome -> outcome.message().contains("under a new name"));
        assertThat(rig.read("v")).isEmpty();
        assertThat(rig.read("v-" + id.substring(0, 8))).isEqualTo("one");
        assertThat(rig.store.snapshots().list()).hasSize(2).allMatch(BlockSnapshot::ready);
    }
}
