package io.stowage.node;

import io.stowage.protocol.v1.ForwarderAssignment;
import io.stowage.protocol.v1.Lun;
import io.stowage.protocol.v1.TargetReport;
import io.stowage.sharing.Forwarder;
import io.stowage.volume.Target;

/**
 * What a node knows of one of its LUNs, whether a target or a forwarder is behind it.
 *
 * @param lun without the portal and the credentials
 * @param state only its state and message count
 */
public record ServedLun(Lun lun, TargetReport state) {
    static ServedLun of(Target target) {
        return new ServedLun(
                Lun.newBuilder()
                        .setVolumeId(target.assignment().getVolume().getId())
                        .setAttachmentId(target.attachmentId())
                        .setSizeBytes(target.device().sizeBytes())
                        .build(),
                target.report());
    }

    static ServedLun of(Forwarder forwarder) {
        ForwarderAssignment assignment = forwarder.assignment();
        return new ServedLun(
                Lun.newBuilder()
                        .setVolumeId(assignment.getVolumeId())
                        .setAttachmentId(assignment.getSharer().getId())
                        .setSizeBytes(forwarder.sizeBytes())
                        .setSecondary(assignment.getSecondary())
                        .setReadOnly(assignment.getSharer().getReadOnly())
                        .build(),
                forwarder.report());
    }
}
