package io.stowage.simulator;

import static io.stowage.simulator.Stamps.BLOCK;

import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.RevertRequest;
import io.stowage.crds.VolumeSource;
import io.stowage.resources.Resources;
import java.util.List;

/** Takes and deletes snapshots, and clones, expands and reverts volumes. */
final class SnapshotChores {
    private static final int SNAPSHOTS_MAX = 6;

    private final Cluster cluster;
    private final Dice dice;
    private final Admin admin;
    private final Chores chores;
    private final Resources<BlockSnapshot> snapshots;
    private int made;

    SnapshotChores(Cluster cluster, Admin admin, Chores chores) {
        this.cluster = cluster;
        this.dice = cluster.world.dice;
        this.admin = admin;
        this.chores = chores;
        this.snapshots = cluster.api.etcd.snapshots();
    }

    /** Returns whether it asked for anything. */
    boolean perform(Fault chore, VolumeModel volume) {
        return switch (chore) {
            case SNAPSHOT_ASKED -> take(volume);
            case SNAPSHOT_DELETED -> deleteAny();
            case CLONED -> cloneFrom(volume);
            case EXPANDED -> expand(volume);
            case REVERT_ASKED -> revert(volume);
            default -> throw new IllegalArgumentException(chore + " is not a chore");
        };
    }

    private boolean take(VolumeModel volume) {
        boolean room = snapshots.list().size() < SNAPSHOTS_MAX;
        if (room) {
            snapshots.create(BlockSnapshot.of("snap-" + ++made, volume.name));
        }
        return room;
    }

    private boolean deleteAny() {
        List<BlockSnapshot> all = snapshots.list();
        if (!all.isEmpty()) {
            admin.delete(dice.pick(all));
        }
        return !all.isEmpty();
    }

    /** Null if it has none. */
    private BlockSnapshot anyOf(VolumeModel volume) {
        List<BlockSnapshot> own = snapshots.list().stream()
                .filter(snapshot -> snapshot.getSpec().volume().equals(volume.name))
                .filter(snapshot -> snapshot.ready() && !snapshot.temporary())
                .toList();
        return own.isEmpty() ? null : dice.pick(own);
    }

    private boolean cloneFrom(VolumeModel volume) {
        if (!chores.mayAddVolume()) {
            return false;
        }
        // The origin may be a deleted volume that lives on in its snapshots.
        VolumeModel origin = dice.pick(cluster.model.volumes);
        BlockSnapshot snapshot = anyOf(origin);
        if (snapshot == null) {
            chores.createVolume(VolumeModel.SIZE_BYTES_MAX, VolumeSource.ofVolume(volume.name), volume);
        } else {
            long bytes = dice.chance(0.5) ? snapshot.status().sizeBytes() : VolumeModel.SIZE_BYTES_MAX;
            chores.createVolume(bytes, VolumeSource.ofSnapshot(snapshot.name()), origin);
        }
        return true;
    }

    private boolean expand(VolumeModel volume) {
        BlockVolume resource = cluster.resource(volume);
        long before = Math.max(resource.getSpec().sizeBytes(), resource.status().sizeBytes());
        long bytes = Math.min(VolumeModel.SIZE_BYTES_MAX, before + (long) dice.oneOf(1, 16, 45, 128) * BLOCK);
        admin.change(volume, spec -> spec.withSizeBytes(bytes));
        return bytes > before;
    }

    private boolean revert(VolumeModel volume) {
        BlockSnapshot snapshot = anyOf(volume);
        if (snapshot != null) {
            admin.detach(volume);
            admin.change(volume, spec -> spec.withRevert(new RevertRequest(snapshot.name(), admin.newName())));
            chores.attachLater(volume);
        }
        return snapshot != null;
    }

    /** Whether it is a clone that was not made before its source went. */
    boolean stranded(VolumeModel clone) {
        if (clone.origin == null || !clone.inSync.isEmpty()) {
            return false;
        }
        boolean sourceGone = clone.sourceSnapshot.isEmpty()
                ? clone.origin.deleted
                : cluster.model.deletedSnapshots.contains(clone.sourceSnapshot);
        return sourceGone || clone.origin.doomed();
    }
}
