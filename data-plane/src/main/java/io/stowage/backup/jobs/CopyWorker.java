package io.stowage.backup.jobs;

import io.grpc.StatusRuntimeException;
import io.stowage.protocol.v1.CopyJob;
import io.stowage.protocol.v1.CopyReport;
import io.stowage.protocol.v1.CopyTask;
import io.stowage.volume.RunningTarget;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Does one task until it is done or the thread is interrupted. A failure is reported, and the job is tried again. */
final class CopyWorker {
    private static final Logger LOG = LoggerFactory.getLogger(CopyWorker.class);

    private static final Duration RETRY_MIN = Duration.ofMillis(500);
    private static final Duration RETRY_MAX = Duration.ofSeconds(30);

    private final CopyTask task;
    private final RunningTarget target;
    private final CopyCalls gateway;
    private final PolicyJobs policyJobs;
    private final RestoreJobs restoreJobs;

    CopyWorker(CopyPorts ports, CopyTask task, RunningTarget target, CopyLimits limits) {
        this.task = task;
        this.target = target;
        gateway = new CopyCalls(ports, task);
        CopyPlaces places = new CopyPlaces(ports, limits);
        policyJobs = new PolicyJobs(gateway, places, limits, target);
        restoreJobs = new RestoreJobs(gateway, places, limits, target);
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
        CopyJob job = gateway.fetch();
        CopyReport.Builder report = CopyReport.newBuilder();
        switch (job.getJobCase()) {
            case BACKUP -> report.setResult(policyJobs.backUp(job.getBackup()));
            case VERIFY -> report.setResult(policyJobs.verify(job.getVerify()));
            case CLEAN_UP -> report.setResult(policyJobs.cleanUp(job.getCleanUp()));
            case RESTORE -> report.setResult(restoreJobs.restore(job.getRestore()));
            case LIST_RANGES -> report.setRanges(RangeListing.list(target, job.getListRanges()));
            case JOB_NOT_SET -> {
                return Optional.empty();
            }
        }
        gateway.report(report);
        return Optional.of(Duration.ofSeconds(job.getRestore().getPollSeconds()))
                .filter(Duration::isPositive);
    }

    private String reportFailure(Throwable failure, String lastProblem) {
        String problem = CopyCalls.describe(failure);
        if (Thread.currentThread().isInterrupted()) {
            return problem;
        }
        if (!problem.equals(lastProblem)) {
            LOG.warn("{}: {} will be tried again: {}", task.getVolumeName(), task.getTask(), problem);
        }
        if (!(failure instanceof StatusRuntimeException)) {
            gateway.tryReport(CopyReport.newBuilder().setProblem(problem));
        }
        return problem;
    }
}
