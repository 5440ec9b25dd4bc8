package io.stowage.simulator;

import static io.stowage.simulator.Scheduler.SECOND;
import static io.stowage.simulator.Stamps.BLOCK;
import static io.stowage.simulator.Stamps.SECTOR;
import static io.stowage.simulator.Stamps.SECTORS_PER_BLOCK;

import io.stowage.crds.Attachment;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.Member;
import io.stowage.crds.TargetStatus;
import io.stowage.crds.VolumeRecord;
import io.stowage.operator.wire.Records;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.IntFunction;

/** One volume: the history of each sector, its snapshots, and its true record. */
final class VolumeModel {
    /** How long a target waits for an absent replica when all that answer have lost their cache. */
    private static final long GIVE_UP_NANOS = 59 * SECOND;

    /** No volume starts larger, or grows further. */
    static final int SIZE_BYTES_MAX = 1536 << 10;

    final Model model;
    final String name;

    /** In the stamps. A clone has that of its origin. */
    final int tag;

    /** Null unless it is a clone. */
    final VolumeModel origin;

    /** Empty for a clone of the origin itself. */
    String sourceSnapshot = "";

    final SnapshotHistory snapshots;

    /** Where its consumers read and write. */
    final List<Habits.Range> zones = new ArrayList<>();

    /** The attachments whose target was put back with its node's memory. */
    final Set<String> resumedAttachmentIds = new HashSet<>();
    /** Null until the volume is placed. */
    VolumeRecord record;

    /** Etcd has gone back, so the record here is the last true one. */
    boolean recordLost;

    List<ReplicaModel> inSync = List.of();

    /** The last consumer that started. Null before the first. */
    Client client;

    boolean deleted;

    /** The least that the volume ever asked for, since a target may hear late of a change. */
    int minReplicas;

    private final World world;
    private final ReplicaCheck check = new ReplicaCheck(this);
    private final SectorHistory[] sectors = new SectorHistory[sectorsMax()];
    private final BitSet unsettled = new BitSet();
    private final BitSet writtenBlocks = new BitSet();
    private final BitSet garbageAccepted;
    private final List<String> attachmentIds = new ArrayList<>();
    private boolean cloned;
    private int newestServed = -1;
    private long openedNanos;
    private long lastStepWithEnough;

    /** The origin is null unless the volume is a clone. */
    VolumeModel(World world, Model model, int number, int minReplicas, VolumeModel origin) {
        this.world = world;
        this.model = model;
        this.name = "vol-" + number;
        this.tag = origin == null ? number : origin.tag;
        this.garbageAccepted = origin == null ? new BitSet() : origin.garbageAccepted;
        this.minReplicas = minReplicas;
        this.origin = origin;
        this.snapshots = new SnapshotHistory(world, this);
        if (origin != null) {
            zones.addAll(origin.zones);
        }
    }

    int blocksMax() {
        return SIZE_BYTES_MAX / BLOCK;
    }

    int sectorsMax() {
        return SIZE_BYTES_MAX / SECTOR;
    }

    /** Null for a sector that was never written. */
    SectorHistory sector(int sector) {
        return sectors[sector];
    }

    boolean everWritten(int block) {
        return writtenBlocks.get(block);
    }

    /** Starts a change in a sector, unless it puts zeros where nothing else ever was. */
    boolean begin(int sector, int change, int value) {
        if (sectors[sector] == null && value == Stamps.ZEROS) {
            return false;
        }
        if (sectors[sector] == null) {
            sectors[sector] = new SectorHistory(0, Stamps.ZEROS);
            writtenBlocks.set(sector / SECTORS_PER_BLOCK);
        }
        sectors[sector].begin(change, value);
        unsettled.set(sector);
        return true;
    }

    void flushed(Pod pod, long askedStep) {
        for (int sector = unsettled.nextSetBit(0); sector >= 0; sector = unsettled.nextSetBit(sector + 1)) {
            sectors[sector].flushed(pod, askedStep);
            unsettled.set(sector, !sectors[sector].settled());
            touch(sector / SECTORS_PER_BLOCK);
        }
    }

    /** From now on each sector durably has one of these values. */
    void become(IntFunction<int[]> valuesOfSector) {
        int change = ++model.lastChange;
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
            world.saw(Sight.ROT_TAKEN_FOR_A_TORN_WRITE);
            garbageAccepted.set(sector);
        }
    }

    boolean acceptsGarbage(int sector) {
        return garbageAccepted.get(sector);
    }

    /** Whether no in-sync replica is known to have a good copy. */
    boolean mayBeLost(int block, long sinceStep) {
        return inSync.stream().allMatch(replica -> replica.lost() || replica.mayBeBad(block, sinceStep));
    }

    boolean doomed() {
        return !inSync.isEmpty() && inSync.stream().allMatch(ReplicaModel::lost);
    }

    boolean mayFree(ReplicaModel replica) {
        if (replica.owner != null) {
            return mayFree(replica.owner) || !snapshots.live().contains(snapshots.withSerial(replica.serial));
        }
        return recordLost
                ? deleted || !inSync.contains(replica)
                : record.member(replica.id).isEmpty();
    }

    boolean hadEnoughReplicasSince(long step) {
        return inSync.size() >= minReplicas || lastStepWithEnough >= step;
    }

    boolean isAttachment(String id) {
        return record.attachment() != null && record.attachment().id().equals(id);
    }

    /** Whether a later attachment has been reported as serving. */
    boolean deposed(String attachmentId) {
        return attachmentIds.indexOf(attachmentId) < newestServed;
    }

    /** The consumer that may rely on what it was told, or null. */
    Pod viewer() {
        return client != null && client.running() ? client.pod : null;
    }

    /** One of its replicas is made from a copy of this snapshot. */
    void cloning(SnapshotModel source) {
        if (!sourceSnapshot.isEmpty() && !sourceSnapshot.equals(source.name)) {
            throw Invariant.SNAPSHOTS_KEEP_THEIR_BYTES.violated("%s is cloned from %s", name, source.name);
        }
        if (inSync.isEmpty()) {
            become(source::values);
            cloned = true;
        }
    }

    /** The restored record is null if there is none. One that lacks no target's commit and no growth is as good as the true one. */
    void etcdWentBack(VolumeRecord restored) {
        recordLost = record != null
                && (restored == null || restored.targetCommits() < record.targetCommits() || storedLarger(restored));
    }

    private boolean storedLarger(VolumeRecord restored) {
        return inSync.stream().anyMatch(replica -> replica.labelSizeBytes > restored.sizeBytes());
    }

    void recovered(BlockVolumeStatus status) {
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
        }
    }

    private void recordChanged(VolumeRecord later) {
        VolumeRecord before = record;
        List<ReplicaModel> wereInSync = inSync;
        if (inSync.size() >= minReplicas) {
            lastStepWithEnough = world.scheduler.steps();
        }
        record = later;
        inSync = record.members().stream()
                .filter(Member::inSync)
                .map(member -> Objects.requireNonNull(model.replica(member.replicaId()), "in sync, but never made"))
                .toList();
        Attachment attachment = later.attachment();
        world.log(
                "%s: epoch %d, in sync %s of %d, %s %s",
                name, later.epoch(), inSync, later.members().size(), attachment, later.halted());
        if (inSync.isEmpty() && !wereInSync.isEmpty() && !deleted) {
            throw Invariant.ONLY_DELETES_FREE_DATA.violated("%s has given up all its replicas", name);
        }
        if (attachment != null && !attachmentIds.contains(attachment.id())) {
            attachmentIds.add(attachment.id());
            world.reached(Moment.ATTACHMENT_CHANGED, attachment.node());
        }
        if (before != null && before.initialized() && !inSync.isEmpty()) {
            noteChanges(before, wereInSync);
        }
        if (origin != null && wereInSync.isEmpty() && !inSync.isEmpty()) {
            world.saw(Sight.CLONE_MADE);
            if (!cloned) {
                throw Invariant.SNAPSHOTS_KEEP_THEIR_BYTES.violated("%s starts empty, though it is a clone", name);
            }
        }
        snapshots.follow(Records.toWire(record));
        touchAll();
    }

    private void noteChanges(VolumeRecord before, List<ReplicaModel> wereInSync) {
        if (!record.incarnation().equals(before.incarnation())) {
            openedNanos = world.now();
            world.saw(Sight.OPENING);
        }
        for (ReplicaModel replica : wereInSync) {
            if (!inSync.contains(replica)) {
                world.saw(replica.earlier ? Sight.EARLIER_COPY_DROPPED : Sight.DROP);
                boolean waitedEnough = replica.machine.givenUp || world.now() - openedNanos >= GIVE_UP_NANOS;
                if (waitedEnough && inSync.stream().allMatch(ReplicaModel::tainted)) {
                    replica.giveUpCache();
                }
            }
        }
        for (ReplicaModel replica : inSync) {
            if (!wereInSync.contains(replica)) {
                world.saw(
                        before.member(replica.id).map(Member::blank).orElse(true) ? Sight.REPLICA_ADDED : Sight.REJOIN);
            }
        }
        if (record.sizeBytes() > before.sizeBytes()) {
            world.saw(Sight.GROWN);
        }
        if (failed(record) && !failed(before)) {
            world.saw(Sight.ATTACHMENT_FAILED);
            if (!resumedAttachmentIds.contains(record.attachment().id())
                    && inSync.stream().anyMatch(replica -> !replica.lostCacheSince(0) && !replica.machine.givenUp)) {
                throw Invariant.NO_NEEDLESS_ERROR.violated("%s failed, though a replica never lost power", name);
            }
        }
    }

    static boolean failed(VolumeRecord record) {
        return record.attachment() != null && record.attachment().failed();
    }

    void touch(int block) {
        check.touched.set(block);
    }

    void touchAll() {
        check.touched.set(0, blocksMax());
    }

    void check() {
        check.run();
    }
}
