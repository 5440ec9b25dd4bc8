package io.stowage.operator.gateway;

import io.stowage.crds.Attachment;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.Member;
import io.stowage.crds.ReplicaStatus;
import io.stowage.crds.ReplicaStatus.Presence;
import io.stowage.crds.Sharer;
import io.stowage.crds.Snapshot;
import io.stowage.crds.SnapshotOutcome;
import io.stowage.crds.VolumeRecord;
import io.stowage.operator.wire.FeatureChecks;
import io.stowage.operator.wire.Records;
import io.stowage.operator.wire.SharerRecords;
import io.stowage.protocol.Generations;
import io.stowage.protocol.v1.CommitReply;
import io.stowage.protocol.v1.CommitRequest;
import io.stowage.resources.Resources;
import io.stowage.resources.Retry;
import io.stowage.resources.StoreException;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Performs a target's commit: the compare-and-set of its volume's record. It reads and writes the live resource, past
 * every cache and queue.
 */
public final class Commits {
    /** Writes to other parts of the resource cause conflicts, but never many in a row. */
    private static final int ATTEMPTS_MAX = 20;

    private Commits() {}

    /**
     * Throws {@link StoreException} if the outcome is unknown, or this gateway lacks a feature that the record needs.
     */
    public static CommitReply commit(Resources<BlockVolume> volumes, CommitRequest request, InstantSource clock) {
        return Retry.onOutdated(ATTEMPTS_MAX, () -> commitOnce(volumes, request, clock));
    }

    private static CommitReply commitOnce(Resources<BlockVolume> volumes, CommitRequest request, InstantSource clock) {
        BlockVolume live = volumes.get(request.getVolumeName()).orElse(null);
        VolumeRecord record = live == null ? null : live.status().record();
        if (live == null || record == null || !record.volumeId().equals(request.getVolumeId())) {
            return CommitReply.getDefaultInstance();
        }
        Optional<String> refusal = FeatureChecks.whyNotHere(live.status(), "this gateway");
        if (refusal.isPresent()) {
            // An answer would carry the record without the fields that this gateway does not know.
            throw new StoreException(StoreException.Reason.INVALID, refusal.get());
        }
        VolumeRecord next = apply(live.status(), record, request, clock).orElse(null);
        if (next == null) {
            return reply(false, record, live.status());
        }
        List<ReplicaStatus> replicas = live.status().replicas().stream()
                .map(replica -> withGeneration(replica, record, request))
                .toList();
        BlockVolumeStatus status = live.status().withRecord(next).withReplicas(replicas);
        volumes.updateStatus(live.withStatus(status));
        return reply(true, next, status);
    }

    /**
     * Raises the replica's generation to the reported one. A replica that rejoins must stop counting as gone back in
     * time, even if an agent of 0.1.0 gave it no new generation.
     */
    private static ReplicaStatus withGeneration(ReplicaStatus replica, VolumeRecord before, CommitRequest request) {
        boolean joins = request.getInSyncReplicaIdsList().contains(replica.id())
                && before.member(replica.id())
                        .filter(member -> !member.inSync())
                        .isPresent();
        return replica.withGenerationAtLeast(request.getMemberGenerationsOrDefault(replica.id(), 0))
                .withGenerationAtLeast(joins && replica.wentBack() ? replica.wentBackFrom() + 1 : 0);
    }

    private static CommitReply reply(boolean applied, VolumeRecord record, BlockVolumeStatus status) {
        CommitReply.Builder reply = CommitReply.newBuilder().setApplied(applied).setRecord(Records.toWire(record));
        for (ReplicaStatus replica : status.replicas()) {
            if (replica.generation() != 0) {
                reply.putMemberGenerations(replica.id(), replica.generation());
            }
        }
        return reply.build();
    }

    /**
     * Whether a replica has seen a later generation than the target has issued. The target's node was then restored
     * from a snapshot, memory included, and the target must not commit.
     */
    private static boolean targetWentBack(BlockVolumeStatus status, VolumeRecord record, CommitRequest request) {
        return status.replicas().stream()
                .anyMatch(replica -> Generations.issuedAfter(
                        replica.generation(), request.getIssuedGeneration(), record.targetCommits()));
    }

    private static Optional<VolumeRecord> apply(
            BlockVolumeStatus status, VolumeRecord record, CommitRequest request, InstantSource clock) {
        Attachment attachment = record.attachment();
        Set<String> inSync = Set.copyOf(request.getInSyncReplicaIdsList());
        if (attachment == null
                || record.epoch() != request.getExpectedEpoch()
                || !attachment.id().equals(request.getAttachmentId())
                || !attachment.node().equals(request.getNode())
                || !record.halted().isEmpty()
                || targetWentBack(status, record, request)
                || !snapshotsFit(record, request)
                || !record.heldByThose(member -> inSync.contains(member.replicaId()))
                || !inSync.stream()
                        .allMatch(id -> record.member(id)
                                .filter(member -> member.inSync()
                                        || status.replicaOf(member).presence() == Presence.PRESENT)
                                .isPresent())) {
            return Optional.empty();
        }
        List<Member> members = record.members().stream()
                .map(member -> inSync.contains(member.replicaId())
                        ? member.withSync(true, false)
                        : member.withSync(false, member.blank()))
                .toList();
        return Optional.of(record.withEpoch(record.epoch() + 1)
                .withTargetCommits(record.targetCommits() + 1)
                .withAttachment(attachment.withService(request.getServedBootId(), request.getAttachmentFailed()))
                .withIncarnation(request.getIncarnation())
                .withMembers(members)
                .withHalted(request.getHalted())
                .withSnapshots(snapshots(record, request, clock))
                .withSharers(record.sharers().stream()
                        .map(sharer -> updated(sharer, request))
                        .toList())
                .withReservations(
                        request.hasReservations()
                                ? SharerRecords.fromWire(request.getReservations())
                                : record.reservations())
                .withRevert(request.getReverted() ? null : record.revert()));
    }

    private static Sharer updated(Sharer sharer, CommitRequest request) {
        return request.getSharersList().stream()
                .filter(update -> update.getId().equals(sharer.id()))
                .findFirst()
                .map(update -> SharerRecords.updated(sharer, update))
                .orElse(sharer);
    }

    /** A snapshot is taken once, and leaves the record only after its deletion. */
    private static boolean snapshotsFit(VolumeRecord record, CommitRequest request) {
        var taken = request.getTakenSnapshot();
        return (!request.hasTakenSnapshot()
                        || (taken.getSerial() != 0
                                && record.snapshot(taken.getId())
                                        .filter(snapshot -> !snapshot.taken())
                                        .isPresent()))
                && request.getRemovedSnapshotIdsList().stream()
                        .allMatch(id ->
                                record.snapshot(id).map(Snapshot::deleting).orElse(true));
    }

    private static List<Snapshot> snapshots(VolumeRecord record, CommitRequest request, InstantSource clock) {
        var taken = request.getTakenSnapshot();
        Set<String> removed = Set.copyOf(request.getRemovedSnapshotIdsList());
        return record.snapshots().stream()
                .filter(snapshot -> !removed.contains(snapshot.id()))
                .map(snapshot -> snapshot.id().equals(taken.getId())
                        ? new Snapshot(
                                snapshot.id(),
                                snapshot.name(),
                                taken.getSerial(),
                                taken.getSizeBytes(),
                                clock.millis(),
                                snapshot.deleting(),
                                null,
                                outcome(request))
                        : snapshot)
                .toList();
    }

    private static @Nullable SnapshotOutcome outcome(CommitRequest request) {
        var outcome = request.getSnapshotOutcome();
        return request.hasSnapshotOutcome()
                ? new SnapshotOutcome(outcome.getRound(), outcome.getFrozen(), outcome.getProblem())
                : null;
    }
}
