package io.stowage.simulator.oracle;

import static io.stowage.simulator.oracle.Stamps.SECTORS_PER_BLOCK;
import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.stowage.crds.Attachment;
import io.stowage.protocol.v1.Snapshot;
import io.stowage.simulator.world.Coverage;
import io.stowage.simulator.world.Invariant;
import io.stowage.simulator.world.World;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One volume's snapshots, and its reverts to them. */
public final class SnapshotHistory {
    /** The planner's own snapshots, which it deletes when their clones are made. */
    private static final String TEMPORARY_PREFIX = "clone-";

    private final World world;
    private final VolumeModel volume;
    private final Map<Long, SnapshotModel> bySerial = new TreeMap<>();

    /** The snapshot that the running revert goes to is last, after those of any reverts that it replaced. */
    private final List<SnapshotModel> revertGoals = new ArrayList<>();

    private List<SnapshotModel> live = List.of();
    private boolean revertedInstantly;

    SnapshotHistory(World world, VolumeModel volume) {
        this.world = world;
        this.volume = volume;
    }

    /** The snapshots that the record has as taken, and not as deleted. */
    public List<SnapshotModel> live() {
        return live;
    }

    @Nullable
    SnapshotModel withSerial(long serial) {
        return bySerial.get(serial);
    }

    /** The in-sync replicas, and then their copies of each snapshot. */
    public List<List<ReplicaModel>> layers() {
        List<List<ReplicaModel>> layers = new ArrayList<>(List.of(volume.inSync()));
        live.forEach(snapshot -> layers.add(copiesOf(snapshot).toList()));
        return layers;
    }

    private Stream<ReplicaModel> copiesOf(SnapshotModel snapshot) {
        return volume.inSync().stream().map(replica -> replica.copies.get(snapshot.serial()));
    }

    void taking(long serial, ReplicaModel source) {
        if (volume.inSync().contains(source)) {
            bySerial.computeIfAbsent(
                    serial, _ -> new SnapshotModel(serial, volume, source, world.scheduler.steps(), unfrozen()));
        }
    }

    private boolean unfrozen() {
        Attachment attachment = volume.record().attachment();
        return attachment != null && attachment.exported() && !volume.model.isFrozen(attachment.node(), volume.name);
    }

    /** A change that began at that step is acknowledged now. */
    public void acknowledged(long askedStep) {
        bySerial.values().forEach(snapshot -> snapshot.acknowledged(askedStep, world.scheduler.steps()));
    }

    Optional<SnapshotModel> withId(String id) {
        return bySerial.values().stream()
                .filter(snapshot -> !id.isEmpty() && snapshot.id().equals(id))
                .findFirst();
    }

    public void read(SnapshotModel snapshot, int block, ByteBuf data) {
        int first = block * SECTORS_PER_BLOCK;
        int[] values = Stamps.values(data, 0, volume.tag, first, SECTORS_PER_BLOCK);
        for (int i = 0; i < values.length; i++) {
            if (snapshot.mayHave(first + i, values[i])) {
                snapshot.read(first + i, values[i]);
            } else if (values[i] != Stamps.GARBAGE || !volume.acceptsGarbage(first + i)) {
                throw Invariant.SNAPSHOTS_KEEP_THEIR_BYTES.violated(
                        "%s gave #%d in sector %d", snapshot.name(), values[i], first + i);
            }
        }
        volume.touch(block);
    }

    public boolean mayBeLost(SnapshotModel snapshot, int block, long sinceStep) {
        return copiesOf(snapshot)
                        .allMatch(copy -> copy == null
                                || copy.destroyed()
                                || requireNonNull(copy.owner()).earlier()
                                || copy.mayBeBad(block, sinceStep))
                || volume.mayBeLostInCold(block, sinceStep, shard -> shard.copies.get(snapshot.serial()));
    }

    /** A rebuild and a revert pass snapshots' blocks through a replica's head. */
    boolean mayBeLostInAnyLayer(ReplicaModel member, int block) {
        if (member.shard != 0) {
            return volume.tooFew(VolumeModel.isSound(block, 0, shard -> shard))
                    || bySerial.values().stream()
                            .anyMatch(each -> !each.id().isEmpty()
                                    && volume.tooFew(
                                            VolumeModel.isSound(block, 0, shard -> shard.copies.get(each.serial()))));
        }
        return volume.mayBeLost(block, 0)
                || bySerial.values().stream().anyMatch(each -> !each.id().isEmpty() && mayBeLost(each, block, 0));
    }

    /** A replica begins an instant revert. */
    void reverting(ReplicaModel replica) {
        boolean inSync = volume.members().contains(replica);
        revertedInstantly |= inSync;
        world.cover(inSync ? Coverage.REVERTED_INSTANTLY : Coverage.JOINER_REVERTED);
    }

    boolean revertMayBring(int sector, int value) {
        return !revertGoals.isEmpty() && revertGoals.stream().anyMatch(goal -> goal.mayHave(sector, value));
    }

    void follow(io.stowage.protocol.v1.VolumeRecord record) {
        List<SnapshotModel> before = live;
        live = new ArrayList<>();
        for (Snapshot recorded : record.getSnapshotsList()) {
            if (recorded.getSerial() != 0 && !recorded.getDeleting()) {
                live.add(committed(recorded));
            }
        }
        for (SnapshotModel snapshot : before) {
            if (!live.contains(snapshot)
                    && !snapshot.name().startsWith(TEMPORARY_PREFIX)
                    && !volume.model.deletedSnapshots.contains(snapshot.name())) {
                throw Invariant.ONLY_DELETES_FREE_DATA.violated("%s has left its record", snapshot.name());
            }
        }
        if (!revertGoals.isEmpty() && !record.hasRevert()) {
            world.cover(Coverage.REVERTED);
            if (!revertedInstantly) {
                world.cover(Coverage.REVERTED_BY_A_COPY);
            }
            revertedInstantly = false;
            volume.resetContent(revertGoals.getLast()::values);
            revertGoals.clear();
        }
        live.stream()
                .filter(each -> each.id().equals(record.getRevert().getSnapshotId()))
                .forEach(revertGoals::add);
    }

    private SnapshotModel committed(Snapshot recorded) {
        SnapshotModel snapshot = bySerial.get(recorded.getSerial());
        if (snapshot == null) {
            throw Invariant.SNAPSHOTS_KEEP_THEIR_BYTES.violated("no in-sync replica took %s", recorded.getName());
        }
        if (snapshot.id().isEmpty()) {
            world.cover(Coverage.SNAPSHOT_TAKEN);
            world.log("%s has serial %d", recorded.getName(), snapshot.serial());
            snapshot.committed(recorded.getId(), recorded.getName());
        }
        return snapshot;
    }
}
