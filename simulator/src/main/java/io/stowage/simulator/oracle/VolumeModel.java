package io.stowage.simulator.oracle;

import static io.stowage.simulator.oracle.Stamps.BLOCK;
import static io.stowage.simulator.oracle.Stamps.SECTOR;
import static io.stowage.simulator.oracle.Stamps.SECTORS_PER_BLOCK;
import static io.stowage.simulator.world.Scheduler.SECOND;
import static java.util.Objects.requireNonNull;

import io.stowage.crds.Attachment;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.Member;
import io.stowage.crds.TargetStatus;
import io.stowage.crds.VolumeRecord;
import io.stowage.operator.wire.Records;
import io.stowage.simulator.world.Coverage;
import io.stowage.simulator.world.Invariant;
import io.stowage.simulator.world.ProtocolEvent;
import io.stowage.simulator.world.World;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One volume: the history of each sector, its snapshots, and its true record. */
public final class VolumeModel {
    /** How long a target waits for an absent replica when all that answer have lost their cache. */
    private static final long GIVE_UP_NANOS = 59 * SECOND;

    /** No volume starts larger, or grows further. */
    public static final int SIZE_BYTES_MAX = 1536 << 10;

    public final ClusterModel model;
    public final String name;

    /** Names the volume in its stamps. A clone has the tag of its origin. */
    public final int tag;

    /** Null unless it is a clone. */
    public final @Nullable VolumeModel origin;

    /** The snapshot that it is cloned from. Empty if it is no clone, or a clone of the origin's head. */
    public final String sourceSnapshot;

    public final SnapshotHistory snapshots;

    public final boolean shared;
    public final SharerModel sharers;

    /** Where its consumers read and write. */
    public final List<SectorRange> hotRanges = new ArrayList<>();

    /** The attachments whose target was put back with its node's memory. */
    public final Set<String> resumedAttachmentIds = new HashSet<>();

    private final World world;
    private final ReplicaCheck check = new ReplicaCheck(this);
    private final @Nullable SectorHistory[] sectors = new SectorHistory[sectorsMax()];
    private final BitSet unflushedSectors = new BitSet();
    private final BitSet writtenBlocks = new BitSet();
    private final BitSet garbageAccepted;
    private final List<String> attachmentIds = new ArrayList<>();
    private @Nullable VolumeRecord record;
    private boolean recordLost;
    private List<ReplicaModel> inSync = List.of();
    private List<ReplicaModel> shards = List.of();
    private long inSyncNodes;
    private @Nullable Pod pod;
    private boolean deleted;

    /** The lowest minReplicas that the volume ever had, since a target may hear late of a change. */
    private int minReplicas;

    private boolean cloned;
    private int newestServed = -1;
    private long openedNanos;
    private long lastStepWithEnough;

    /** The origin is null unless the volume is a clone. */
    VolumeModel(World world, ClusterModel model, int number, BlockVolumeSpec spec, @Nullable VolumeModel origin) {
        this.world = world;
        this.model = model;
        this.name = "vol-" + number;
        this.tag = origin == null ? number : origin.tag;
        this.garbageAccepted = origin == null ? new BitSet() : origin.garbageAccepted;
        this.minReplicas = spec.minReplicas();
        this.sourceSnapshot = spec.source() == null ? "" : spec.source().snapshot();
        this.origin = origin;
        this.shared = spec.shared();
        this.sharers = new SharerModel(world);
        this.snapshots = new SnapshotHistory(world, this);
        if (origin != null) {
            hotRanges.addAll(origin.hotRanges);
        }
    }

    /** Whether the planner has given it a record. */
    public boolean placed() {
        return record != null;
    }

    public VolumeRecord record() {
        return requireNonNull(record, () -> name + " is not placed");
    }

    /** Whether etcd has gone back, so that {@link #record} is the last true record and not the one in etcd. */
    public boolean recordLost() {
        return recordLost;
    }

    public List<ReplicaModel> inSync() {
        return inSync;
    }

    /** Those that are in sync. {@link #inSync} has only the replicas. */
    public List<ReplicaModel> shards() {
        return shards;
    }

    /** The replicas and shards that are in sync. */
    public List<ReplicaModel> members() {
        return Stream.concat(inSync.stream(), shards.stream()).toList();
    }

    /** Zero for a mirror. With shards, zeros on a replica may be a hole, and so say nothing of the volume's content. */
    public int dataShards() {
        return record == null || record.parity() == null ? 0 : record.parity().dataShards();
    }

    /** Whether the shards that pass the test are too few to give a row. */
    boolean tooFew(Predicate<ReplicaModel> sound) {
        return shards.stream()
                        .filter(sound)
                        .map(shard -> shard.shard)
                        .distinct()
                        .count()
                < dataShards();
    }

    /** Whether a cold block can neither be read nor computed. The function gives a shard's layer. */
    boolean mayBeLostInCold(int block, long sinceStep, Function<ReplicaModel, @Nullable ReplicaModel> layerOf) {
        if (dataShards() == 0) {
            return false;
        }
        Predicate<ReplicaModel> sound = isSound(block / dataShards(), sinceStep, layerOf);
        return tooFew(sound)
                && shards.stream().filter(sound).noneMatch(shard -> shard.shard - 1 == block % dataShards());
    }

    static Predicate<ReplicaModel> isSound(
            int row, long sinceStep, Function<ReplicaModel, @Nullable ReplicaModel> layerOf) {
        return shard -> {
            ReplicaModel layer = shard.lost() ? null : layerOf.apply(shard);
            return layer != null && !layer.mayBeBad(row, sinceStep);
        };
    }

    public long inSyncNodes() {
        return inSyncNodes;
    }

    /** The last pod that started. Null before the first. */
    @Nullable
    public Pod pod() {
        return pod;
    }

    public void podStarted(Pod started) {
        pod = started;
    }

    public boolean deleted() {
        return deleted;
    }

    public void markDeleted() {
        deleted = true;
    }

    public void minReplicasChanged(int wanted) {
        minReplicas = Math.min(minReplicas, wanted);
    }

    /** The id of the record's attachment, which must exist. */
    public String attachmentId() {
        return requireNonNull(record().attachment()).id();
    }

    public int blocksMax() {
        return SIZE_BYTES_MAX / BLOCK;
    }

    public int sectorsMax() {
        return SIZE_BYTES_MAX / SECTOR;
    }

    /** Null for a sector that was never written. */
    @Nullable
    public SectorHistory sector(int sector) {
        return sectors[sector];
    }

    public SectorHistory writtenSector(int sector) {
        return requireNonNull(sectors[sector]);
    }

    boolean everWritten(int block) {
        return writtenBlocks.get(block);
    }

    /** Starts a change in a sector, unless it puts zeros where nothing else ever was. */
    public boolean begin(int sector, int change, int value) {
        if (sectors[sector] == null && value == Stamps.ZEROS) {
            return false;
        }
        if (sectors[sector] == null) {
            sectors[sector] = new SectorHistory(0, Stamps.ZEROS);
            writtenBlocks.set(sector / SECTORS_PER_BLOCK);
        }
        writtenSector(sector).begin(change, value);
        unflushedSectors.set(sector);
        return true;
    }

    public void flushed(Pod flusher, long askedStep) {
        for (int sector = unflushedSectors.nextSetBit(0);
                sector >= 0;
                sector = unflushedSectors.nextSetBit(sector + 1)) {
            writtenSector(sector).flushed(flusher, askedStep);
            unflushedSectors.set(sector, !writtenSector(sector).settled());
            touch(sector / SECTORS_PER_BLOCK);
        }
    }

    /** From now on each sector durably has one of these values. */
    public void resetContent(IntFunction<int[]> valuesOfSector) {
        int change = model.nextChange();
        for (int sector = 0; sector < sectors.length; sector++) {
            int[] values = valuesOfSector.apply(sector);
            if (sectors[sector] != null || values.length > 1 || values[0] != Stamps.ZEROS) {
                sectors[sector] = new SectorHistory(change, values);
                writtenBlocks.set(sector / SECTORS_PER_BLOCK);
            }
        }
        touchAll();
    }

    /** After a power cut, rot in a marked region can't be told from a torn write. */
    void acceptGarbage(int sector) {
        if (!garbageAccepted.get(sector)) {
            world.cover(Coverage.ROT_TAKEN_FOR_A_TORN_WRITE);
            garbageAccepted.set(sector);
        }
    }

    /** Garbage on a shard spreads to whatever is computed from it. */
    void acceptGarbageInRow(int row, int sectorInBlock) {
        for (int block = row * dataShards(); block < (row + 1) * dataShards(); block++) {
            acceptGarbage(block * SECTORS_PER_BLOCK + sectorInBlock);
        }
    }

    public boolean acceptsGarbage(int sector) {
        return garbageAccepted.get(sector);
    }

    /** Whether no in-sync replica is known to have a good copy. */
    public boolean mayBeLost(int block, long sinceStep) {
        return inSync.stream().allMatch(replica -> replica.lost() || replica.mayBeBad(block, sinceStep))
                || mayBeLostInCold(block, sinceStep, shard -> shard);
    }

    public boolean lostAllReplicas() {
        return !inSync.isEmpty() && (inSync.stream().allMatch(ReplicaModel::lost) || tooFew(shard -> !shard.lost()));
    }

    boolean mayFree(ReplicaModel replica) {
        ReplicaModel owner = replica.owner();
        if (owner != null) {
            return mayFree(owner) || !snapshots.live().contains(snapshots.withSerial(replica.serial()));
        }
        return recordLost
                ? deleted || !members().contains(replica)
                : record().member(replica.id).isEmpty();
    }

    public boolean hadEnoughReplicasSince(long step) {
        return inSyncNodes >= minReplicas || lastStepWithEnough >= step;
    }

    public boolean isAttachment(String id) {
        if (shared) {
            return sharers.withId(id).isPresent();
        }
        return record().attachment() != null && attachmentId().equals(id);
    }

    /** Whether the attachment is deposed: a later one has been reported as serving. */
    public boolean deposed(String attachmentId) {
        return shared ? sharers.deposed(attachmentId) : attachmentIds.indexOf(attachmentId) < newestServed;
    }

    /** The running pod, which must never see an answered write disappear. Null if there is none, and with sharers, whose reads are each checked. */
    @Nullable
    Pod viewer() {
        return !shared && pod != null && pod.sameBoot() && isAttachment(pod.attachmentId()) ? pod : null;
    }

    /** One of its replicas is made from a copy of this snapshot. */
    void cloning(SnapshotModel source) {
        if (!sourceSnapshot.isEmpty() && !sourceSnapshot.equals(source.name())) {
            throw Invariant.SNAPSHOTS_KEEP_THEIR_BYTES.violated("%s is cloned from %s", name, source.name());
        }
        if (inSync.isEmpty()) {
            resetContent(source::values);
            cloned = true;
        }
    }

    /**
     * Etcd was restored with this record, or with none. The record is lost only if the restored one lacks a target's
     * commit or a growth.
     */
    public void etcdWentBack(@Nullable VolumeRecord restored) {
        recordLost = record != null
                && (restored == null || restored.targetCommits() < record.targetCommits() || storedLarger(restored));
    }

    private boolean storedLarger(VolumeRecord restored) {
        return members().stream().anyMatch(replica -> replica.labelSizeBytes() > restored.sizeBytes());
    }

    public void recovered(BlockVolumeStatus status) {
        recordLost = false;
        minReplicas = 1;
        statusChanged(status);
    }

    void statusChanged(BlockVolumeStatus status) {
        if (recordLost) {
            return;
        }
        if (status.record() != null && !status.record().equals(record)) {
            recordChanged(status.record());
        }
        TargetStatus target = status.target();
        if (target != null && target.state() == TargetStatus.State.SERVING) {
            newestServed = Math.max(newestServed, attachmentIds.indexOf(target.attachmentId()));
            sharers.served(target.sharers().keySet());
        }
    }

    private void recordChanged(VolumeRecord later) {
        VolumeRecord before = record;
        List<ReplicaModel> wereInSync = inSync;
        if (inSyncNodes >= minReplicas) {
            lastStepWithEnough = world.scheduler.steps();
        }
        record = later;
        sharers.follow(before, later);
        List<ReplicaModel> members = later.members().stream()
                .filter(Member::inSync)
                .map(member -> requireNonNull(model.replica(member.replicaId()), "in sync, but never made"))
                .toList();
        inSync = members.stream().filter(member -> member.shard == 0).toList();
        List<ReplicaModel> shardsBefore = shards;
        shards = members.stream().filter(member -> member.shard != 0).toList();
        if (!shardsBefore.isEmpty() && !shardsBefore.containsAll(shards)) {
            world.cover(Coverage.SHARD_REBUILT);
        }
        if (shardsBefore.isEmpty() && !shards.isEmpty() && !wereInSync.isEmpty()) {
            world.cover(Coverage.CONVERTED);
        }
        inSyncNodes = inSync.stream()
                .map(replica -> replica.machine.host())
                .distinct()
                .count();
        Attachment attachment = later.attachment();
        world.log(
                "%s: epoch %d, in sync %s of %d, %s %s %s",
                name, later.epoch(), members, later.members().size(), attachment, later.sharers(), later.halted());
        if (inSync.isEmpty() && !wereInSync.isEmpty() && !deleted) {
            throw Invariant.ONLY_DELETES_FREE_DATA.violated("%s has given up all its replicas", name);
        }
        if (attachment != null && !attachmentIds.contains(attachment.id())) {
            attachmentIds.add(attachment.id());
            world.reached(ProtocolEvent.ATTACHMENT_CHANGED, attachment.node());
        }
        if (before != null && before.initialized() && !inSync.isEmpty()) {
            checkTransition(before, later, wereInSync);
        }
        if (origin != null && wereInSync.isEmpty() && !inSync.isEmpty()) {
            world.cover(Coverage.CLONE_MADE);
            if (!cloned) {
                throw Invariant.SNAPSHOTS_KEEP_THEIR_BYTES.violated("%s starts empty, though it is a clone", name);
            }
        }
        snapshots.follow(Records.toWire(later));
        touchAll();
    }

    private void checkTransition(VolumeRecord before, VolumeRecord later, List<ReplicaModel> wereInSync) {
        if (!later.incarnation().equals(before.incarnation())) {
            openedNanos = world.now();
            world.cover(Coverage.OPENING);
        }
        for (ReplicaModel replica : wereInSync) {
            if (!inSync.contains(replica)) {
                world.cover(replica.earlier() ? Coverage.EARLIER_COPY_DROPPED : Coverage.DROP);
                boolean waitedEnough = replica.machine.givenUp() || world.now() - openedNanos >= GIVE_UP_NANOS;
                if (waitedEnough && inSync.stream().allMatch(ReplicaModel::mayHaveLostCache)) {
                    replica.giveUpCache();
                }
            }
        }
        for (ReplicaModel replica : inSync) {
            if (!wereInSync.contains(replica)) {
                world.cover(
                        before.member(replica.id).map(Member::blank).orElse(true)
                                ? Coverage.REPLICA_ADDED
                                : Coverage.REJOIN);
            }
        }
        if (later.sizeBytes() > before.sizeBytes()) {
            world.cover(Coverage.GROWN);
        }
        if (failed(later) && !failed(before)) {
            world.cover(Coverage.ATTACHMENT_FAILED);
            if (!resumedAttachmentIds.contains(attachmentId())
                    && inSync.stream().anyMatch(replica -> !replica.lostCacheSince(0) && !replica.machine.givenUp())) {
                throw Invariant.NO_NEEDLESS_ERROR.violated("%s failed, though a replica never lost power", name);
            }
        }
    }

    /** Whether that attachment's I/O may fail. */
    public boolean hasFailed(String attachmentId) {
        return shared
                ? sharers.withId(attachmentId).filter(sharer -> sharer.failed()).isPresent()
                : failed(record());
    }

    public static boolean failed(VolumeRecord record) {
        return record.attachment() != null && record.attachment().failed();
    }

    /** Has the block checked at the end of this step. */
    public void touch(int block) {
        check.touched.set(block);
    }

    public void touchAll() {
        check.touched.set(0, blocksMax());
    }

    void check() {
        check.run();
    }
}
