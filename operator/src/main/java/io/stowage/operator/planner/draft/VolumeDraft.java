package io.stowage.operator.planner.draft;

import io.stowage.crds.Attachment;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.Member;
import io.stowage.crds.MoveStatus;
import io.stowage.crds.Obstacle;
import io.stowage.crds.Origin;
import io.stowage.crds.ReplicaStatus;
import io.stowage.crds.ReplicaStatus.Presence;
import io.stowage.crds.Revert;
import io.stowage.crds.RevertStatus;
import io.stowage.crds.ScrubStatus;
import io.stowage.crds.ScsiReservations;
import io.stowage.crds.Sharer;
import io.stowage.crds.Snapshot;
import io.stowage.crds.StoragePool;
import io.stowage.crds.TargetStatus;
import io.stowage.crds.Tombstone;
import io.stowage.crds.VolumeRecord;
import io.stowage.operator.planner.placement.Shortfall;
import io.stowage.operator.planner.view.ClusterView;
import io.stowage.operator.planner.view.Topic;
import io.stowage.protocol.Features;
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
public final class VolumeDraft {
    private final BlockVolume volume;
    private final BlockVolumeSpec spec;
    private final ClusterView cluster;
    private final Instant now;
    private final Supplier<UUID> ids;
    private final @Nullable VolumeRecord before;

    private final List<ReplicaDraft> replicas = new ArrayList<>();
    private final List<Tombstone> tombstones;
    private final List<Snapshot> snapshots;
    private final List<Sharer> sharers;
    private @Nullable Attachment attachment;
    private @Nullable TargetStatus target;
    private @Nullable ScrubStatus scrub;
    private long sizeBytes;
    private final LayoutDraft layout;
    private final List<ReplicaDraft> added = new ArrayList<>();
    private @Nullable Revert revert;
    private @Nullable RevertStatus revertStatus;
    private @Nullable MoveStatus move;
    private @Nullable Origin origin;
    private BlockVolumeStatus.@Nullable Afterlife afterlife;

    /** Why the volume cannot grow as its spec asks; empty if it need not, or can. */
    private String expansionRefusal = "";
    /** Why a wanted replica has no pool; empty if each has one. */
    private Shortfall shortfall = Shortfall.NONE;

    private final List<Obstacle> obstacles = new ArrayList<>();
    private final List<String> remarks = new ArrayList<>();
    private final List<Event> events = new ArrayList<>();
    private final Set<Topic> interests = new LinkedHashSet<>();
    private Optional<Instant> lookAgain = Optional.empty();

    public VolumeDraft(BlockVolume volume, ClusterView cluster, Instant now, Supplier<UUID> ids) {
        this.volume = volume;
        this.cluster = cluster;
        this.now = now;
        this.ids = ids;
        BlockVolumeStatus status = volume.status();
        BlockVolumeSpec asked = volume.holder()
                ? volume.getSpec()
                        .withAttachment(null)
                        .withAttachments(List.of())
                        .withRevert(null)
                : volume.getSpec();
        // A spec that was applied again after a loss may lack the parity that the data has.
        spec = status.parityScheme().map(asked::withParityScheme).orElse(asked);
        before = status.record();
        attachment = status.attachment().orElse(null);
        tombstones = new ArrayList<>(status.tombstones());
        sharers = new ArrayList<>(status.sharers());
        target = status.target();
        scrub = status.scrub();
        sizeBytes = before == null ? spec.sizeBytes() : status.sizeBytes();
        snapshots = new ArrayList<>(status.snapshots());
        revert = before == null ? null : before.revert();
        revertStatus = status.revert();
        move = status.move();
        origin = status.origin();
        afterlife = status.afterlife();
        status.members().forEach(member -> replicas.add(new ReplicaDraft(member, status, cluster)));
        layout = new LayoutDraft(this, status, spec, sizeBytes);
    }

    public BlockVolume volume() {
        return volume;
    }

    public BlockVolumeSpec spec() {
        return spec;
    }

    public ClusterView cluster() {
        return cluster;
    }

    public Instant now() {
        return now;
    }

    public List<ReplicaDraft> replicas() {
        return replicas;
    }

    public LayoutDraft layout() {
        return layout;
    }

    public List<Tombstone> tombstones() {
        return tombstones;
    }

    public List<Snapshot> snapshots() {
        return snapshots;
    }

    public @Nullable Attachment attachment() {
        return attachment;
    }

    public List<Sharer> sharers() {
        return sharers;
    }

    public @Nullable TargetStatus target() {
        return target;
    }

    public @Nullable ScrubStatus scrub() {
        return scrub;
    }

    public void setScrub(@Nullable ScrubStatus scrub) {
        this.scrub = scrub;
    }

    public long sizeBytes() {
        return sizeBytes;
    }

    public void setSizeBytes(long sizeBytes) {
        this.sizeBytes = sizeBytes;
    }

    public @Nullable Revert revert() {
        return revert;
    }

    public void setRevert(@Nullable Revert revert) {
        this.revert = revert;
    }

    public @Nullable RevertStatus revertStatus() {
        return revertStatus;
    }

    public void setRevertStatus(@Nullable RevertStatus revertStatus) {
        this.revertStatus = revertStatus;
    }

    public @Nullable MoveStatus move() {
        return move;
    }

    public void setMove(MoveStatus move) {
        this.move = move;
    }

    public Optional<MoveStatus> runningMove() {
        return Optional.ofNullable(move).filter(MoveStatus::running);
    }

    public boolean isMovingAway(ReplicaDraft replica) {
        return move != null
                && move.running()
                && move.replica().equals(replica.member().replicaId());
    }

    public boolean isMovingIn(ReplicaDraft replica) {
        return move != null && move.brings(replica.member().replicaId());
    }

    public @Nullable Origin origin() {
        return origin;
    }

    public void setOrigin(@Nullable Origin origin) {
        this.origin = origin;
    }

    public BlockVolumeStatus.@Nullable Afterlife afterlife() {
        return afterlife;
    }

    public void setAfterlife(BlockVolumeStatus.@Nullable Afterlife afterlife) {
        this.afterlife = afterlife;
    }

    public String expansionRefusal() {
        return expansionRefusal;
    }

    public void setExpansionRefusal(String expansionRefusal) {
        this.expansionRefusal = expansionRefusal;
    }

    public Shortfall shortfall() {
        return shortfall;
    }

    public void setShortfall(Shortfall shortfall) {
        this.shortfall = shortfall;
    }

    /** Those that neither the shortfall nor the state of a replica shows. */
    public List<Obstacle> obstacles() {
        return obstacles;
    }

    public List<Event> events() {
        return events;
    }

    public Set<Topic> interests() {
        return interests;
    }

    public List<String> remarks() {
        return remarks;
    }

    public Optional<Instant> lookAgain() {
        return lookAgain;
    }

    /** The event is published only if the status is written. */
    public void addEvent(Event event) {
        events.add(event);
    }

    /** Adds to the message in the volume's status. */
    public void addRemark(String remark) {
        remarks.add(remark);
    }

    /** Has the volume planned again when the topic changes. */
    public void wakeOn(Topic topic) {
        interests.add(topic);
    }

    public String newId() {
        return ids.get().toString();
    }

    /** The members that are not in the volume's status yet. */
    public List<ReplicaDraft> added() {
        return List.copyOf(added);
    }

    /** Takes back what was added. Part of a new volume would only hold space that another could use. */
    public void forgetAdded() {
        replicas.removeAll(added);
        added.clear();
    }

    /** Whether enough members are in sync and within reach to read the volume, or to rebuild from. */
    public boolean readable() {
        return before != null
                && before.withParity(layout.parity())
                        .heldBy(replicas.stream()
                                .filter(ReplicaDraft::good)
                                .map(ReplicaDraft::member)
                                .toList());
    }

    /** Whether a set that holds data has fewer good members than it should. */
    public boolean degraded() {
        return layout.sets().stream().anyMatch(set -> set.initialized() && set.good() < set.wanted());
    }

    public List<Member> members() {
        return replicas.stream().map(ReplicaDraft::member).toList();
    }

    public Optional<ReplicaDraft> replica(String id) {
        return replicas.stream()
                .filter(replica -> replica.member().replicaId().equals(id))
                .findFirst();
    }

    public boolean awaitsSnapshot() {
        return snapshots.stream().anyMatch(snapshot -> !snapshot.taken() && !snapshot.deleting());
    }

    public boolean keepsSnapshots() {
        return snapshots.stream().anyMatch(snapshot -> !snapshot.deleting());
    }

    public List<String> neededFeatures() {
        Set<String> needed = new LinkedHashSet<>(volume.status().neededFeatures());
        if (layout.hasShards()) {
            needed.add(Features.PARITY);
        }
        if (!sharers.isEmpty()) {
            needed.add(Features.SHARED_VOLUMES);
        }
        return List.copyOf(needed);
    }

    public boolean placed() {
        return before != null;
    }

    public String halted() {
        return before == null ? "" : before.halted();
    }

    public boolean initialized() {
        return count(ReplicaDraft::inSync) > 0;
    }

    public int count(Predicate<ReplicaDraft> test) {
        return (int) replicas.stream().filter(test).count();
    }

    /** Whether the volume is attached where no target works. No other target may run then, so nothing is rebuilt. */
    public boolean targetDown() {
        return attachment != null
                && attachment.exported()
                && (attachment.failed() || cluster.agentAway(attachment.node()));
    }

    /** Whether a rebuild could reach the replica, and would find room there. */
    public boolean couldRebuild(ReplicaDraft replica) {
        return replica.reachable() && !waitsForRoom(replica);
    }

    /** A replica that missed a revert may try in a full pool, since reverting it takes no room and may free some. */
    public boolean waitsForRoom(ReplicaDraft replica) {
        return replica.pool() != null
                && !cluster.hasRoom(replica.pool())
                && !replica.status().missedRevert();
    }

    public boolean serving() {
        return target != null && target.state() == TargetStatus.State.SERVING;
    }

    /** The shard is zero for a replica. */
    public ReplicaDraft add(StoragePool pool, int shard) {
        Member member =
                new Member(newId(), pool.status().poolId(), pool.getSpec().node(), false, true, shard);
        ReplicaDraft replica = new ReplicaDraft(
                member,
                ReplicaStatus.of(member.replicaId(), member.node(), pool.name(), Presence.CREATING),
                cluster,
                neededFeatures());
        replicas.add(replica);
        added.add(replica);
        return replica;
    }

    /** Every replica leaves the record through here, so that each gets a tombstone and its space is freed. */
    public void remove(ReplicaDraft replica) {
        if (replica.inSync() && !volume.isMarkedForDeletion()) {
            throw new IllegalStateException("an in-sync replica of " + volume.name() + " was about to be removed");
        }
        replicas.remove(replica);
        added.remove(replica);
        tombstones.add(
                new Tombstone(replica.member().replicaId(), replica.member().poolId(), replica.node()));
    }

    public void attach(String node, boolean exported, String request) {
        replaceAttachment(new Attachment(newId(), node, exported, request, "", false));
    }

    public void detach() {
        replaceAttachment(null);
    }

    private void replaceAttachment(@Nullable Attachment next) {
        attachment = next;
        target = null;
        replicas.forEach(replica -> replica.setStatus(replica.status().withRebuildPercent(null)));
    }

    public void lookAgainAt(Instant time) {
        if (lookAgain.isEmpty() || time.isBefore(lookAgain.get())) {
            lookAgain = Optional.of(time);
        }
    }

    /** The record to store. Any change raises its epoch. */
    public @Nullable VolumeRecord record() {
        List<Member> members = members();
        if (before == null) {
            return members.isEmpty()
                    ? null
                    : VolumeRecord.first(newId(), sizeBytes)
                            .withMembers(members)
                            .withNeededFeatures(neededFeatures());
        }
        VolumeRecord after = before.withMembers(members)
                .withAttachment(attachment)
                .withSizeBytes(sizeBytes)
                .withSnapshots(snapshots)
                .withRevert(revert)
                .withNeededFeatures(neededFeatures())
                .withParity(layout.parity())
                .withSharers(sharers);
        ScsiReservations reservations = before.reservations();
        if (reservations != null
                && sharers.stream().noneMatch(sharer -> before.sharers().contains(sharer))) {
            after = after.withReservations(reservations.afterPowerLoss());
        }
        return after.equals(before) ? before : after.withEpoch(before.epoch() + 1);
    }
}
