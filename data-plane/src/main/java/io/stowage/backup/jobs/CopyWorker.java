package io.stowage.backup.jobs;

import com.google.common.util.concurrent.Uninterruptibles;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.stowage.backup.BackupIds;
import io.stowage.backup.BackupName;
import io.stowage.backup.BackupReader;
import io.stowage.backup.BackupWriter;
import io.stowage.backup.CopyProgress;
import io.stowage.backup.Layout;
import io.stowage.backup.Manifest;
import io.stowage.backup.Pruner;
import io.stowage.backup.Repository;
import io.stowage.backup.Series;
import io.stowage.backup.SnapshotContent;
import io.stowage.backup.VolumeContent;
import io.stowage.backup.objects.Credentials;
import io.stowage.backup.objects.ObjectStores;
import io.stowage.protocol.v1.BackupJob;
import io.stowage.protocol.v1.CopiesGrpc;
import io.stowage.protocol.v1.CopyJob;
import io.stowage.protocol.v1.CopyPlace;
import io.stowage.protocol.v1.CopyReply;
import io.stowage.protocol.v1.CopyReport;
import io.stowage.protocol.v1.CopyResult;
import io.stowage.protocol.v1.CopyTask;
import io.stowage.protocol.v1.RestoreBegin;
import io.stowage.protocol.v1.RestoreJob;
import io.stowage.volume.RunningTarget;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.Semaphore;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Does one task until it is done or the thread is interrupted. A failure is reported, and the job is tried again. */
final class CopyWorker {
    private static final Logger LOG = LoggerFactory.getLogger(CopyWorker.class);
    private static final Duration CALL_TIMEOUT = Duration.ofSeconds(30);
    private static final Duration RETRY_MIN = Duration.ofMillis(500);
    private static final Duration RETRY_MAX = Duration.ofSeconds(30);
    private static final Duration PROGRESS_PERIOD = Duration.ofSeconds(15);
    private static final Duration GROWTH_POLL = Duration.ofMillis(200);

    private final CopyPorts ports;
    private final CopyTask task;
    private final RunningTarget target;
    private final Semaphore backupPermits;
    private final Semaphore restorePermits;

    private interface Work {
        void run(CopyProgress progress) throws IOException;
    }

    CopyWorker(
            CopyPorts ports, CopyTask task, RunningTarget target, Semaphore backupPermits, Semaphore restorePermits) {
        this.ports = ports;
        this.task = task;
        this.target = target;
        this.backupPermits = backupPermits;
        this.restorePermits = restorePermits;
    }

    void run() {
        Duration retry = RETRY_MIN;
        String lastProblem = "";
        while (!Thread.currentThread().isInterrupted()) {
            try {
                Duration pause = retry;
                try {
                    Optional<Duration> again = attempt();
                    if (again.isEmpty()) {
                        return;
                    }
                    pause = again.get();
                    retry = RETRY_MIN;
                    lastProblem = "";
                } catch (IOException | RuntimeException | LinkageError e) {
                    lastProblem = reportFailure(e, lastProblem);
                    retry = Collections.min(List.of(retry.multipliedBy(2), RETRY_MAX));
                }
                Thread.sleep(pause);
            } catch (InterruptedException _) {
                return;
            }
        }
    }

    /** Fetches and runs one job. Returns the pause before the next, or empty when the task is done. */
    private Optional<Duration> attempt() throws IOException, InterruptedException {
        CopyJob job = gateway().fetch(task);
        if (job.hasBackup()) {
            report(CopyReport.newBuilder().setResult(backUp(job.getBackup())));
        } else if (job.hasRestore()) {
            report(CopyReport.newBuilder().setResult(restore(job.getRestore())));
            return Optional.of(Duration.ofSeconds(job.getRestore().getPollSeconds()))
                    .filter(Duration::isPositive);
        }
        return Optional.empty();
    }

    private CopyResult backUp(BackupJob job) throws IOException, InterruptedException {
        Series series = new Series(task.getVolumeName(), job.getVolumeId(), job.getPolicy());
        Manifest.Moment moment = new Manifest.Moment(
                Instant.ofEpochMilli(job.getTakenUnixMillis()),
                job.getSnapshotSerial(),
                job.hasPolicyUptimeMillis() ? OptionalLong.of(job.getPolicyUptimeMillis()) : OptionalLong.empty());
        SnapshotContent snapshot = new TargetSnapshot(target.loop(), target.snapshots(), job.getSnapshotId());
        long fetchedAtNanos = System.nanoTime();
        Instant fetchedAt = job.getNowUnixMillis() == 0 ? Instant.now() : Instant.ofEpochMilli(job.getNowUnixMillis());
        CopyResult.Builder result = CopyResult.newBuilder()
                .setClockAheadSeconds(Duration.between(fetchedAt, Instant.now()).toSeconds());
        try (Repository repository = open(job.getPlace())) {
            if (job.getPlace().getUrl().startsWith("/")) {
                ports.knownDirectories().admit(Path.of(job.getPlace().getUrl()));
            }
            long sent = runWithPermit(backupPermits, progress -> {
                Instant now = fetchedAt.plusNanos(System.nanoTime() - fetchedAtNanos);
                BackupName name = BackupIds.choose(repository, series, moment, now);
                new BackupWriter(repository, name, Layout.of(job.getSizeBytes()), snapshot, progress)
                        .write(job.getSnapshotId(), moment, job.getClaim());
                result.setBackup(name.key());
                LOG.info(
                        "{}: backup {} is complete; it sent {} bytes",
                        task.getVolumeName(),
                        name.id(),
                        progress.transferredBytes());
                try {
                    new Pruner(repository, series)
                            .prune(new Pruner.Retention(job.getKeepCount(), Duration.ofSeconds(job.getKeepSeconds())));
                } catch (IOException e) {
                    result.setWarning("the backup is complete, but pruning failed: " + describe(e));
                }
            });
            return result.setTransferredBytes(sent).build();
        } catch (BackupWriter.SupersededException e) {
            return result.setWarning("a backup was skipped: " + e.getMessage()).build();
        }
    }

    private CopyResult restore(RestoreJob job) throws IOException, InterruptedException {
        try (Repository repository = open(job.getPlace())) {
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
            Manifest manifest = repository.manifest(name);
            return result.setBackup(name.key())
                    .setTakenUnixMillis(manifest.moment().takenAt().toEpochMilli())
                    .setSnapshotSerial(manifest.moment().serial())
                    .setTransferredBytes(apply(repository, manifest))
                    .build();
        }
    }

    private long apply(Repository repository, Manifest manifest) throws IOException, InterruptedException {
        CopyReply reply = report(CopyReport.newBuilder()
                .setBegin(RestoreBegin.newBuilder()
                        .setBackup(manifest.name().key())
                        .setSourceVolumeId(manifest.name().series().volumeId())
                        .setSizeBytes(manifest.sizeBytes())
                        .setFilesystem(manifest.origin().filesystem())));
        VolumeContent volume = new TargetVolume(target.loop(), target.device());
        while (volume.sizeBytes() < manifest.sizeBytes()) {
            Thread.sleep(GROWTH_POLL);
        }
        long fetched = runWithPermit(
                restorePermits,
                progress -> new BackupReader(repository, manifest, progress)
                        .restore(volume, BackupName.ofKey(reply.getBase())));
        LOG.info(
                "{}: backup {} is applied; it changed {} bytes",
                task.getVolumeName(),
                manifest.name().id(),
                fetched);
        return fetched;
    }

    /** Returns the bytes that the work transferred. */
    private long runWithPermit(Semaphore permits, Work work) throws IOException, InterruptedException {
        permits.acquire();
        CopyProgress progress = new CopyProgress();
        Thread reporter = Thread.ofVirtual().start(() -> reportProgress(progress));
        try {
            work.run(progress);
            return progress.transferredBytes();
        } finally {
            reporter.interrupt();
            Uninterruptibles.joinUninterruptibly(reporter);
            permits.release();
        }
    }

    private void reportProgress(CopyProgress progress) {
        try {
            for (long reported = 0; ; ) {
                Thread.sleep(PROGRESS_PERIOD);
                if (progress.examinedBytes() > reported) {
                    reported = progress.examinedBytes();
                    tryReport(CopyReport.newBuilder().setProgressBytes(reported));
                }
            }
        } catch (InterruptedException _) {
            LOG.trace("{}: the job has ended", task.getVolumeName());
        }
    }

    private Repository open(CopyPlace place) throws IOException {
        if (place.getUrl().startsWith("/")
                && !Path.of(place.getUrl()).normalize().startsWith(ports.directoriesRoot())) {
            throw new IOException("a folder of backups must be under " + ports.directoriesRoot()
                    + ", where the chart mounts backup.volume");
        }
        return new Repository(
                ObjectStores.open(place.getUrl(), place.getEndpoint(), place.getRegion(), () -> credentials(place)));
    }

    private Credentials credentials(CopyPlace place) throws IOException {
        if (place.getSecretName().isEmpty()) {
            return Credentials.read(Path.of(place.getCredentialsFile()));
        }
        try {
            return Credentials.read(ports.secretsDir().resolve(place.getSecretName()));
        } catch (IOException e) {
            throw new IOException(
                    "cannot use the Secret " + place.getSecretName()
                            + ", which must be in Stowage's namespace and in the chart's backup.secrets: "
                            + describe(e),
                    e);
        }
    }

    private String reportFailure(Throwable failure, String lastProblem) {
        String problem = describe(failure);
        if (Thread.currentThread().isInterrupted()) {
            return problem;
        }
        if (!problem.equals(lastProblem)) {
            LOG.warn("{}: {} will be tried again: {}", task.getVolumeName(), task.getTask(), problem);
        }
        if (!(failure instanceof StatusRuntimeException)) {
            tryReport(CopyReport.newBuilder().setProblem(problem));
        }
        return problem;
    }

    /** Adds the exception's class where the message alone says little, as with a file exception's bare path. */
    private static String describe(Throwable failure) {
        boolean hasOwnMessage = failure instanceof IOException && !(failure instanceof FileSystemException);
        return hasOwnMessage && failure.getMessage() != null
                ? failure.getMessage()
                : failure.getClass().getSimpleName() + ": " + failure.getMessage();
    }

    /** For progress and problems, where a lost report does no harm. */
    private void tryReport(CopyReport.Builder report) {
        try {
            report(report);
        } catch (StatusRuntimeException e) {
            LOG.debug("{}: a report was not taken: {}", task.getVolumeName(), e.getMessage());
        }
    }

    private CopyReply report(CopyReport.Builder report) {
        return gateway().report(report.setTask(task).build());
    }

    private CopiesGrpc.CopiesBlockingStub gateway() {
        return CopiesGrpc.newBlockingStub(ports.gateway()
                        .get()
                        .orElseThrow(() -> Status.UNAVAILABLE
                                .withDescription("the gateway is away")
                                .asRuntimeException()))
                .withDeadlineAfter(CALL_TIMEOUT);
    }
}
