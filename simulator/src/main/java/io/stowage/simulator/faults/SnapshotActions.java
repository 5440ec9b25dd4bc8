package io.stowage.simulator.faults;

import static io.stowage.simulator.oracle.Stamps.BLOCK;

import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockSnapshotSpec;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.RevertRequest;
import io.stowage.crds.SnapshotGroup;
import io.stowage.crds.VolumeSource;
import io.stowage.protocol.Features;
import io.stowage.resources.Resources;
import io.stowage.simulator.oracle.CheckedCluster;
import io.stowage.simulator.oracle.VolumeModel;
import io.stowage.simulator.workload.Admin;
import io.stowage.simulator.world.Fault;
import io.stowage.simulator.world.SeededRandom;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Takes and deletes snapshots, and clones, expands and reverts volumes. */
final class SnapshotActions {
    private static final int SNAPSHOTS_MAX = 6;

    private final CheckedCluster cluster;
    private final SeededRandom random;
    private final Admin admin;
    private final VolumeActions volumes;
    private final Resources<BlockSnapshot> snapshots;
    private int made;

    SnapshotActions(CheckedCluster cluster, Admin admin, VolumeActions volumes) {
        this.cluster = cluster;
        this.random = cluster.world.random;
        this.admin = admin;
        this.volumes = volumes;
        this.snapshots = cluster.api.etcd.snapshots();
    }

    /** Returns whether it asked for anything. */
    boolean perform(Fault action, VolumeModel volume) {
        return switch (action) {
            case SNAPSHOT_ASKED -> take(volume);
            case GROUP_ASKED -> takeGroup();
            case SNAPSHOT_DELETED -> deleteAny();
            case SNAPSHOT_LIMIT_CHANGED -> switchLimit(volume);
            case CLONED -> cloneFrom(volume);
            case EXPANDED -> expand(volume);
            case REVERT_ASKED -> revert(volume);
            default -> throw new IllegalArgumentException(action + " is not an action on snapshots");
        };
    }

    private boolean take(VolumeModel volume) {
        boolean room = snapshots.list().size() < SNAPSHOTS_MAX;
        if (room) {
            snapshots.create(
                    BlockSnapshot.of("snap-" + ++made, new BlockSnapshotSpec(volume.name, null, random.chance(0.1))));
        }
        return room;
    }

    private boolean takeGroup() {
        if (snapshots.list().size() >= SNAPSHOTS_MAX) {
            return false;
        }
        if (cluster.model.liveVolumes().size() == 1 && volumes.mayAddVolume()) {
            volumes.createVolume();
        }
        List<String> names =
                cluster.model.liveVolumes().stream().map(volume -> volume.name).toList();
        SnapshotGroup.members("group-" + ++made, names, random.chance(0.3)).forEach(snapshots::create);
        return true;
    }

    private boolean deleteAny() {
        List<BlockSnapshot> all = snapshots.list();
        if (!all.isEmpty()) {
            admin.delete(random.pick(all));
        }
        return !all.isEmpty();
    }

    private boolean switchLimit(VolumeModel volume) {
        admin.change(volume, spec -> spec.withSnapshotSpaceLimit(spec.snapshotBytesLimit() == 0 ? "1Mi" : ""));
        return true;
    }

    /** A random ready snapshot of the volume, or null. */
    private @Nullable BlockSnapshot anyOf(VolumeModel volume) {
        List<BlockSnapshot> own = snapshots.list().stream()
                .filter(snapshot -> snapshot.getSpec().volume().equals(volume.name))
                .filter(snapshot -> snapshot.ready() && !snapshot.temporary())
                .toList();
        return own.isEmpty() ? null : random.pick(own);
    }

    private boolean cloneFrom(VolumeModel volume) {
        if (!volumes.mayAddVolume()) {
            return false;
        }
        // The origin may be a deleted volume that lives on in its snapshots.
        VolumeModel origin = random.pick(cluster.model.volumes);
        BlockSnapshot snapshot = anyOf(origin);
        if (snapshot == null) {
            volumes.createVolume(VolumeModel.SIZE_BYTES_MAX, VolumeSource.ofVolume(volume.name), volume);
        } else {
            long bytes = random.chance(0.5) ? snapshot.status().sizeBytes() : VolumeModel.SIZE_BYTES_MAX;
            volumes.createVolume(bytes, VolumeSource.ofSnapshot(snapshot.name()), origin);
        }
        return true;
    }

    private boolean expand(VolumeModel volume) {
        BlockVolume resource = cluster.resource(volume);
        long before = Math.max(resource.getSpec().sizeBytes(), resource.status().sizeBytes());
        long bytes = Math.min(VolumeModel.SIZE_BYTES_MAX, before + (long) random.oneOf(1, 16, 45, 128) * BLOCK);
        admin.change(volume, spec -> spec.withSizeBytes(bytes));
        return bytes > before;
    }

    private boolean revert(VolumeModel volume) {
        BlockSnapshot snapshot = anyOf(volume);
        if (snapshot != null) {
            cluster.machines.forEach(machine -> machine.setAnnounces(Features.INSTANT_REVERT, random.chance(0.75)));
            admin.detach(volume);
            admin.change(volume, spec -> spec.withRevert(new RevertRequest(snapshot.name(), admin.newName())));
            volumes.attachLater(volume);
        }
        return snapshot != null;
    }

    /** Whether the volume is a clone whose source went before the clone was made. */
    boolean isCloneWithoutSource(VolumeModel clone) {
        if (clone.origin == null || !clone.inSync().isEmpty()) {
            return false;
        }
        boolean sourceGone = clone.sourceSnapshot.isEmpty()
                ? clone.origin.deleted()
                : cluster.model.deletedSnapshots.contains(clone.sourceSnapshot);
        return sourceGone || clone.origin.lostAllReplicas();
    }
}
