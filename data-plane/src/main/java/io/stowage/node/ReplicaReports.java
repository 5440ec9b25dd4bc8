package io.stowage.node;

import io.stowage.protocol.Features;
import io.stowage.protocol.v1.ReplicaAssignment;
import io.stowage.protocol.v1.ReplicaLabel;
import io.stowage.protocol.v1.ReplicaReport;
import io.stowage.protocol.v1.SnapshotSizes;
import io.stowage.replica.ReplicaHost;
import io.stowage.store.Pool;
import io.stowage.store.StoredReplica;

/** Builds what the gateway is told about a replica. */
final class ReplicaReports {
    private ReplicaReports() {}

    /** The message says why the replica is not served, if it isn't. */
    static ReplicaReport present(Pool pool, StoredReplica replica, SnapshotSizes snapshotSizes) {
        ReplicaReport.Builder report = ReplicaReport.newBuilder()
                .setReplicaId(replica.id().toString())
                .setPoolId(pool.id().toString())
                .setVolumeId(replica.volumeId().toString())
                .setState(ReplicaReport.State.PRESENT)
                .setSnapshotSizes(snapshotSizes);
        ReplicaLabel label = ReplicaHost.labelOf(replica);
        if (label == null) {
            report.setMessage("its label can't be read, so it is kept but not served");
        } else {
            report.setLabel(label);
            Features.refusal("the replica", Features.neededBy(label), "this agent")
                    .ifPresent(report::setMessage);
        }
        return report.build();
    }

    /** Whether the label's record has the replica in sync. */
    static boolean inSync(ReplicaLabel label, StoredReplica replica) {
        String replicaId = replica.id().toString();
        return label.getRecord().getMembersList().stream()
                .anyMatch(member -> member.getInSync() && member.getReplicaId().equals(replicaId));
    }

    /** The message says why the replica could not be created, and is empty if that was not asked for. */
    static ReplicaReport absent(ReplicaAssignment assignment, String message) {
        return ReplicaReport.newBuilder()
                .setReplicaId(assignment.getReplicaId())
                .setPoolId(assignment.getPoolId())
                .setVolumeId(assignment.getVolume().getId())
                .setState(ReplicaReport.State.ABSENT)
                .setMessage(message)
                .build();
    }
}
