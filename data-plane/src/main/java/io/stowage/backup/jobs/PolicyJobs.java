package io.stowage.backup.jobs;

import io.stowage.backup.BackupIds;
import io.stowage.backup.BackupVerifier;
import io.stowage.backup.BackupWriter;
import io.stowage.backup.CopyProgress;
import io.stowage.backup.Pruner;
import io.stowage.backup.Repository;
import io.stowage.backup.SnapshotContent;
import io.stowage.backup.format.BackupName;
import io.stowage.backup.format.Layout;
import io.stowage.backup.format.Manifest;
import io.stowage.backup.format.Series;
import io.stowage.protocol.v1.BackupJob;
import io.stowage.protocol.v1.CopyResult;
import io.stowage.protocol.v1.SeriesJob;
import io.stowage.volume.RunningTarget;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Does a policy's jobs for one volume. Each makes its first request before it takes a slot, so a place that is down holds up no other. */
record PolicyJobs(CopyCalls gateway, CopyPlaces places, CopyLimits limits, RunningTarget target) {
    private static final Logger LOG = LoggerFactory.getLogger(PolicyJobs.class);

    CopyResult backUp(BackupJob job) throws IOException, InterruptedException {
        Series series = new Series(gateway.task().getVolumeName(), job.getVolumeId(), job.getPolicy());
        Manifest.Origin origin =
                new Manifest.Origin(job.getSnapshotId(), job.getFilesystem(), job.getClaim(), job.getGroup());
        Manifest.Moment moment = new Manifest.Moment(
                Instant.ofEpochMilli(job.getTakenUnixMillis()),
                job.getSnapshotSerial(),
                job.hasPolicyUptimeMillis() ? OptionalLong.of(job.getPolicyUptimeMillis()) : OptionalLong.empty());
        SnapshotContent snapshot =
                new TargetSnapshot(new LoopCalls(target.loop()), target.snapshots(), job.getSnapshotId());
        long fetchedAtNanos = System.nanoTime();
        Instant fetchedAt = job.getNowUnixMillis() == 0 ? Instant.now() : Instant.ofEpochMilli(job.getNowUnixMillis());
        InstantSource gatewayClock = () -> fetchedAt.plusNanos(System.nanoTime() - fetchedAtNanos);
        CopyResult.Builder result = CopyResult.newBuilder()
                .setClockAheadSeconds(Duration.between(fetchedAt, Instant.now()).toSeconds());
        CopyProgress progress = new CopyProgress();
        try (Repository repository = places.open(job.getPlace(), job.getPolicy())) {
            places.admit(job.getPlace());
            repository.list(series);
            try (var _ = limits.forBackup(job.getPolicy());
                    var _ = gateway.reporting(progress)) {
                BackupName name = BackupIds.choose(repository, series, moment, gatewayClock.instant());
                new BackupWriter(repository, name, Layout.of(job.getSizeBytes()), snapshot, progress)
                        .write(origin, moment);
                LOG.info(
                        "{}: backup {} is complete; it sent {} bytes",
                        series.volumeName(),
                        name.id(),
                        progress.transferredBytes());
                return result.setBackup(name.key())
                        .setTransferredBytes(progress.transferredBytes())
                        .setWarning(prune(repository, series, gatewayClock.instant()))
                        .build();
            }
        } catch (BackupWriter.SupersededException e) {
            return result.setWarning("a backup was skipped: " + e.getMessage()).build();
        }
    }

    /** Returns a warning, or empty text. */
    private String prune(Repository repository, Series series, Instant now) {
        // The backup may have taken hours, in which a restore may have begun or the retention changed.
        BackupJob job = gateway.fetch().getBackup();
        try {
            List<String> unrotated = repository.finishRotation(series);
            new Pruner(repository, series, now)
                    .prune(
                            new Pruner.Retention(job.getKeepCount(), Duration.ofSeconds(job.getKeepSeconds())),
                            Set.copyOf(job.getSparedBackupIdsList()));
            return unrotated.isEmpty()
                    ? ""
                    : "the backup is complete, but its key was not rotated: " + unrotated.getFirst();
        } catch (IOException e) {
            return "the backup is complete, but pruning failed: " + CopyCalls.describe(e);
        }
    }

    CopyResult verify(SeriesJob job) throws IOException, InterruptedException {
        try (Repository repository = places.open(job.getPlace(), job.getPolicy())) {
            repository.list(seriesOf(job));
            try (var _ = limits.forVerification()) {
                List<String> problems = new BackupVerifier(repository, new CopyProgress()).verifyAll(seriesOf(job));
                problems.forEach(problem -> LOG.error("{}: {}", job.getVolumeName(), problem));
                String more = problems.size() > 1 ? ", and " + (problems.size() - 1) + " more objects are damaged" : "";
                return CopyResult.newBuilder()
                        .setWarning(problems.isEmpty() ? "" : problems.getFirst() + more)
                        .build();
            }
        }
    }

    CopyResult cleanUp(SeriesJob job) throws IOException, InterruptedException {
        try (Repository repository = places.open(job.getPlace(), job.getPolicy())) {
            repository.list(seriesOf(job));
            try (var _ = limits.forBackup(job.getPolicy())) {
                new Pruner(repository, seriesOf(job), Instant.now()).removeUnfinished();
                return CopyResult.getDefaultInstance();
            }
        }
    }

    private static Series seriesOf(SeriesJob job) {
        return new Series(job.getVolumeName(), job.getVolumeId(), job.getPolicy());
    }
}
