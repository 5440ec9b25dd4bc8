package io.stowage.operator.planner;

import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockSnapshotStatus;
import io.stowage.crds.BlockSnapshotStatus.Phase;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.Encryption;
import io.stowage.crds.Member;
import io.stowage.crds.Names;
import io.stowage.crds.Revert;
import io.stowage.crds.Snapshot;
import io.stowage.crds.TargetStatus;
import io.stowage.crds.VolumeRecord;
import io.stowage.operator.planner.view.ClusterView;
import io.stowage.operator.planner.view.GroupView;
import io.stowage.operator.planner.view.Topic;
import io.stowage.resources.Event;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The next step for a snapshot. Pure. It first binds the resource to a volume and a UUID. {@link SnapshotRules} then
 * adds the snapshot to that volume's record, and this class reports what the record says.
 */
final class SnapshotPlanner {
    private final BlockSnapshot snapshot;
    private final ClusterView cluster;
    private final Instant now;
    private final boolean overdue;
    private String snapshotId;
    private String volumeId;
    private long sizeBytes;
    private String takenAt;
    private boolean formatted;
    private boolean encrypted;
    private @Nullable Long ownBytes;

    private SnapshotPlanner(BlockSnapshot snapshot, ClusterView cluster, Instant now, boolean overdue) {
        this.snapshot = snapshot;
        this.cluster = cluster;
        this.now = now;
        this.overdue = overdue;
        BlockSnapshotStatus status = snapshot.status();
        snapshotId = status.snapshotId();
        volumeId = status.volumeId();
        sizeBytes = status.sizeBytes();
        takenAt = status.takenAt();
        formatted = status.formatted();
        encrypted = status.encrypted();
        ownBytes = status.ownBytes();
    }

    /** {@code overdue} says that its group has waited long enough for a member that does not exist. */
    static Step<BlockSnapshotStatus> decide(
            BlockSnapshot snapshot, ClusterView cluster, Instant now, boolean overdue, Supplier<UUID> ids) {
        boolean deleting = snapshot.isMarkedForDeletion();
        if (!snapshot.hasFinalizer(Names.FINALIZER)) {
            return deleting ? new Step.None<>() : new Step.AddFinalizer<>();
        }
        SnapshotPlanner planner = new SnapshotPlanner(snapshot, cluster, now, overdue);
        if (deleting) {
            return cluster.total(Topic.Type.RECORDED.of(planner.snapshotId)) == 0 && !planner.groupIsUndecided()
                    ? new Step.RemoveFinalizer<>()
                    : planner.describeDeletion();
        }
        if (snapshot.temporary() && !planner.cloneWaits()) {
            return new Step.Delete<>();
        }
        if (planner.hasTerms() && snapshot.failed() && planner.takenAt.isEmpty() && !planner.groupWasTaken()) {
            return new Step.None<>();
        }
        if (!planner.snapshotId.isEmpty()) {
            return planner.follow();
        }
        return snapshot.failed() ? new Step.None<>() : planner.bind(ids);
    }

    private boolean hasTerms() {
        return snapshot.getSpec().group() != null || snapshot.getSpec().freeze();
    }

    /** The member that decides has the last word, even over one that an outdated view has failed. */
    private boolean groupWasTaken() {
        return GroupView.of(snapshot, cluster)
                .flatMap(GroupView::decider)
                .filter(decider -> !decider.status().takenAt().isEmpty())
                .isPresent();
    }

    /** A deleted member stays until the others have seen what became of it. */
    private boolean groupIsUndecided() {
        return GroupView.of(snapshot, cluster)
                .filter(group -> group.own().anyMatch(BlockSnapshot::undecided))
                .isPresent();
    }

    private boolean cloneWaits() {
        return cluster.volumes()
                .named(Names.annotation(snapshot, Names.FOR_CLONE_ANNOTATION))
                .filter(clone ->
                        CloneRules.temporaryName(clone).equals(snapshot.name()) && !clone.isMarkedForDeletion())
                .filter(clone -> clone.status().members().stream().noneMatch(Member::inSync))
                .isPresent();
    }

    private Step<BlockSnapshotStatus> bind(Supplier<UUID> ids) {
        Optional<String> refusal =
                GroupView.of(snapshot, cluster).flatMap(group -> SnapshotVerdict.whyNotMember(snapshot, group));
        if (refusal.isPresent()) {
            return report(Phase.FAILED, refusal.get());
        }
        if (SnapshotVerdict.of(snapshot, null, cluster, overdue) instanceof SnapshotVerdict.Failed(String reason)) {
            return report(Phase.FAILED, reason);
        }
        String title = "volume " + snapshot.getSpec().volume();
        BlockVolume volume =
                cluster.volumes().named(snapshot.getSpec().volume()).orElse(null);
        if (volume == null) {
            return report(Phase.PENDING, title + " does not exist");
        }
        VolumeRecord record = volume.status().record();
        boolean deleted = volume.isMarkedForDeletion() || volume.holder();
        if ((record == null || !record.initialized() || !record.halted().isEmpty()) && !volume.isMarkedForDeletion()) {
            return report(Phase.PENDING, title + " is not ready");
        }
        String recoveredId = Names.annotation(snapshot, Names.RECOVERED_ANNOTATION);
        Optional<Snapshot> orphan = orphan(volume, recoveredId);
        if (hasTerms()
                && orphan.filter(entry -> entry.taken() && entry.outcome() == null)
                        .isPresent()) {
            // It stays unbound, so that deleting it frees nothing.
            return report(
                    Phase.FAILED,
                    title
                            + " has a snapshot of this name, but no record of its group or freeze: run `stowage recover`");
        }
        if (orphan.isEmpty()) {
            if (!recoveredId.isEmpty()) {
                return report(Phase.FAILED, title + " does not have the snapshot " + recoveredId);
            }
            if (deleted) {
                return report(Phase.FAILED, title + " is deleted");
            }
            if (volume.status().snapshots().stream()
                            .filter(other -> !other.deleting())
                            .count()
                    >= VolumeRecord.SNAPSHOTS_MAX) {
                return report(
                        Phase.FAILED,
                        title + " has " + VolumeRecord.SNAPSHOTS_MAX
                                + " snapshots, which is the most that it can have");
            }
            // A clone's snapshot goes again in a moment, so the limit does not stand in its way.
            if (!snapshot.temporary() && SnapshotSpaceLimit.reached(volume)) {
                return SnapshotSpaceLimit.mayFall(volume, cluster.snapshots())
                        ? report(Phase.PENDING, "it waits until the space of deleted snapshots has been counted")
                        : report(Phase.FAILED, SnapshotSpaceLimit.refusal(volume));
            }
        }
        snapshotId = orphan.map(Snapshot::id).orElseGet(() -> ids.get().toString());
        volumeId = volume.volumeId();
        formatted = volume.getSpec().formatted();
        encrypted = Encryption.of(volume);
        return follow();
    }

    /**
     * Finds a recorded snapshot that has no resource. A resource that is applied again after the loss of etcd must get
     * that snapshot, and not a new one.
     */
    private Optional<Snapshot> orphan(BlockVolume volume, String recoveredId) {
        Set<String> bound = cluster.snapshots().boundTo(volume.volumeId()).keySet();
        return volume.status().snapshots().stream()
                .filter(entry -> !entry.deleting() && !bound.contains(entry.id()))
                .filter(entry -> recoveredId.isEmpty()
                        ? entry.name().equals(snapshot.name())
                        : entry.id().equals(recoveredId))
                .findFirst();
    }

    private Step<BlockSnapshotStatus> follow() {
        BlockVolume volume = cluster.volumes().withId(volumeId).orElse(null);
        Snapshot entry = volume == null
                ? null
                : entryIn(volume).filter(found -> !found.deleting()).orElse(null);
        // An operator of version 0.1.0 drops the field.
        encrypted |= volume != null && Encryption.of(volume);
        SnapshotVerdict verdict = takenAt.isEmpty()
                ? SnapshotVerdict.of(snapshot, entry, cluster, overdue)
                : new SnapshotVerdict.Accepted();
        if (verdict instanceof SnapshotVerdict.Failed(String reason)) {
            return report(Phase.FAILED, reason);
        }
        if (volume != null && entry != null && entry.taken() && verdict instanceof SnapshotVerdict.Accepted) {
            String time = Instant.ofEpochMilli(entry.takenUnixMillis()).toString();
            if (takenAt.isEmpty() || takenAt.equals(time)) {
                takenAt = time;
                sizeBytes = entry.sizeBytes();
                ownBytes = volume.status()
                        .snapshotSizes()
                        .flatMap(space -> space.ownBytes(entry.serial()))
                        .orElse(null);
                return volume.usable()
                        ? report(Phase.READY, "")
                        : report(
                                Phase.UNAVAILABLE,
                                "volume " + volume.name() + ", which holds it, is "
                                        + volume.status().phase());
            }
        }
        if (!takenAt.isEmpty()) {
            return volume == null
                    ? report(Phase.UNAVAILABLE, "its volume has no resource: run `stowage recover`")
                    : report(Phase.FAILED, "volume " + volume.name() + " no longer has it");
        }
        if (volume == null
                || volume.status().members().isEmpty()
                || (entry == null && volume.status().afterlife() == BlockVolumeStatus.Afterlife.EMPTIED)) {
            return report(Phase.FAILED, "its volume was deleted before it was taken");
        }
        Optional<String> missingFeature =
                hasTerms() && entry == null ? SnapshotVerdict.missingFeature(volume, cluster) : Optional.empty();
        if (missingFeature.isPresent()) {
            return report(Phase.FAILED, missingFeature.get());
        }
        return report(
                Phase.PENDING,
                verdict instanceof SnapshotVerdict.Waiting(String reason) && !reason.isEmpty()
                        ? reason
                        : waitReason(volume, "it is being taken"));
    }

    private Step<BlockSnapshotStatus> describeDeletion() {
        BlockVolume volume = cluster.volumes().withId(volumeId).orElse(null);
        Revert revert = volume == null
                ? null
                : Optional.ofNullable(volume.status().record())
                        .map(VolumeRecord::revert)
                        .orElse(null);
        String message;
        if (cluster.total(Topic.Type.CLONES.of(snapshotId)) > 0) {
            message = "it will be deleted once a clone has been made from it";
        } else if (revert != null && revert.snapshotId().equals(snapshotId)) {
            message = "it will be deleted once its volume has been reverted to it";
        } else {
            message = volume == null ? "" : waitReason(volume, "");
        }
        return message.isEmpty() ? new Step.None<>() : report(snapshot.status().phase(), message);
    }

    private Optional<Snapshot> entryIn(BlockVolume volume) {
        return Optional.ofNullable(volume.status().record()).flatMap(record -> record.snapshot(snapshotId));
    }

    private static String waitReason(BlockVolume volume, String otherwise) {
        TargetStatus target = volume.status().target();
        if (!volume.usable()) {
            return "it waits for volume " + volume.name() + ", which is "
                    + volume.status().phase();
        }
        return target == null || target.message().isEmpty()
                ? otherwise
                : "it waits for volume " + volume.name() + ": " + target.message();
    }

    private Step<BlockSnapshotStatus> report(Phase phase, String message) {
        long generation = snapshot.getMetadata().getGeneration();
        Conditions conditions = new Conditions(snapshot.status().conditions(), generation, now);
        boolean news = conditions.set("Ready", phase == Phase.READY, phase.toString(), message);
        return Step.toward(
                snapshot.status(),
                new BlockSnapshotStatus(
                        phase,
                        message,
                        snapshotId,
                        volumeId,
                        sizeBytes,
                        takenAt,
                        formatted,
                        generation,
                        conditions.list(),
                        phase == Phase.FAILED ? null : ownBytes,
                        encrypted),
                news && phase == Phase.FAILED ? List.of(Event.warning("Failed", message)) : List.of());
    }
}
