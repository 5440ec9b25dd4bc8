package io.stowage.operator.backup;

import static io.stowage.operator.work.SteadyClock.WALL_CLOCK_SKEW_MAX;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.stowage.crds.Attachment;
import io.stowage.crds.BackupMarks;
import io.stowage.crds.BackupPlace;
import io.stowage.crds.BackupPolicy;
import io.stowage.crds.BackupRestoreSpec;
import io.stowage.crds.BackupRestoreStatus;
import io.stowage.crds.BackupRestoreStatus.Phase;
import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.Names;
import io.stowage.crds.Retention;
import io.stowage.crds.Snapshot;
import io.stowage.protocol.v1.BackupJob;
import io.stowage.protocol.v1.CopyJob;
import io.stowage.protocol.v1.CopyPlace;
import io.stowage.protocol.v1.CopyReply;
import io.stowage.protocol.v1.CopyReport;
import io.stowage.protocol.v1.CopyResult;
import io.stowage.protocol.v1.CopyTask;
import io.stowage.protocol.v1.RestoreBegin;
import io.stowage.protocol.v1.RestoreJob;
import io.stowage.resources.Event;
import io.stowage.resources.ResourceKind;
import io.stowage.resources.ResourceStore;
import java.time.Duration;
import java.time.InstantSource;
import java.time.temporal.ChronoUnit;
import java.util.Optional;

/**
 * Gives agents their backup and restore jobs, and records what they report. It reads only live resources, and has no
 * state.
 */
final class BackupJobs {
    private static final int MESSAGE_CHARACTERS_MAX = 1000;
    private static final int MINUTES_PER_DAY = 24 * 60;

    private final ResourceStore store;
    private final InstantSource clock;

    /** The task is not, or no longer, the caller's. */
    static final class StaleTask extends RuntimeException {
        private static final long serialVersionUID = 1;

        StaleTask(String why) {
            super(why);
        }
    }

    BackupJobs(ResourceStore store, InstantSource clock) {
        this.store = store;
        this.clock = clock;
    }

    CopyJob fetch(CopyTask task) {
        BlockVolume volume = volumeOf(task);
        return task.getTask().startsWith(RestorePlanner.TASK_PREFIX)
                ? restoreJob(volume)
                : backupJob(volume, snapshotOf(task, volume));
    }

    CopyReply report(CopyReport report) {
        BlockVolume volume = volumeOf(report.getTask());
        if (report.getTask().getTask().startsWith(RestorePlanner.TASK_PREFIX)) {
            return recordRestore(restoreOf(volume), report);
        }
        recordBackup(snapshotOf(report.getTask(), volume), report);
        return CopyReply.getDefaultInstance();
    }

    private BlockVolume volumeOf(CopyTask task) {
        return Optional.of(task.getVolumeName())
                .filter(Names::validForVolume)
                .flatMap(store.volumes()::get)
                .filter(volume -> BackupMarks.tasks(volume).contains(task.getTask()))
                .filter(volume -> volume.status()
                        .attachment()
                        .filter(attachment -> attachment.id().equals(task.getAttachmentId())
                                && attachment.node().equals(task.getNode()))
                        .isPresent())
                .orElseThrow(() -> new StaleTask("the task or the target has changed"));
    }

    private PolicySnapshot snapshotOf(CopyTask task, BlockVolume volume) {
        return Optional.of(task.getTask().substring(task.getTask().indexOf('/') + 1))
                .filter(Names::validForVolume)
                .flatMap(store.snapshots()::get)
                .map(PolicySnapshot::new)
                .filter(snapshot -> snapshot.taken()
                        && snapshot.get(PolicySnapshot.VOLUME_ID).equals(volume.volumeId())
                        && snapshot.task().equals(task.getTask()))
                .orElseThrow(() -> new StaleTask("the snapshot is gone"));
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

    private CopyJob backupJob(BlockVolume volume, PolicySnapshot snapshot) {
        BackupPolicy policy = store.resources(ResourceKind.POLICY)
                .get(BackupMarks.policy(snapshot.resource()))
                .orElseThrow(() -> new StaleTask("the policy is gone"));
        BackupPlace destination = policy.getSpec().destination();
        if (destination == null || snapshot.ended()) {
            return CopyJob.getDefaultInstance();
        }
        policy.validate();
        Retention retention = policy.getSpec().retention();
        Snapshot taken = Optional.ofNullable(volume.status().record())
                .flatMap(record -> record.snapshot(snapshot.resource().status().snapshotId()))
                .filter(Snapshot::taken)
                .orElseThrow(() -> new StaleTask("the volume does not have the snapshot"));
        BackupJob.Builder job = BackupJob.newBuilder();
        snapshot.uptimeMillis().ifPresent(job::setPolicyUptimeMillis);
        return CopyJob.newBuilder()
                .setBackup(job.setPlace(toWire(destination))
                        .setPolicy(policy.name())
                        .setVolumeId(volume.volumeId())
                        .setSnapshotId(taken.id())
                        .setSnapshotSerial(taken.serial())
                        .setNowUnixMillis(clock.millis())
                        .setSizeBytes(taken.sizeBytes())
                        .setTakenUnixMillis(taken.takenUnixMillis())
                        .setClaim(Names.annotation(volume, BackupMarks.CLAIM).replaceAll("[^!-~]", "?"))
                        .setKeepCount(retention.backupsKept())
                        .setKeepSeconds(
                                retention.ageLimit().orElse(Duration.ZERO).toSeconds()))
                .build();
    }

    private void recordBackup(PolicySnapshot snapshot, CopyReport report) {
        if (snapshot.ended()) {
            return;
        }
        BlockSnapshot copy = snapshot.resource().withStatus(snapshot.resource().status());
        switch (report.getNewsCase()) {
            case PROGRESS_BYTES -> {
                BackupMarks.set(copy, PolicySnapshot.BYTES, Long.toString(report.getProgressBytes()));
                BackupMarks.set(copy, PolicySnapshot.PROBLEM, "");
            }
            case PROBLEM -> BackupMarks.set(copy, PolicySnapshot.PROBLEM, shortened(report.getProblem()));
            case RESULT -> {
                CopyResult result = report.getResult();
                BackupMarks.set(
                        copy,
                        PolicySnapshot.BACKUP,
                        result.getBackup().substring(result.getBackup().lastIndexOf('/') + 1));
                BackupMarks.set(copy, PolicySnapshot.ENDED_AT, now());
                BackupMarks.set(copy, PolicySnapshot.BYTES, Long.toString(result.getTransferredBytes()));
                BackupMarks.set(copy, PolicySnapshot.PROBLEM, shortened(result.getWarning()));
                BackupMarks.set(copy, PolicySnapshot.CLOCK_PROBLEM, clockProblem(report));
            }
            case BEGIN, NEWS_NOT_SET -> throw new IllegalArgumentException("that is no report of a backup");
        }
        if (!copy.getMetadata().equals(snapshot.resource().getMetadata())) {
            store.snapshots().update(copy);
            warnOfNew(
                    copy,
                    snapshot.get(PolicySnapshot.PROBLEM),
                    Names.annotation(copy, PolicySnapshot.PROBLEM),
                    "BackupFailed");
        }
    }

    private static String clockProblem(CopyReport report) {
        long seconds = report.getResult().getClockAheadSeconds();
        long minutes = Math.abs(seconds / 60);
        if (minutes < WALL_CLOCK_SKEW_MAX.toMinutes()) {
            return "";
        }
        return "at the last backup, the clock of " + report.getTask().getNode() + " was "
                + (minutes < 2 * MINUTES_PER_DAY
                        ? minutes + " minutes"
                        : Math.round((double) minutes / MINUTES_PER_DAY) + " days")
                + (seconds > 0 ? " ahead of" : " behind") + " the operator's";
    }

    private CopyJob restoreJob(BlockVolume volume) {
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
                        .setPlace(toWire(spec.source()))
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

    private CopyReply recordRestore(RestoreDraft draft, CopyReport report) {
        if (!draft.status().following()) {
            throw new StaleTask("the restore is " + draft.status().phase());
        }
        switch (report.getNewsCase()) {
            case BEGIN -> begin(draft, report.getBegin());
            case PROGRESS_BYTES -> draft.setMessage((report.getProgressBytes() >> 20) + "Mi applied");
            case PROBLEM -> draft.setProblem(shortened(report.getProblem()));
            case RESULT -> finish(draft, report.getResult());
            case NEWS_NOT_SET -> throw new IllegalArgumentException("the report is empty");
        }
        save(draft);
        warnOfNew(
                draft.restore,
                draft.restore.status().message(),
                draft.status().troubled() ? draft.status().message() : "",
                "RestoreFailed");
        return CopyReply.newBuilder()
                .setBase(draft.status().mixed() ? "" : draft.status().applied())
                .build();
    }

    private static void begin(RestoreDraft draft, RestoreBegin begin) {
        if (draft.needsSnapshot()) {
            throw new StaleTask("the last backup has no snapshot yet");
        }
        draft.beginBackup(begin.getBackup());
        draft.describeSource(begin.getSourceVolumeId(), begin.getSizeBytes(), shortened(begin.getFilesystem()));
    }

    private void finish(RestoreDraft draft, CopyResult result) {
        BackupRestoreStatus status = draft.status();
        String expected = status.applying().isEmpty() ? status.applied() : status.applying();
        if (result.getBackup().isEmpty() || !result.getBackup().equals(expected)) {
            throw new StaleTask("another backup has been begun");
        }
        draft.finishBackup(result, now());
    }

    private void save(RestoreDraft draft) {
        draft.changed().ifPresent(store.resources(ResourceKind.RESTORE)::updateStatus);
    }

    private void warnOfNew(HasMetadata about, String before, String problem, String reason) {
        if (!problem.isEmpty() && !problem.equals(before)) {
            store.publish(about, Event.warning(reason, problem));
        }
    }

    private String now() {
        return clock.instant().truncatedTo(ChronoUnit.SECONDS).toString();
    }

    private static String shortened(String text) {
        return text.substring(0, Math.min(text.length(), MESSAGE_CHARACTERS_MAX));
    }

    private static CopyPlace toWire(BackupPlace place) {
        return CopyPlace.newBuilder()
                .setUrl(place.url())
                .setEndpoint(place.endpoint())
                .setRegion(place.region())
                .setSecretName(place.secretName())
                .setCredentialsFile(place.credentialsFile())
                .build();
    }
}
