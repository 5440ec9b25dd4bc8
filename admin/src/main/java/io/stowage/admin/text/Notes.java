package io.stowage.admin.text;

import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.ReplicaStatus;
import io.stowage.crds.ScrubStatus;
import io.stowage.crds.Sizes;
import io.stowage.crds.StoragePool;
import io.stowage.crds.StoragePoolSpec;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What the command and the web page say beside a resource. A note is empty when there is nothing to say. */
public final class Notes {
    private Notes() {}

    public static String of(ScrubStatus scrub) {
        return Sizes.approximate(scrub.checkedBytes()) + " checked, " + scrub.repairedBlocks() + " blocks repaired, "
                + scrub.unrecoverableBlocks() + " unrecoverable";
    }

    public static String of(ReplicaStatus replica) {
        return joined(
                switch (replica.fate()) {
                    case STAY -> "";
                    case RETIRE -> "leaving";
                    case GONE -> "given up";
                },
                replica.temporary() ? "temporary" : "",
                replica.presence() == ReplicaStatus.Presence.LOST ? "its pool has lost it" : "",
                replica.awaySince().isEmpty() ? "" : "away since " + replica.awaySince(),
                replica.message());
    }

    public static String of(StoragePool pool) {
        StoragePoolSpec spec = pool.getSpec();
        int unknown = pool.status().unknownReplicaCount();
        return joined(
                spec.forget() ? "forgotten" : "",
                spec.drain() ? (pool.vacated() ? "drained" : "draining") : "",
                pool.status().evacuation().isEmpty()
                        ? ""
                        : "evacuating: " + pool.status().evacuation(),
                spec.cordoned() ? "cordoned" : "",
                unknown == 0 ? "" : "replicas that no volume names: " + unknown + " (see 'stowage recover')",
                pool.status().limitedByHost()
                        ? "its host's filesystem has "
                                + Sizes.approximate(pool.status().freeBytes()) + " free"
                        : "",
                pool.status().growthError(),
                pool.status().message());
    }

    public static String limits(BlockVolumeSpec spec) {
        return joined(
                spec.iopsLimit() == 0 ? "" : spec.iopsLimit() + " IOPS",
                spec.bytesPerSecondLimit() == 0 ? "" : spec.bandwidthLimit() + " a second",
                spec.rebuildBytesPerSecondLimit() == 0 ? "" : "rebuilds at " + spec.rebuildLimit() + " a second",
                spec.snapshotBytesLimit() == 0 ? "" : spec.snapshotSpaceLimit() + " for snapshots");
    }

    private static String joined(String... notes) {
        return Stream.of(notes).filter(note -> !note.isEmpty()).collect(Collectors.joining("; "));
    }
}
