package io.stowage.operator.backup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stowage.crds.AttachmentRequest;
import io.stowage.crds.BackupMarks;
import io.stowage.crds.BackupRestore;
import io.stowage.crds.BackupRestoreSpec;
import io.stowage.crds.BackupRestoreSpec.Promotion;
import io.stowage.crds.BackupRestoreStatus;
import io.stowage.crds.BackupRestoreStatus.Phase;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.Encryption;
import io.stowage.protocol.v1.CopyReport;
import io.stowage.protocol.v1.CopyResult;
import io.stowage.protocol.v1.CopyTask;
import io.stowage.protocol.v1.RestoreBegin;
import java.util.List;
import java.util.UUID;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

class RestoreTest {
    private final BackupFixture fixture = new BackupFixture();

    private void start(boolean standby) {
        fixture.restores.create(BackupRestore.of(
                "copy", new BackupRestoreSpec(BackupFixture.DIRECTORY, "data", "", "", "", 1, standby, "", null)));
        fixture.settle();
    }

    private BackupRestoreStatus status() {
        return fixture.restores.get("copy").orElseThrow().status();
    }

    private boolean attachable() {
        return !BackupMarks.restoring(fixture.volume("copy"));
    }

    /** Returns the base. */
    private String begin(String backup) {
        String base = fixture.report(
                        "copy",
                        CopyReport.newBuilder()
                                .setBegin(RestoreBegin.newBuilder()
                                        .setBackup(backup)
                                        .setSizeBytes(8 << 20)
                                        .setFilesystem("xfs")))
                .getBase();
        fixture.settle();
        return base;
    }

    private void finish(String backup, boolean last) {
        fixture.report(
                "copy",
                CopyReport.newBuilder()
                        .setResult(CopyResult.newBuilder().setBackup(backup).setLast(last)));
        fixture.settle();
    }

    private void standByWith(String backup) {
        start(true);
        begin(backup);
        finish(backup, false);
    }

    private void promote(Promotion how) {
        fixture.restores.edit("copy", live -> live.with(live.getSpec().withPromote(how), live.status()));
        fixture.settle();
    }

    private void endRevert(String failure) {
        String request = fixture.volume("copy").getSpec().revert().request();
        fixture.editStatus(
                "copy",
                status -> status.putObject("revert")
                        .put("request", request)
                        .put("finished", true)
                        .put("failure", failure));
        fixture.settle();
    }

    @Test
    void aVolumeIsAttachableOnlyOnceItsBackupIsWhole() {
        start(false);
        assertThat(fixture.jobs.fetch(fixture.task("copy")).getRestore().getPollSeconds())
                .isZero();
        begin("b1");
        assertThat(attachable()).isFalse();
        assertThatThrownBy(() -> finish("b0", true)).isInstanceOf(StaleTask.class);
        finish("b1", true);
        assertThat(status().phase()).isEqualTo(Phase.READY);
        assertThat(attachable()).isTrue();
        assertThat(fixture.volume("copy").getSpec().formatted()).isTrue();
        assertThat(fixture.volume("copy").getSpec().sizeBytes()).isEqualTo(8 << 20);
    }

    @Test
    void anExistingVolumeIsLeftAlone() {
        fixture.store.volumes().create(BlockVolume.of("copy", BlockVolumeSpec.of(1 << 20, 1)));
        start(false);
        assertThat(status().phase()).isEqualTo(Phase.FAILED);
        assertThat(BackupMarks.tasks(fixture.volume("copy"))).isEmpty();
    }

    @Test
    void aStandbyKeepsTheSnapshotOfItsLastBackupThoughThatHasAnEarlierDate() {
        standByWith("b9");
        begin("b1");
        fixture.report(
                "copy",
                CopyReport.newBuilder()
                        .setResult(CopyResult.newBuilder().setBackup("b1").setSnapshotSerial(7)));
        fixture.settle();

        assertThat(fixture.snapshots()).singleElement().asString().endsWith("-b1");
        assertThat(fixture.jobs.fetch(fixture.task("copy")).getRestore().getAppliedSerial())
                .isEqualTo(7);
    }

    @Test
    void aStandbyBeginsNoBackupBeforeItHasASnapshotOfTheLast() {
        fixture.takingSnapshots = false;
        standByWith("b1");
        assertThat(fixture.jobs.fetch(fixture.task("copy")).hasRestore()).isFalse();
        assertThatThrownBy(() -> begin("b2")).isInstanceOf(StaleTask.class);
        fixture.takingSnapshots = true;
        fixture.settle();
        assertThat(begin("b2")).isEqualTo("b1");
        finish("b2", false);
        assertThat(fixture.snapshots()).singleElement().asString().endsWith("b2");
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
        CopyTask earlier = fixture.task("copy");
        promote(Promotion.NEWEST);
        assertThat(fixture.task("copy")).isNotEqualTo(earlier);
        finish("b1", false);
        assertThat(attachable()).isFalse();
        assertThat(fixture.jobs.fetch(fixture.task("copy")).getRestore().getPollSeconds())
                .isZero();
        finish("b1", true);
        assertThat(attachable()).isTrue();
        assertThat(fixture.snapshots()).isEmpty();
    }

    @Test
    void aHalfAppliedBackupIsStoppedAndUndoneBeforeAPromotion() {
        standByWith("b1");
        begin("b2");
        promote(Promotion.NOW);
        assertThat(fixture.volume("copy").getSpec().revert())
                .as("the agent may still be writing")
                .isNull();
        assertThatThrownBy(() -> begin("b3")).isInstanceOf(StaleTask.class);

        assertThat(fixture.jobs.fetch(fixture.task("copy")).hasRestore()).isFalse();
        fixture.settle();
        assertThat(fixture.volume("copy").getSpec().revert().snapshot()).endsWith("b1");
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
        fixture.jobs.fetch(fixture.task("copy"));
        fixture.settle();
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
        fixture.editStatus(
                "copy", status -> status.withObject("/record").put("halted", "a replica knows a newer record"));
        fixture.settle();
        fixture.editStatus("copy", status -> status.withObject("/record").put("halted", ""));
        fixture.settle();
        assertThat(status().phase()).isEqualTo(Phase.FAILED);
        assertThat(BackupMarks.tasks(fixture.volume("copy"))).isEmpty();
    }

    private void overwrite(UnaryOperator<BlockVolumeSpec> change, UnaryOperator<String> uuid) {
        if (fixture.store.volumes().get("copy").isEmpty()) {
            fixture.store.volumes().create(BlockVolume.of("copy", change.apply(BlockVolumeSpec.of(1 << 20, 1))));
        }
        fixture.settle();
        fixture.restores.delete("copy");
        fixture.restores.create(BackupRestore.of(
                "copy",
                new BackupRestoreSpec(
                        BackupFixture.DIRECTORY,
                        "data",
                        "",
                        "",
                        "",
                        1,
                        false,
                        "",
                        null,
                        uuid.apply(fixture.volume("copy").volumeId()),
                        "")));
        fixture.settle();
    }

    @Test
    void aVolumeIsOverwrittenOnlyAfterASnapshotWhichGoesAtTheEnd() {
        fixture.takingSnapshots = false;
        overwrite(spec -> spec, id -> id);
        assertThat(attachable()).isFalse();
        assertThat(fixture.jobs.fetch(fixture.task("copy")).hasRestore()).isFalse();
        fixture.takingSnapshots = true;
        fixture.settle();
        assertThat(begin("b1")).as("the base").isEmpty();
        finish("b1", true);
        assertThat(attachable()).isTrue();
        assertThat(fixture.snapshots()).isEmpty();
    }

    @Test
    void anAttachedVolumeOrOneWithAnotherUuidIsNotOverwritten() {
        overwrite(spec -> spec.withAttachment(AttachmentRequest.to("node-1")), id -> id);
        assertThat(status().message()).contains("is attached");
        overwrite(spec -> spec, _ -> UUID.randomUUID().toString());
        assertThat(status().message()).startsWith("there is no volume copy with the UUID");
        assertThat(status().phase()).isEqualTo(Phase.FAILED);
        assertThat(attachable()).isTrue();
    }

    @Test
    void aCancelledOverwriteGoesBackToWhatWasThereBeforeTheFirstAttempt() {
        overwrite(spec -> spec, id -> id);
        begin("b1");
        List<String> before = fixture.snapshots();
        overwrite(spec -> spec, id -> id);
        promote(Promotion.NOW);
        fixture.jobs.fetch(fixture.task("copy"));
        fixture.settle();
        assertThat(before)
                .containsExactly(fixture.volume("copy").getSpec().revert().snapshot());
        assertThat(attachable()).isFalse();
        endRevert("");
        assertThat(attachable()).isTrue();
        assertThat(status().message()).contains("cancelled");
    }

    @Test
    void anEncryptedBackupMarksANewVolumeAndOverwritesNoPlainOne() {
        CopyReport.Builder begin = CopyReport.newBuilder()
                .setBegin(RestoreBegin.newBuilder().setBackup("b1").setFilesystem(Encryption.FILESYSTEM));
        start(false);
        fixture.report("copy", begin);
        finish("b1", true);
        assertThat(Encryption.of(fixture.volume("copy"))).isTrue();

        overwrite(spec -> spec, id -> id);
        assertThatThrownBy(() -> begin("plain")).isInstanceOf(StaleTask.class);
        assertThat(status().message()).contains("only one is encrypted");
    }
}
