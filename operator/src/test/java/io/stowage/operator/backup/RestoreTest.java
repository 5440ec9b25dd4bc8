package io.stowage.operator.backup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stowage.crds.BackupMarks;
import io.stowage.crds.BackupRestore;
import io.stowage.crds.BackupRestoreSpec;
import io.stowage.crds.BackupRestoreSpec.Promotion;
import io.stowage.crds.BackupRestoreStatus;
import io.stowage.crds.BackupRestoreStatus.Phase;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.protocol.v1.CopyReport;
import io.stowage.protocol.v1.CopyResult;
import io.stowage.protocol.v1.CopyTask;
import io.stowage.protocol.v1.RestoreBegin;
import java.util.List;
import org.junit.jupiter.api.Test;

class RestoreTest {
    private final Bench bench = new Bench();

    private void start(boolean standby) {
        bench.restores.create(BackupRestore.of(
                "copy", new BackupRestoreSpec(Bench.FOLDER, "data", "", "", "", 1, standby, "", null)));
        bench.settle();
    }

    private BackupRestoreStatus status() {
        return bench.restores.get("copy").orElseThrow().status();
    }

    private boolean attachable() {
        return !BackupMarks.restoring(bench.volume("copy"));
    }

    /** Returns the base. */
    private String begin(String backup) {
        String base = bench.report(
                        "copy",
                        CopyReport.newBuilder()
                                .setBegin(RestoreBegin.newBuilder()
                                        .setBackup(backup)
                                        .setSizeBytes(8 << 20)
                                        .setFilesystem("xfs")))
                .getBase();
        bench.settle();
        return base;
    }

    private void finish(String backup, boolean last) {
        bench.report(
                "copy",
                CopyReport.newBuilder()
                        .setResult(CopyResult.newBuilder().setBackup(backup).setLast(last)));
        bench.settle();
    }

    private void standByWith(String backup) {
        start(true);
        begin(backup);
        finish(backup, false);
    }

    private void promote(Promotion how) {
        bench.restores.edit("copy", live -> live.with(live.getSpec().withPromote(how), live.status()));
        bench.settle();
    }

    private void endRevert(String failure) {
        String request = bench.volume("copy").getSpec().revert().request();
        bench.editStatus(
                "copy",
                status -> status.putObject("revert")
                        .put("request", request)
                        .put("finished", true)
                        .put("failure", failure));
        bench.settle();
    }

    @Test
    void aVolumeIsAttachableOnlyOnceItsBackupIsWhole() {
        start(false);
        assertThat(bench.desk.fetch(bench.task("copy")).getRestore().getPollSeconds())
                .isZero();
        begin("b1");
        assertThat(attachable()).isFalse();
        assertThatThrownBy(() -> finish("b0", true)).isInstanceOf(CopyDesk.StaleTask.class);
        finish("b1", true);
        assertThat(status().phase()).isEqualTo(Phase.READY);
        assertThat(attachable()).isTrue();
        assertThat(bench.volume("copy").getSpec().formatted()).isTrue();
        assertThat(bench.volume("copy").getSpec().sizeBytes()).isEqualTo(8 << 20);
    }

    @Test
    void anExistingVolumeIsLeftAlone() {
        bench.store.volumes().create(BlockVolume.of("copy", BlockVolumeSpec.of(1 << 20, 1)));
        start(false);
        assertThat(status().phase()).isEqualTo(Phase.FAILED);
        assertThat(BackupMarks.tasks(bench.volume("copy"))).isEmpty();
    }

    @Test
    void aStandbyKeepsTheSnapshotOfItsLastBackupThoughThatHasAnEarlierDate() {
        standByWith("b9");
        begin("b1");
        bench.report(
                "copy",
                CopyReport.newBuilder()
                        .setResult(CopyResult.newBuilder().setBackup("b1").setSnapshotSerial(7)));
        bench.settle();

        assertThat(bench.snapshots()).singleElement().asString().endsWith("-b1");
        assertThat(bench.desk.fetch(bench.task("copy")).getRestore().getAppliedSerial())
                .isEqualTo(7);
    }

    @Test
    void aStandbyBeginsNoBackupBeforeItHasASnapshotOfTheLast() {
        bench.takingSnapshots = false;
        standByWith("b1");
        assertThat(bench.desk.fetch(bench.task("copy")).hasRestore()).isFalse();
        assertThatThrownBy(() -> begin("b2")).isInstanceOf(CopyDesk.StaleTask.class);
        bench.takingSnapshots = true;
        bench.settle();
        assertThat(begin("b2")).isEqualTo("b1");
        finish("b2", false);
        assertThat(bench.snapshots()).singleElement().asString().endsWith("b2");
    }

    @Test
    void partsOfAnAbandonedBackupVoidTheBase() {
        standByWith("b1");
        assertThat(List.of(begin("b2"), begin("b2"), begin("b3"), begin("b3"))).containsExactly("b1", "b1", "", "");
        finish("b3", false);
        assertThat(begin("b4")).isEqualTo("b3");
    }

    @Test
    void aPromotionWaitsForALookThatBeganAfterIt() {
        standByWith("b1");
        CopyTask earlier = bench.task("copy");
        promote(Promotion.NEWEST);
        assertThat(bench.task("copy")).isNotEqualTo(earlier);
        finish("b1", false);
        assertThat(attachable()).isFalse();
        assertThat(bench.desk.fetch(bench.task("copy")).getRestore().getPollSeconds())
                .isZero();
        finish("b1", true);
        assertThat(attachable()).isTrue();
        assertThat(bench.snapshots()).isEmpty();
    }

    @Test
    void aHalfAppliedBackupIsStoppedAndUndoneBeforeAPromotion() {
        standByWith("b1");
        begin("b2");
        promote(Promotion.NOW);
        assertThat(bench.volume("copy").getSpec().revert())
                .as("the agent may still be writing")
                .isNull();
        assertThatThrownBy(() -> begin("b3")).isInstanceOf(CopyDesk.StaleTask.class);

        assertThat(bench.desk.fetch(bench.task("copy")).hasRestore()).isFalse();
        bench.settle();
        assertThat(bench.volume("copy").getSpec().revert().snapshot()).endsWith("b1");
        assertThat(attachable()).isFalse();

        endRevert("");
        assertThat(attachable()).isTrue();
        assertThat(status().applied()).isEqualTo("b1");
    }

    @Test
    void aFailedRevertPromotesNothing() {
        standByWith("b1");
        begin("b2");
        promote(Promotion.NOW);
        bench.desk.fetch(bench.task("copy"));
        bench.settle();
        endRevert("the snapshot is gone");
        assertThat(status().phase()).isEqualTo(Phase.FAILED);
        assertThat(attachable()).isFalse();
    }

    @Test
    void withoutAWholeBackupThereIsNothingToPromote() {
        start(true);
        begin("b1");
        promote(Promotion.NOW);
        assertThat(status().phase()).isEqualTo(Phase.RESTORING);
        assertThat(attachable()).isFalse();
    }

    @Test
    void aVolumeThatIsNewerThanTheResourcesIsNotOverwritten() {
        standByWith("b1");
        bench.editStatus(
                "copy", status -> status.withObject("/record").put("halted", "a replica knows a newer record"));
        bench.settle();
        bench.editStatus("copy", status -> status.withObject("/record").put("halted", ""));
        bench.settle();
        assertThat(status().phase()).isEqualTo(Phase.FAILED);
        assertThat(BackupMarks.tasks(bench.volume("copy"))).isEmpty();
    }
}
