package io.stowage.node;

import io.stowage.loop.Countdown;
import io.stowage.metrics.MeteredDevice;
import io.stowage.metrics.Readings;
import io.stowage.protocol.v1.TargetAssignment;
import io.stowage.protocol.v1.TargetReport;
import io.stowage.protocol.v1.VolumeDescription;
import io.stowage.scsi.Exports;
import io.stowage.sharing.SharedTarget;
import io.stowage.volume.Target;
import io.stowage.volume.TargetPorts;
import io.stowage.volume.io.ThrottledDevice;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs a target for each attachment on this node, and exports those that have a LUN of their own. */
final class TargetKeeper implements Target.Observer {
    private static final Logger LOG = LoggerFactory.getLogger(TargetKeeper.class);

    /** An initiator's requests pass the meter, then the throttle, and then reach the target. */
    private record Lun(MeteredDevice meter, ThrottledDevice throttle) {}

    private final TargetPorts ports;
    private final Exports exports;
    private final ChapSecrets secrets;
    private final ReportTable<TargetReport> reports;
    private final Map<String, Target> byVolumeId = new LinkedHashMap<>();
    private final Map<String, Target> exportedByName = new LinkedHashMap<>();
    private final Map<String, Lun> lunsByVolumeId = new LinkedHashMap<>();
    private final Map<String, SharedTarget> sharedByVolumeId = new LinkedHashMap<>();
    private long rebuildCopiedBytes;

    TargetKeeper(TargetPorts ports, Exports exports, ChapSecrets secrets, ReportTable<TargetReport> reports) {
        this.ports = ports;
        this.exports = exports;
        this.secrets = secrets;
        this.reports = reports;
    }

    /** Updates the running target, or replaces it if the attachment is a new one. */
    void assign(TargetAssignment assignment) {
        VolumeDescription volume = assignment.getVolume();
        String attachmentId = assignment.getRecord().getAttachment().getId();
        Target running = byVolumeId.get(volume.getId());
        if (running != null && running.attachmentId().equals(attachmentId)) {
            running.update(assignment);
            changed(running);
            applyLimits(assignment);
            return;
        }
        unassign(volume.getId());
        UUID volumeId = Ids.parse(volume.getId());
        if (volumeId == null) {
            LOG.error("{}: not attached, since its id is not a UUID", volume.getName());
            return;
        }
        Target target = new Target(ports, assignment, this);
        byVolumeId.put(volume.getId(), target);
        if (assignment.getRecord().getAttachment().getExported()) {

            ThrottledDevice throttle = new ThrottledDevice(ports.loop(), target.device());
            MeteredDevice device = new MeteredDevice(ports.loop(), throttle);
            lunsByVolumeId.put(volume.getId(), new Lun(device, throttle));
            applyLimits(assignment);
            if (assignment.getRecord().getSharersCount() > 0) {
                sharedByVolumeId.put(
                        volume.getId(), new SharedTarget(ports.loop(), target, volumeId, device, () -> report(target)));
            } else {
                exportedByName.put(volume.getName(), target);
                exports.add(new Exports.Export(
                        volume.getName(), volumeId, ChapSecrets.USER, secrets.of(attachmentId), device));
            }
        }
        target.start();
        changed(target);
    }

    private void applyLimits(TargetAssignment assignment) {
        Lun lun = lunsByVolumeId.get(assignment.getVolume().getId());
        if (lun != null) {
            lun.throttle().limit(assignment.getIopsMax(), assignment.getBytesPerSecondMax());
        }
    }

    void unassign(String volumeId) {
        Lun lun = lunsByVolumeId.remove(volumeId);
        Target target = byVolumeId.remove(volumeId);
        if (target == null) {
            return;
        }
        String name = target.assignment().getVolume().getName();
        if (exportedByName.remove(name, target)) {
            exports.remove(name);
        }
        reports.remove(volumeId);
        close(target, () -> LOG.info("{}: its target has closed", name));
        if (lun != null) {
            // Lifts the limits, so that throttled requests reach the closed target and fail at once.
            lun.throttle().limit(0, 0);
        }
    }

    /** The exports stay, so that no initiator is told that its volume is gone. */
    void closeAll(Runnable closed) {
        List<Target> targets = List.copyOf(byVolumeId.values());
        byVolumeId.clear();
        Countdown countdown = new Countdown(closed);
        targets.forEach(target -> close(target, countdown.step()));
        countdown.start();
    }

    private void close(Target target, Runnable closed) {
        SharedTarget shared =
                sharedByVolumeId.remove(target.assignment().getVolume().getId());
        target.close(() -> {
            if (shared != null) {
                shared.close();
            }
            closed.run();
        });
    }

    @Nullable
    SharedTarget shared(String volumeId) {
        return sharedByVolumeId.get(volumeId);
    }

    List<Target> all() {
        return List.copyOf(byVolumeId.values());
    }

    List<String> exportedNames() {
        return List.copyOf(exportedByName.keySet());
    }

    @Nullable
    Target exported(String volumeName) {
        return exportedByName.get(volumeName);
    }

    List<String> openingNames() {
        return byVolumeId.values().stream()
                .filter(target -> target.opening()
                        && target.assignment().getRecord().getAttachment().getExported())
                .map(target -> target.assignment().getVolume().getName())
                .toList();
    }

    void measure(Readings readings) {
        byVolumeId.forEach((volumeId, target) -> {
            target.report(readings);
            Lun lun = lunsByVolumeId.get(volumeId);
            if (lun != null) {
                lun.meter().report(readings, target.assignment().getVolume().getName());
            }
        });
    }

    long rebuildCopiedBytes() {
        return rebuildCopiedBytes;
    }

    @Override
    public void changed(Target target) {
        SharedTarget shared =
                sharedByVolumeId.get(target.assignment().getVolume().getId());
        if (shared == null) {
            report(target);
        } else {
            shared.scheduleFollow();
        }
    }

    private void report(Target target) {
        String volumeId = target.assignment().getVolume().getId();
        // A replaced target may still be closing, and must not overwrite its successor's report.
        if (target.equals(byVolumeId.get(volumeId))) {
            TargetReport.Builder report = target.report().toBuilder();
            Optional.ofNullable(sharedByVolumeId.get(volumeId)).ifPresent(shared -> shared.report(report));
            reports.put(volumeId, report.build());
        }
    }

    @Override
    public void copiedForRebuild(int bytes) {
        rebuildCopiedBytes += bytes;
    }
}
