package io.stowage.node;

import io.stowage.block.Exports;
import io.stowage.loop.Countdown;
import io.stowage.metrics.MeteredDevice;
import io.stowage.metrics.Readings;
import io.stowage.protocol.v1.TargetAssignment;
import io.stowage.protocol.v1.TargetReport;
import io.stowage.protocol.v1.VolumeDescription;
import io.stowage.volume.Target;
import io.stowage.volume.TargetPorts;
import io.stowage.volume.io.ThrottledDevice;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs a target for each attachment on this node, and exports those that have a LUN. */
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
            exportedByName.put(volume.getName(), target);
            ThrottledDevice throttle = new ThrottledDevice(ports.loop(), target.device());
            MeteredDevice device = new MeteredDevice(ports.loop(), throttle);
            lunsByVolumeId.put(volume.getId(), new Lun(device, throttle));
            applyLimits(assignment);
            exports.add(
                    new Exports.Export(volume.getName(), volumeId, ChapSecrets.USER, secrets.of(attachmentId), device));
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
        target.close(() -> LOG.info("{}: detached", name));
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
        targets.forEach(target -> target.close(countdown.step()));
        countdown.start();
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
        return exportedByName.entrySet().stream()
                .filter(export -> export.getValue().opening())
                .map(Map.Entry::getKey)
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
        String volumeId = target.assignment().getVolume().getId();
        // A replaced target may still be closing, and must not overwrite its successor's report.
        if (target.equals(byVolumeId.get(volumeId))) {
            reports.put(volumeId, target.report());
        }
    }

    @Override
    public void copiedForRebuild(int bytes) {
        rebuildCopiedBytes += bytes;
    }
}
