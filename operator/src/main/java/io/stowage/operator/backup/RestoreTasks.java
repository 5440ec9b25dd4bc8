package io.stowage.operator.backup;

import io.stowage.crds.Attachment;
import io.stowage.crds.BackupMarks;
import io.stowage.crds.BackupRestoreSpec;
import io.stowage.crds.BackupRestoreStatus;
import io.stowage.crds.BackupRestoreStatus.Phase;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.Encryption;
import io.stowage.protocol.v1.CopyJob;
import io.stowage.protocol.v1.CopyReply;
import io.stowage.protocol.v1.CopyReport;
import io.stowage.protocol.v1.CopyResult;
import io.stowage.protocol.v1.RestoreBegin;
import io.stowage.protocol.v1.RestoreJob;
import io.stowage.resources.ResourceKind;
import io.stowage.resources.ResourceStore;
import java.time.InstantSource;

/** Gives agents the jobs of restores, and records what they report in the restores' statuses. */
record RestoreTasks(ResourceStore store, InstantSource clock) {
    CopyJob fetch(BlockVolume volume) {
        RestoreDraft draft = restoreOf(volume);
        if (draft.status().phase() == Phase.PROMOTING) {
            draft.agentStopped();
            save(draft);
        }
        if (!draft.status().following() || draft.needsSnapshot()) {
            return CopyJob.getDefaultInstance();
        }
        BackupRestoreSpec spec = draft.restore.getSpec();
        spec.validate();
        return CopyJob.newBuilder()
                .setRestore(RestoreJob.newBuilder()
                        .setPlace(CopyTexts.toWire(spec.source()))
                        .setSourceVolumeName(spec.volume())
                        .setSourceVolumeId(
                                spec.volumeId().isEmpty() && spec.backup().isEmpty()
                                        ? draft.status().sourceVolumeId()
                                        : spec.volumeId())
                        .setBackupId(spec.backup())
                        .setApplied(draft.status().applied())
                        .setAppliedSerial(draft.status().appliedSerial())
                        .setInterrupted(!draft.status().applying().isEmpty())
                        .setPollSeconds(
                                spec.standby() && spec.promote() == null
                                        ? spec.pollInterval().toSeconds()
                                        : 0))
                .build();
    }

    CopyReply record(CopyReport report, BlockVolume volume) {
        RestoreDraft draft = restoreOf(volume);
        if (!draft.status().following()) {
            throw new StaleTask("the restore is " + draft.status().phase());
        }
        switch (report.getNewsCase()) {
            case BEGIN -> begin(draft, report.getBegin(), volume);
            case PROGRESS_BYTES -> draft.setMessage((report.getProgressBytes() >> 20) + "Mi applied");
            case PROBLEM -> draft.setProblem(CopyTexts.shortened(report.getProblem()));
            case RESULT -> finish(draft, report.getResult());
            case RANGES, NEWS_NOT_SET -> throw new IllegalArgumentException("that is no report of a restore");
        }
        save(draft);
        CopyTexts.warnOfNew(
                store,
                draft.restore,
                draft.restore.status().message(),
                draft.status().troubled() ? draft.status().message() : "",
                "RestoreFailed");
        return CopyReply.newBuilder()
                .setBase(draft.status().mixed() ? "" : draft.status().applied())
                .build();
    }

    private void begin(RestoreDraft draft, RestoreBegin begin, BlockVolume volume) {
        if (draft.overwrites() && Encryption.of(volume) != begin.getFilesystem().equals(Encryption.FILESYSTEM)) {
            draft.setProblem(
                    "of the backup and the volume only one is encrypted with LUKS, so the volume's claim could not use it");
            save(draft);
            throw new StaleTask(draft.status().message());
        }
        if (draft.needsSnapshot()) {
            throw new StaleTask("the last backup has no snapshot yet");
        }
        draft.beginBackup(begin.getBackup());
        draft.describeSource(
                begin.getSourceVolumeId(), begin.getSizeBytes(), CopyTexts.shortened(begin.getFilesystem()));
    }

    private void finish(RestoreDraft draft, CopyResult result) {
        BackupRestoreStatus status = draft.status();
        String expected = status.applying().isEmpty() ? status.applied() : status.applying();
        if (result.getBackup().isEmpty() || !result.getBackup().equals(expected)) {
            throw new StaleTask("another backup has been begun");
        }
        draft.finishBackup(result, CopyTexts.now(clock));
    }

    private void save(RestoreDraft draft) {
        draft.changed().ifPresent(store.resources(ResourceKind.RESTORE)::updateStatus);
    }

    private RestoreDraft restoreOf(BlockVolume volume) {
        return store.resources(ResourceKind.RESTORE)
                .get(volume.name())
                .filter(restore -> BackupMarks.restoring(volume)
                        && restore.status()
                                .volumeUid()
                                .equals(volume.getMetadata().getUid()))
                .filter(_ -> volume.status()
                        .attachment()
                        .filter(Attachment::exported)
                        .isEmpty())
                .map(RestoreDraft::new)
                .orElseThrow(() -> new StaleTask("the volume is not being restored"));
    }
}
