package io.stowage.admin;

import io.stowage.crds.BlockVolume;
import io.stowage.crds.MoveStatus;
import io.stowage.crds.ReplicaStatus;
import io.stowage.crds.Sizes;
import io.stowage.crds.TargetStatus;
import io.stowage.resources.ResourceStore;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;

/** Describes how far a volume's rebuilds have come. */
public final class RebuildProgress {
    private RebuildProgress() {}

    /** A replica's state, such as {@code Rebuilding 40%}. */
    public static String state(ReplicaStatus replica) {
        return replica.state() == ReplicaStatus.State.REBUILDING
                ? replica.state() + " " + Objects.requireNonNullElse(replica.rebuildPercent(), 0) + "%"
                : replica.state().toString();
    }

    /** The rebuilds under way, or else the status's own message. */
    public static String summary(BlockVolume volume) {
        String rebuilds = rebuilding(volume).stream()
                .map(replica -> (volume.status().shardOf(replica) == 0
                                ? ""
                                : volume.status().roleOf(replica) + " on ") + replica.node() + ": " + state(replica))
                .collect(Collectors.joining(", "));
        String summary = rebuilds.isEmpty() ? volume.status().message() : rebuilds;
        return reconcile(volume)
                .map(text -> summary.isEmpty() ? text : summary + "; " + text)
                .orElse(summary);
    }

    /** Present during a long reconcile, which rebuilds, scrubs and snapshots wait for. */
    public static Optional<String> reconcile(BlockVolume volume) {
        return Optional.ofNullable(volume.status().target())
                .map(TargetStatus::reconcilePercent)
                .map(percent -> "its replicas are being reconciled after a crash, " + percent + "% done");
    }

    /**
     * The summary, plus the bytes used in the pools being rebuilt into. On a large volume the percentage changes so
     * seldom that a {@link Waiter} would time out.
     */
    static String progress(ResourceStore store, BlockVolume volume) {
        String summary = summary(volume).isEmpty() ? "the control plane has not answered yet" : summary(volume);
        long usedBytes = rebuilding(volume).stream()
                .flatMap(replica -> store.pools().get(replica.pool()).stream())
                .mapToLong(pool -> pool.status().usedBytes())
                .sum();
        return usedBytes == 0 ? summary : summary + " (" + Sizes.approximate(usedBytes) + " in its pool)";
    }

    /** As {@link #progress}, and it also covers the end of a move, when the status has no message. */
    static String ofMove(ResourceStore store, BlockVolume volume) {
        MoveStatus move = volume.status().move();
        return move != null && move.running() && summary(volume).isEmpty()
                ? "it is leaving pool " + move.from()
                : progress(store, volume);
    }

    public static boolean isRebuilding(BlockVolume volume) {
        return !rebuilding(volume).isEmpty();
    }

    private static List<ReplicaStatus> rebuilding(BlockVolume volume) {
        return volume.status().replicas().stream()
                .filter(replica -> replica.state() == ReplicaStatus.State.REBUILDING)
                .toList();
    }
}
