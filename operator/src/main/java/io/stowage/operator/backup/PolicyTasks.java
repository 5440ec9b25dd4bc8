package io.stowage.operator.backup;

import static io.stowage.operator.work.SteadyClock.WALL_CLOCK_SKEW_MAX;

import com.google.common.base.Splitter;
import io.stowage.crds.BackupMarks;
import io.stowage.crds.BackupPlace;
import io.stowage.crds.BackupPolicy;
import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.Encryption;
import io.stowage.crds.Names;
import io.stowage.crds.Retention;
import io.stowage.crds.Snapshot;
import io.stowage.protocol.v1.BackupJob;
import io.stowage.protocol.v1.CopyJob;
import io.stowage.protocol.v1.CopyReport;
import io.stowage.protocol.v1.CopyResult;
import io.stowage.protocol.v1.CopyTask;
import io.stowage.protocol.v1.SeriesJob;
import io.stowage.resources.ResourceKind;
import io.stowage.resources.ResourceStore;
import java.time.Duration;
import java.time.InstantSource;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Gives agents the jobs of policies, and records what they report in the annotations of the policies' snapshots. */
record PolicyTasks(ResourceStore store, InstantSource clock) {
    private static final int MINUTES_PER_DAY = 24 * 60;

    CopyJob fetch(CopyTask task, BlockVolume volume) {
        PolicySnapshot snapshot = snapshotOf(task, volume);
        BackupPolicy policy = store.resources(ResourceKind.POLICY)
                .get(BackupMarks.policy(snapshot.resource()))
                .orElseThrow(() -> new StaleTask("the policy is gone"));
        BackupPlace destination = policy.getSpec().destination();
        if (destination == null) {
            return CopyJob.getDefaultInstance();
        }
        policy.validate();
        SeriesJob series = SeriesJob.newBuilder()
                .setPlace(CopyTexts.toWire(destination))
                .setPolicy(policy.name())
                .setVolumeId(volume.volumeId())
                .setVolumeName(snapshot.resource().getSpec().volume())
                .build();
        return switch (laneOf(task)) {
            case PolicySnapshot.VERIFY_LANE ->
                CopyJob.newBuilder().setVerify(series).build();
            case PolicySnapshot.CLEAN_UP_LANE ->
                CopyJob.newBuilder().setCleanUp(series).build();
            default ->
                snapshot.ended()
                        ? CopyJob.getDefaultInstance()
                        : backupJob(volume, snapshot, policy.getSpec().retention(), series);
        };
    }

    void record(CopyReport report, BlockVolume volume) {
        PolicySnapshot snapshot = snapshotOf(report.getTask(), volume);
        BlockSnapshot copy = snapshot.resource().withStatus(snapshot.resource().status());
        switch (laneOf(report.getTask())) {
            case PolicySnapshot.VERIFY_LANE -> noteVerification(copy, report);
            case PolicySnapshot.CLEAN_UP_LANE ->
                BackupMarks.set(copy, PolicySnapshot.CLEANED, Boolean.toString(report.hasResult()));
            default -> {
                if (!snapshot.ended()) {
                    noteBackup(copy, report);
                }
            }
        }
        if (!copy.getMetadata().equals(snapshot.resource().getMetadata())) {
            store.snapshots().update(copy);
            CopyTexts.warnOfNew(
                    store,
                    copy,
                    snapshot.get(PolicySnapshot.PROBLEM),
                    Names.annotation(copy, PolicySnapshot.PROBLEM),
                    "BackupFailed");
            CopyTexts.warnOfNew(
                    store,
                    copy,
                    snapshot.get(PolicySnapshot.DAMAGE),
                    Names.annotation(copy, PolicySnapshot.DAMAGE),
                    "BackupDamaged");
        }
    }

    private static String laneOf(CopyTask task) {
        return task.getTask().substring(0, task.getTask().indexOf(':') + 1);
    }

    private PolicySnapshot snapshotOf(CopyTask task, BlockVolume volume) {
        return Splitter.on('/')
                .splitToStream(task.getTask())
                .skip(1)
                .findFirst()
                .filter(Names::validForVolume)
                .flatMap(store.snapshots()::get)
                .map(PolicySnapshot::new)
                .filter(snapshot -> snapshot.taken()
                        && snapshot.get(PolicySnapshot.VOLUME_ID).equals(volume.volumeId())
                        && PolicySnapshot.isTask(task.getTask(), snapshot.task(laneOf(task))))
                .orElseThrow(() -> new StaleTask("the snapshot is gone"));
    }

    private CopyJob backupJob(BlockVolume volume, PolicySnapshot snapshot, Retention retention, SeriesJob series) {
        Snapshot taken = Optional.ofNullable(volume.status().record())
                .flatMap(record -> record.snapshot(snapshot.resource().status().snapshotId()))
                .filter(Snapshot::taken)
                .orElseThrow(() -> new StaleTask("the volume does not have the snapshot"));
        BackupJob.Builder job = BackupJob.newBuilder();
        snapshot.uptimeMillis().ifPresent(job::setPolicyUptimeMillis);
        return CopyJob.newBuilder()
                .setBackup(job.setPlace(series.getPlace())
                        .setPolicy(series.getPolicy())
                        .setVolumeId(volume.volumeId())
                        .setSnapshotId(taken.id())
                        .setSnapshotSerial(taken.serial())
                        .setNowUnixMillis(clock.millis())
                        .setSizeBytes(taken.sizeBytes())
                        .setTakenUnixMillis(taken.takenUnixMillis())
                        .setClaim(Names.annotation(volume, BackupMarks.CLAIM).replaceAll("[^!-~]", "?"))
                        .setFilesystem(Encryption.of(volume) ? Encryption.FILESYSTEM : "")
                        .setGroup(snapshot.group())
                        .addAllSparedBackupIds(beingRestored(volume))
                        .setKeepCount(retention.backupsKept())
                        .setKeepSeconds(
                                retention.ageLimit().orElse(Duration.ZERO).toSeconds()))
                .build();
    }

    /** A restore with the right to write also holds its backup in the store, where other clusters see it. */
    private List<String> beingRestored(BlockVolume volume) {
        return store.resources(ResourceKind.RESTORE).list().stream()
                .filter(restore -> restore.status().following()
                        && restore.getSpec().volume().equals(volume.name()))
                .flatMap(restore -> Stream.of(
                        restore.getSpec().backup(), idIn(restore.status().applying())))
                .filter(id -> !id.isEmpty())
                .toList();
    }

    private static String idIn(String manifestKey) {
        return manifestKey.substring(manifestKey.lastIndexOf('/') + 1);
    }

    private void noteVerification(BlockSnapshot copy, CopyReport report) {
        BackupMarks.set(copy, PolicySnapshot.VERIFY_PROBLEM, CopyTexts.shortened(report.getProblem()));
        if (report.hasResult()) {
            BackupMarks.set(
                    copy,
                    PolicySnapshot.VERIFIED_AT,
                    clock.instant().truncatedTo(ChronoUnit.MILLIS).toString());
            BackupMarks.set(
                    copy,
                    PolicySnapshot.DAMAGE,
                    CopyTexts.shortened(report.getResult().getWarning()));
        }
    }

    private void noteBackup(BlockSnapshot copy, CopyReport report) {
        switch (report.getNewsCase()) {
            case PROGRESS_BYTES -> {
                BackupMarks.set(copy, PolicySnapshot.BYTES, Long.toString(report.getProgressBytes()));
                BackupMarks.set(copy, PolicySnapshot.PROBLEM, "");
            }
            case PROBLEM -> BackupMarks.set(copy, PolicySnapshot.PROBLEM, CopyTexts.shortened(report.getProblem()));
            case RESULT -> {
                CopyResult result = report.getResult();
                BackupMarks.set(copy, PolicySnapshot.BACKUP, idIn(result.getBackup()));
                BackupMarks.set(copy, PolicySnapshot.ENDED_AT, CopyTexts.now(clock));
                BackupMarks.set(copy, PolicySnapshot.BYTES, Long.toString(result.getTransferredBytes()));
                BackupMarks.set(copy, PolicySnapshot.PROBLEM, CopyTexts.shortened(result.getWarning()));
                BackupMarks.set(copy, PolicySnapshot.CLOCK_PROBLEM, clockProblem(report));
            }
            case BEGIN, RANGES, NEWS_NOT_SET -> throw new IllegalArgumentException("that is no report of a backup");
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
}
