package io.stowage.operator.planner;

import io.stowage.crds.BackupMarks;
import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.Sizes;
import io.stowage.crds.Snapshot;
import io.stowage.crds.SnapshotSpace;
import io.stowage.operator.planner.view.SnapshotIndex;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Compares what a volume's snapshots held at their last count with the volume's limit. */
final class SnapshotSpaceLimit {
    private SnapshotSpaceLimit() {}

    /** A restore or a standby cannot go on without its snapshots, so the limit applies only once it is in use. */
    static boolean reached(BlockVolume volume) {
        long limitBytes = volume.getSpec().snapshotBytesLimit();
        return limitBytes > 0 && heldBytes(volume) >= limitBytes && !BackupMarks.restoring(volume);
    }

    /**
     * Whether the count includes a snapshot that is deleted or being deleted. Refusing by that count would refuse a
     * user who has just made room.
     */
    static boolean mayFall(BlockVolume volume, SnapshotIndex index) {
        Map<String, BlockSnapshot> resources = index.boundTo(volume.volumeId());
        Set<Long> staying = volume.status().snapshots().stream()
                .filter(snapshot -> {
                    BlockSnapshot resource = resources.get(snapshot.id());
                    return !snapshot.deleting() && (resource == null || !resource.isMarkedForDeletion());
                })
                .map(Snapshot::serial)
                .collect(Collectors.toSet());
        SnapshotSpace space = volume.status().snapshotSizes().orElse(null);
        return space != null && space.snapshots().stream().anyMatch(size -> !staying.contains(size.serial()));
    }

    static String refusal(BlockVolume volume) {
        return "the snapshots of volume " + volume.name() + " hold " + Sizes.approximate(heldBytes(volume))
                + ", and its snapshotSpaceLimit is " + volume.getSpec().snapshotSpaceLimit()
                + ": delete snapshots, or raise the limit";
    }

    private static long heldBytes(BlockVolume volume) {
        SnapshotSpace space = volume.status().snapshotSizes().orElse(null);
        return space == null ? 0 : space.heldBytes();
    }
}
