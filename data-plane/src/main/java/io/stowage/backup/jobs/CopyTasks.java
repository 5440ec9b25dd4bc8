package io.stowage.backup.jobs;

import com.google.common.util.concurrent.Uninterruptibles;
import io.stowage.protocol.Features;
import io.stowage.protocol.v1.CopyTask;
import io.stowage.protocol.v1.VolumeDescription;
import io.stowage.volume.RunningTarget;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a worker for each task of each target, on the control loop. A task is written NAME/TOKEN, where the name says what kind of job it is, and whose. A new token replaces the name's worker, and starts only once that has ended.
 */
public final class CopyTasks {

    private final CopyPorts ports;
    private final CopyLimits limits = new CopyLimits();
    private final Map<TaskKey, Running> running = new HashMap<>();
    private boolean closed;

    private record TaskKey(String volumeId, String name) {}

    /** The task is null once the worker has been told to stop. */
    private record Running(@Nullable CopyTask task, Thread thread) {}

    public CopyTasks(CopyPorts ports) {
        this.ports = ports;
    }

    /** Starts and stops workers to match these targets, which must be all that the node has. */
    public void follow(Collection<RunningTarget> targets) {
        if (!closed) {
            match(targets);
        }
    }

    /** Stops all workers, before their targets close and they take that for a failure. */
    public void close() {
        closed = true;
        match(List.of());
    }

    private void match(Collection<RunningTarget> targets) {
        Set<TaskKey> wanted = new HashSet<>();
        for (RunningTarget target : targets) {
            VolumeDescription volume = target.assignment().getVolume();
            for (String text : target.assignment().getCopyTasksList()) {
                TaskKey key = new TaskKey(volume.getId(), text.substring(0, text.indexOf('/') + 1));
                if (wanted.add(key)) {
                    run(
                            key,
                            target,
                            CopyTask.newBuilder()
                                    .setVolumeName(volume.getName())
                                    .setAttachmentId(target.assignment()
                                            .getRecord()
                                            .getAttachment()
                                            .getId())
                                    .setTask(text)
                                    .setNode(ports.node())
                                    .addAllFeatures(Features.OURS)
                                    .build());
                }
            }
        }
        running.entrySet()
                .removeIf(entry -> !wanted.contains(entry.getKey())
                        && !entry.getValue().thread().isAlive());
        running.replaceAll((key, worker) -> {
            if (wanted.contains(key)) {
                return worker;
            }
            worker.thread().interrupt();
            return new Running(null, worker.thread());
        });
    }

    private void run(TaskKey key, RunningTarget target, CopyTask task) {
        Running earlier = running.get(key);
        if (earlier != null && Objects.equals(task, earlier.task())) {
            return;
        }
        CopyWorker worker = new CopyWorker(ports, task, target, limits);
        // A finished worker must not stay reachable from its successor, or a standby's would pile up.
        AtomicReference<@Nullable Thread> before = new AtomicReference<>(earlier == null ? null : earlier.thread());
        Thread thread = Thread.ofVirtual().name("copy-" + task.getVolumeName()).start(() -> {
            stop(before.getAndSet(null));
            worker.run();
        });
        running.put(key, new Running(task, thread));
    }

    private static void stop(@Nullable Thread thread) {
        if (thread != null) {
            thread.interrupt();
            Uninterruptibles.joinUninterruptibly(thread);
        }
    }
}
