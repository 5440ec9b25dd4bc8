package io.stowage.backup.jobs;

import io.stowage.backup.BackupHold;
import io.stowage.backup.BackupReader;
import io.stowage.backup.CopyProgress;
import io.stowage.backup.Repository;
import io.stowage.backup.VolumeContent;
import io.stowage.backup.format.BackupName;
import io.stowage.backup.format.Manifest;
import io.stowage.protocol.v1.CopyPlace;
import io.stowage.protocol.v1.CopyReply;
import io.stowage.protocol.v1.CopyReport;
import io.stowage.protocol.v1.CopyResult;
import io.stowage.protocol.v1.RestoreBegin;
import io.stowage.protocol.v1.RestoreJob;
import io.stowage.volume.RunningTarget;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Applies backups to one volume. */
record RestoreJobs(CopyCalls gateway, CopyPlaces places, CopyLimits limits, RunningTarget target) {
    private static final Logger LOG = LoggerFactory.getLogger(RestoreJobs.class);
    private static final Duration GROWTH_POLL = Duration.ofMillis(200);

    CopyResult restore(RestoreJob job) throws IOException, InterruptedException {
        try (Repository repository = places.open(job.getPlace(), job.getPlace().getUrl())) {
            BackupName name = repository.find(job.getSourceVolumeName(), job.getSourceVolumeId(), job.getBackupId());
            CopyResult.Builder result = CopyResult.newBuilder().setLast(job.getPollSeconds() == 0);
            // A standby never goes back in time by itself, not even when the backup that it holds has been deleted.
            Optional<BackupName> applied = BackupName.ofKey(job.getApplied());
            if (applied.isPresent() && !repository.newer(name, applied.get(), job.getAppliedSerial())) {
                if (!job.getInterrupted()) {
                    return result.setBackup(job.getApplied()).build();
                }
                name = applied.get();
            }
            BackupHold hold = new BackupHold(
                    repository, name, target.assignment().getVolume().getId());
            hold.renew(Instant.now());
            try (var _ = Repeating.every(BackupHold.RENEW_AFTER, () -> hold.renew(Instant.now()))) {
                Manifest manifest = repository.manifest(name);
                result.setBackup(name.key())
                        .setTakenUnixMillis(manifest.moment().takenAt().toEpochMilli())
                        .setSnapshotSerial(manifest.moment().serial())
                        .setTransferredBytes(apply(repository, manifest, job.getPlace()));
            }
            hold.release();
            return result.build();
        }
    }

    private long apply(Repository repository, Manifest manifest, CopyPlace place)
            throws IOException, InterruptedException {
        CopyReply reply = gateway.report(CopyReport.newBuilder()
                .setBegin(RestoreBegin.newBuilder()
                        .setBackup(manifest.name().key())
                        .setSourceVolumeId(manifest.name().series().volumeId())
                        .setSizeBytes(manifest.sizeBytes())
                        .setFilesystem(manifest.origin().filesystem())));
        VolumeContent volume = new TargetVolume(new LoopCalls(target.loop()), target.device());
        while (volume.sizeBytes() < manifest.sizeBytes()) {
            Thread.sleep(GROWTH_POLL);
        }
        CopyProgress progress = new CopyProgress();
        try (var _ = limits.forRestore(place.getUrl());
                var _ = gateway.reporting(progress)) {
            new BackupReader(repository, manifest, progress).restore(volume, BackupName.ofKey(reply.getBase()));
        }
        LOG.info(
                "{}: backup {} is applied; it changed {} bytes",
                gateway.task().getVolumeName(),
                manifest.name().id(),
                progress.transferredBytes());
        return progress.transferredBytes();
    }
}
