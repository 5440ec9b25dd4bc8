package io.stowage.operator.backup;

import io.stowage.crds.BackupMarks;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.Names;
import io.stowage.protocol.Features;
import io.stowage.protocol.v1.CopyJob;
import io.stowage.protocol.v1.CopyPlace;
import io.stowage.protocol.v1.CopyReply;
import io.stowage.protocol.v1.CopyReport;
import io.stowage.protocol.v1.CopyTask;
import io.stowage.resources.ResourceStore;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;

/** Checks that an agent has the task that it calls about, and passes the call on. It reads only live resources, and has no state. */
final class BackupJobs {
    private final ResourceStore store;
    private final PolicyTasks policies;
    private final RestoreTasks restores;
    private final RangeTasks ranges;

    BackupJobs(ResourceStore store, InstantSource clock) {
        this.store = store;
        policies = new PolicyTasks(store, clock);
        restores = new RestoreTasks(store, clock);
        ranges = new RangeTasks(store);
    }

    CopyJob fetch(CopyTask task) {
        BlockVolume volume = volumeOf(task);
        CopyJob job;
        if (task.getTask().startsWith(RestorePlanner.TASK_PREFIX)) {
            job = restores.fetch(volume);
        } else if (task.getTask().startsWith(RangePlanner.LANE)) {
            job = ranges.fetch(task, volume);
        } else {
            job = policies.fetch(task, volume);
        }
        Optional<String> refusal =
                Features.refusal("the job", neededBy(job), "the agent on " + task.getNode(), task.getFeaturesList());
        if (refusal.isPresent()) {
            report(CopyReport.newBuilder()
                    .setTask(task)
                    .setProblem(refusal.get())
                    .build());
            throw new StaleTask(refusal.get());
        }
        return job;
    }

    /** An agent of 0.1.0 would ignore a key, and send the data in the clear. */
    private static List<String> neededBy(CopyJob job) {
        CopyPlace place =
                job.hasBackup() ? job.getBackup().getPlace() : job.getRestore().getPlace();
        boolean needed = job.hasVerify()
                || job.hasCleanUp()
                || job.hasListRanges()
                || !(place.getKeySecretName()
                                + place.getKeyFile()
                                + job.getBackup().getFilesystem())
                        .isEmpty()
                || place.getBytesPerSecondMax() > 0;
        return needed ? List.of(Features.BACKUP_FORMAT_2) : List.of();
    }

    CopyReply report(CopyReport report) {
        BlockVolume volume = volumeOf(report.getTask());
        if (report.getTask().getTask().startsWith(RestorePlanner.TASK_PREFIX)) {
            return restores.record(report, volume);
        }
        if (report.getTask().getTask().startsWith(RangePlanner.LANE)) {
            ranges.record(report);
        } else {
            policies.record(report, volume);
        }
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
}
