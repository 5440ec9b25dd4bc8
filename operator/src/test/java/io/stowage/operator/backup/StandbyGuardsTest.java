package io.stowage.operator.backup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stowage.crds.BackupMarks;
import io.stowage.crds.BackupRestore;
import io.stowage.crds.BackupRestoreSpec;
import io.stowage.crds.BackupRestoreStatus;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.RevertRequest;
import io.stowage.operator.recovery.Recovery;
import io.stowage.operator.recovery.Salvage;
import io.stowage.operator.rig.Rig;
import io.stowage.resources.ResourceKind;
import io.stowage.resources.Resources;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What the rest of the control plane must not do to a volume that a restore is filling. */
class StandbyGuardsTest {
    private final Rig rig = Rig.ofNodes(2);

    private void markRestoring() {
        rig.store.volumes().edit("v", live -> {
            BlockVolume copy = live.withSpec(live.getSpec());
            BackupMarks.set(copy, BackupMarks.RESTORING, "true");
            return copy;
        });
        rig.settle();
    }

    @Test
    void itIsNeitherExportedNorSalvagedNorRevertedButByItsPromotion() {
        rig.create("v", 2);
        rig.takeSnapshot("v", "s");
        markRestoring();

        BlockVolume asked = rig.attach("v", "n1");
        assertThat(asked.requestedAttachment()).isEmpty();
        assertThat(asked.attachmentFailure()).get().asString().contains("promote");
        assertThatThrownBy(() -> Salvage.apply(rig.store, "v", "n1")).hasMessageContaining("standby");
        assertThat(revertFailure("mine")).contains("standby");
        assertThat(revertFailure(BackupMarks.PROMOTION_REQUEST + "1")).isEmpty();
    }

    private String revertFailure(String request) {
        return rig.edit("v", spec -> spec.withRevert(new RevertRequest("s", request)))
                .revertOutcome()
                .orElseThrow()
                .failure();
    }

    @Test
    void aRestoreThatIsAppliedAgainAfterTheLossOfEtcdLeavesTheLiveDataAlone() {
        rig.create("v", 2);
        rig.attach("v", "n1");
        rig.write("v", "written after the promotion");
        rig.loseResources();
        rig.pass(Duration.ofMinutes(1));
        Resources<BackupRestore> restores = rig.store.resources(ResourceKind.RESTORE);
        restores.create(BackupRestore.of(
                "v", new BackupRestoreSpec(BackupFixture.DIRECTORY, "v", "", "", "", 2, false, "", null)));
        planBackups();

        assertThat(Recovery.run(rig.store, false))
                .singleElement()
                .matches(outcome -> outcome.recovered() && outcome.volume().equals("v"));
        planBackups();

        assertThat(restores.get("v").orElseThrow().status().phase()).isEqualTo(BackupRestoreStatus.Phase.FAILED);
        assertThat(BackupMarks.tasks(rig.volume("v"))).isEmpty();
        assertThat(rig.attach("v", "n1").servingOn("n1")).isTrue();
        assertThat(rig.read("v")).isEqualTo("written after the promotion");
    }

    private void planBackups() {
        for (int round = 0; round < 5; round++) {
            rig.settle();
            BackupPass pass =
                    new BackupPass(rig.clock.instant(), rig.store.volumes().list(), List.of(), ClaimSource.NONE);
            pass.decide(
                    new PolicyClocks(InstantSource.system()),
                    List.of(),
                    rig.store.resources(ResourceKind.RESTORE).list());
            pass.changes.forEach(change -> change.applyTo(rig.store));
        }
    }
}
