package io.stowage.operator.gateway;

import io.stowage.crds.Attachment;
import io.stowage.crds.BackupMarks;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.Member;
import io.stowage.crds.Origin;
import io.stowage.crds.ReplicaStatus;
import io.stowage.crds.ReplicaStatus.Fate;
import io.stowage.crds.ReplicaStatus.Presence;
import io.stowage.crds.ScrubStatus;
import io.stowage.crds.Sharer;
import io.stowage.crds.TargetStatus;
import io.stowage.crds.Tombstone;
import io.stowage.crds.VolumeRecord;
import io.stowage.operator.wire.FeatureChecks;
import io.stowage.operator.wire.Records;
import io.stowage.operator.wire.ReplicaLabels;
import io.stowage.operator.wire.SharerRecords;
import io.stowage.protocol.v1.ForwarderAssignment;
import io.stowage.protocol.v1.Peer;
import io.stowage.protocol.v1.ReplicaAssignment;
import io.stowage.protocol.v1.ReplicaAssignment.Intent;
import io.stowage.protocol.v1.ReplicaAssignment.Standing;
import io.stowage.protocol.v1.Setback;
import io.stowage.protocol.v1.TargetAssignment;
import io.stowage.protocol.v1.VolumeDescription;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** What one node must do for one volume. */
record NodeAssignment(
        List<ReplicaAssignment> replicas, Optional<TargetAssignment> target, Optional<ForwarderAssignment> forwarder) {
    static final NodeAssignment NONE = new NodeAssignment(List.of(), Optional.empty(), Optional.empty());

    static NodeAssignment of(BlockVolume volume, AgentSession session, ResourceCache cache) {
        BlockVolumeStatus status = volume.status();
        VolumeRecord record = status.record();
        if (record == null || FeatureChecks.whyNotHere(status, "this gateway").isPresent()) {
            return NONE;
        }
        VolumeDescription description = SharedMessages.share(ReplicaLabels.describe(volume));
        // An agent of 0.1.0 cannot refuse a volume whose features it lacks, so it must not be assigned one. Any agent
        // can free a replica.
        boolean hasFeatures = session.whyNot(record).isEmpty();
        List<ReplicaAssignment> replicas = new ArrayList<>();
        for (Member member : record.members()) {
            if (hasFeatures && member.node().equals(session.node)) {
                replicas.add(member(volume, record, member, description));
            }
        }
        for (Tombstone tombstone : status.tombstones()) {
            if (tombstone.node().equals(session.node)) {
                replicas.add(replica(
                        tombstone.replicaId(),
                        tombstone.poolId(),
                        description,
                        mayDelete(volume, record, tombstone, session) ? Intent.DELETE : Intent.KEEP));
            }
        }
        String targetNode = status.attachment().map(Attachment::node).orElse("");
        replicas.replaceAll(
                replica -> replica.toBuilder().setTargetNode(targetNode).build());
        boolean hostsTarget = hasFeatures && targetNode.equals(session.node);
        return new NodeAssignment(
                replicas,
                hostsTarget ? Optional.of(target(volume, record, description, cache)) : Optional.empty(),
                record.sharers().stream()
                        .filter(sharer -> hasFeatures && sharer.node().equals(session.node))
                        .findFirst()
                        .map(sharer -> forwarder(volume, record, sharer, cache)));
    }

    private static ForwarderAssignment forwarder(
            BlockVolume volume, VolumeRecord record, Sharer sharer, ResourceCache cache) {
        ForwarderAssignment.Builder forwarder = ForwarderAssignment.newBuilder()
                .setVolumeId(record.volumeId())
                .setVolumeName(volume.name())
                .setSizeBytes(record.sizeBytes())
                .setSharer(SharerRecords.toWire(sharer))
                .setSecondary(record.sharers().stream()
                        .takeWhile(other -> !other.equals(sharer))
                        .anyMatch(earlier -> !earlier.readOnly()));
        Attachment attachment = record.attachment();
        if (attachment != null && attachment.exported()) {
            // A node without pools has its address only in the target's status.
            TargetStatus target = volume.status().target();
            forwarder
                    .setTargetAttachmentId(attachment.id())
                    .setTargetNode(attachment.node())
                    .setTargetAddress(
                            target != null && !target.address().isEmpty()
                                    ? target.address()
                                    : cache.address(attachment.node()));
        }
        return forwarder.build();
    }

    private static ReplicaAssignment member(
            BlockVolume volume, VolumeRecord record, Member member, VolumeDescription description) {
        ReplicaAssignment.Builder replica =
                replica(member.replicaId(), member.poolId(), description, Intent.KEEP).toBuilder()
                        .setStanding(standing(volume, record, member));
        Origin origin = volume.status().origin();
        if (volume.status().replicaOf(member).presence() != Presence.CREATING
                || !record.halted().isEmpty()) {
            return replica.build();
        }
        replica.setVolume(ReplicaLabels.forMember(description, member, record));
        if (record.initialized()) {
            replica.setIntent(Intent.CREATE).setVolume(ReplicaLabels.forJoiner(replica.getVolume()));
        } else if (volume.getSpec().source() == null) {
            replica.setIntent(Intent.CREATE);
        } else if (origin != null && origin.sources().containsKey(member.replicaId())) {
            // A clone's first replica counts as in sync once it exists, so it must never be created empty.
            replica.setIntent(Intent.CREATE)
                    .getSourceBuilder()
                    .setReplicaId(origin.sources().get(member.replicaId()))
                    .setSerial(origin.serial());
        }
        return replica.build();
    }

    /**
     * Whether the agent should wait for this replica to catch up before it reports ready. Without a source in reach the
     * replica cannot, and holding up other nodes' restarts would protect nothing.
     */
    private static Standing standing(BlockVolume volume, VolumeRecord record, Member member) {
        if (!record.initialized()
                || (!member.mirrors() && record.parity() == null)
                || !record.halted().isEmpty()
                || volume.isMarkedForDeletion()
                || volume.status().replicaOf(member).fate() != Fate.STAY) {
            return Standing.NOT_AWAITED;
        }
        if (member.inSync()) {
            return Standing.IN_SYNC;
        }
        return volume.status().inSyncReplicas() > 0 && volume.status().phase() != BlockVolumeStatus.Phase.FAULTED
                ? Standing.BEHIND
                : Standing.NOT_AWAITED;
    }

    /**
     * After etcd was restored, the planner may give up a replica that has since become the only good one. So a
     * tombstone takes effect only once the replica's own label is known to be no newer than the record.
     */
    private static boolean mayDelete(
            BlockVolume volume, VolumeRecord record, Tombstone tombstone, AgentSession session) {
        if (volume.isMarkedForDeletion() && record.members().isEmpty()) {
            return true;
        }
        return record.halted().isEmpty()
                && session.reported(record.volumeId(), tombstone.replicaId(), tombstone.poolId())
                        .filter(reported ->
                                !ReplicaLabels.aheadOf(reported.report().getLabel(), record))
                        .isPresent();
    }

    private static ReplicaAssignment replica(String replicaId, String poolId, VolumeDescription volume, Intent intent) {
        return ReplicaAssignment.newBuilder()
                .setReplicaId(replicaId)
                .setPoolId(poolId)
                .setVolume(volume)
                .setIntent(intent)
                .build();
    }

    private static TargetAssignment target(
            BlockVolume volume, VolumeRecord record, VolumeDescription description, ResourceCache cache) {
        BlockVolumeStatus status = volume.status();
        ScrubStatus scrub = status.scrub();
        TargetAssignment.Builder target = TargetAssignment.newBuilder()
                .setVolume(description)
                .setRecord(SharedMessages.share(Records.toWire(record)))
                .setIopsMax(volume.getSpec().iopsLimit())
                .setBytesPerSecondMax(volume.getSpec().bytesPerSecondLimit())
                .setRebuildBytesPerSecondMax(volume.getSpec().rebuildBytesPerSecondLimit())
                .addAllCopyTasks(BackupMarks.tasks(volume))
                .setScrubRequest(scrub == null ? "" : scrub.running());
        if (record.parity() != null) {
            target.setHotBudgetBytes(
                            status.parity() == null
                                    ? volume.getSpec().hotBudgetBytes(status.sizeBytes())
                                    : status.parity().hotBudgetBytes())
                    .setFoldAfterMillis(
                            volume.getSpec().foldDelay().map(Duration::toMillis).orElse(0L));
        }
        for (Member member : record.members()) {
            ReplicaStatus replica = status.replicaOf(member);
            target.addPeersBuilder()
                    .setReplicaId(member.replicaId())
                    .setAddress(cache.address(member.node()))
                    .setMayRebuild(replica.mayRebuild())
                    .setGeneration(replica.generation())
                    .setSetback(
                            switch (replica.setback()) {
                                case null -> Setback.NONE;
                                case UNREACHABLE -> Setback.UNREACHABLE;
                                case FAILING -> Setback.FAILING;
                                case RETRYING -> Setback.RETRYING;
                            })
                    .setFate(
                            switch (replica.fate()) {
                                case STAY -> Peer.Fate.STAY;
                                case RETIRE -> Peer.Fate.RETIRE;
                                case GONE -> Peer.Fate.GONE;
                            });
        }
        return target.build();
    }
}
