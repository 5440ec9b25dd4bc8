package io.stowage.operator.planner;

import io.stowage.crds.Attachment;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.Member;
import io.stowage.crds.Origin;
import io.stowage.crds.ReplicaStatus;
import io.stowage.crds.ReplicaStatus.Presence;
import io.stowage.crds.Revert;
import io.stowage.crds.RevertStatus;
import io.stowage.crds.ScrubStatus;
import io.stowage.crds.Snapshot;
import io.stowage.crds.StoragePool;
import io.stowage.crds.TargetStatus;
import io.stowage.crds.Tombstone;
import io.stowage.crds.VolumeRecord;
import io.stowage.resources.Event;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The working copy of one volume's status, which the planner's rules change in turn. */
final class VolumeDraft {
    final BlockVolume volume;
    final BlockVolumeSpec spec;
    final Cluster cluster;
    final Instant now;
    final List<ReplicaDraft> replicas = new ArrayList<>();
    final List<Tombstone> tombstones;
    final List<Event> events = new ArrayList<>();
    final Set<Topic> interests = new LinkedHashSet<>();

    @Nullable
    Attachment attachment;

    @Nullable
    TargetStatus target;

    @Nullable
    ScrubStatus scrub;

    long sizeBytes;
    final List<Snapshot> snapshots;

    @Nullable
    Revert revert;

    @Nullable
    RevertStatus revertStatus;

    @Nullable
    Origin origin;

    BlockVolumeStatus.@Nullable Afterlife afterlife;
    /** Why it cannot grow as the spec asks; empty if it need not, or can. */
    String growthRefusal = "";
    /** What else people should know. */
    final List<String> remarks = new ArrayList<>();
    /** Why a wanted replica has no pool; empty if each has one. */
    String shortfall = "";

    Optional<Instant> lookAgain = Optional.empty();

    private final @Nullable VolumeRecord before;
    private final Supplier<UUID> ids;

    VolumeDraft(BlockVolume volume, Cluster cluster, Instant now, Supplier<UUID> ids) {
        this.volume = volume;
        this.cluster = cluster;
        this.now = now;
        this.ids = ids;
        spec = volume.holder() ? volume.getSpec().withAttachment(null).withRevert(null) : volume.getSpec();
        BlockVolumeStatus status = volume.status();
        before = status.record();
        attachment = status.attachment().orElse(null);
        tombstones = new ArrayList<>(status.tombstones());
        target = status.target();
        scrub = status.scrub();
        sizeBytes = before == null ? spec.sizeBytes() : status.sizeBytes();
        snapshots = new ArrayList<>(status.snapshots());
        revert = before == null ? null : before.revert();
        revertStatus = status.revert();
        origin = status.origin();
        afterlife = status.afterlife();
        status.members().forEach(member -> replicas.add(new ReplicaDraft(member, status, cluster)));
    }

    String newId() {
        return ids.get().toString();
    }

    /** The spec with the size that replicas have, which is less while an expansion is refused. */
    BlockVolumeSpec grantedSpec() {
        return sizeBytes == spec.sizeBytes() ? spec : spec.withSizeBytes(sizeBytes);
    }

    boolean awaitsSnapshot() {
        return snapshots.stream().anyMatch(snapshot -> !snapshot.taken() && !snapshot.deleting());
    }

    boolean keepsSnapshots() {
        return snapshots.stream().anyMatch(snapshot -> !snapshot.deleting());
    }

    List<String> neededFeatures() {
        return volume.status().neededFeatures();
    }

    boolean placed() {
        return before != null;
    }

    String halted() {
        return before == null ? "" : before.halted();
    }

    boolean initialized() {
        return count(ReplicaDraft::inSync) > 0;
    }

    int count(Predicate<ReplicaDraft> test) {
        return (int) replicas.stream().filter(test).count();
    }

    /** Whether a rebuild could reach the replica, and would find room there. */
    boolean couldRebuild(ReplicaDraft replica) {
        return replica.reachable() && replica.pool != null && cluster.hasRoom(replica.pool);
    }

    boolean serving() {
        return target != null && target.state() == TargetStatus.State.SERVING;
    }

    ReplicaDraft add(StoragePool pool) {
        Member member =
                new Member(newId(), pool.status().poolId(), pool.getSpec().node(), false, true);
        ReplicaDraft replica = new ReplicaDraft(
                member,
                ReplicaStatus.of(member.replicaId(), member.node(), pool.name(), Presence.CREATING),
                cluster,
                neededFeatures());
        replicas.add(replica);
        return replica;
    }

    /** The only way out of the record, so that no replica leaves without its tombstone. */
    void remove(ReplicaDraft replica) {
        if (replica.inSync() && !volume.isMarkedForDeletion()) {
            throw new IllegalStateException("an in-sync replica of " + volume.name() + " was about to be removed");
        }
        replicas.remove(replica);
        tombstones.add(new Tombstone(replica.member.replicaId(), replica.member.poolId(), replica.node()));
    }

    void attach(String node, boolean exported, String request) {
        replaceAttachment(new Attachment(newId(), node, exported, request, "", false));
    }

    void detach() {
        replaceAttachment(null);
    }

    private void replaceAttachment(@Nullable Attachment next) {
        attachment = next;
        target = null;
        replicas.forEach(replica -> replica.status = replica.status.withRebuildPercent(null));
    }

    void lookAgainAt(Instant time) {
        if (lookAgain.isEmpty() || time.isBefore(lookAgain.get())) {
            lookAgain = Optional.of(time);
        }
    }

    /** The record to store: if anything in it differs, so does its epoch. */
    @Nullable
    VolumeRecord record() {
        List<Member> members = replicas.stream().map(replica -> replica.member).toList();
        if (before == null) {
            return members.isEmpty()
                    ? null
                    : VolumeRecord.first(newId(), sizeBytes).withMembers(members);
        }
        VolumeRecord after = before.withMembers(members)
                .withAttachment(attachment)
                .withSizeBytes(sizeBytes)
                .withSnapshots(snapshots)
                .withRevert(revert);
        return after.equals(before) ? before : after.withEpoch(before.epoch() + 1);
    }
}
