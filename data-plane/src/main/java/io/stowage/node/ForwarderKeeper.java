package io.stowage.node;

import io.stowage.protocol.v1.ForwarderAssignment;
import io.stowage.scsi.Exports;
import io.stowage.sharing.Forwarder;
import io.stowage.volume.TargetPorts;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs a forwarder for each shared volume that is attached to this node, and exports it. */
final class ForwarderKeeper {
    private static final Logger LOG = LoggerFactory.getLogger(ForwarderKeeper.class);

    private final TargetPorts ports;
    private final Exports exports;
    private final ChapSecrets secrets;
    private final Map<String, Forwarder> byVolumeId = new LinkedHashMap<>();

    ForwarderKeeper(TargetPorts ports, Exports exports, ChapSecrets secrets) {
        this.ports = ports;
        this.exports = exports;
        this.secrets = secrets;
    }

    /** Updates the running forwarder, or replaces it if the sharer is a new one. */
    void assign(ForwarderAssignment assignment) {
        String sharerId = assignment.getSharer().getId();
        Forwarder running = byVolumeId.get(assignment.getVolumeId());
        if (running != null && running.assignment().getSharer().getId().equals(sharerId)) {
            running.update(assignment);
            return;
        }
        unassign(assignment.getVolumeId());
        UUID volumeId = Ids.parse(assignment.getVolumeId());
        if (volumeId == null) {
            LOG.error("{}: not attached, since its id is not a UUID", assignment.getVolumeName());
            return;
        }
        Forwarder forwarder = new Forwarder(ports, volumeId, assignment);
        byVolumeId.put(assignment.getVolumeId(), forwarder);
        exports.add(new Exports.SharedExport(
                assignment.getVolumeName(),
                ChapSecrets.USER,
                secrets.of(sharerId),
                forwarder,
                ports.memory().forwarding()));
        forwarder.start();
    }

    void unassign(String volumeId) {
        Forwarder forwarder = byVolumeId.remove(volumeId);
        if (forwarder != null) {
            exports.remove(forwarder.assignment().getVolumeName());
            forwarder.fail("the volume is detached");
            LOG.info("{}: detached", forwarder.assignment().getVolumeName());
        }
    }

    /** The exports stay, so that no initiator is told that its volume is gone. */
    void closeAll() {
        byVolumeId.values().forEach(forwarder -> forwarder.fail("the agent is stopping"));
        byVolumeId.clear();
    }

    Collection<Forwarder> all() {
        return byVolumeId.values();
    }
}
