package io.stowage.volume.snapshot;

import io.stowage.loop.Loop;
import io.stowage.protocol.v1.Snapshot;
import io.stowage.volume.lock.RangeLocks;

/** How far an incarnation is with taking a snapshot. It takes one at a time. */
sealed interface SnapshotState {
    record Idle() implements SnapshotState {}

    /** An attempt is under way, so no replica may be admitted. */
    sealed interface Pending extends SnapshotState {
        Snapshot snapshot();

        Freeze freeze();
    }

    /** The filesystem freezes, the replicas flush, the barrier waits for its lock, or the replicas take the snapshot. */
    record Taking(Snapshot snapshot, Freeze freeze) implements Pending {}

    /** Every in-sync replica has the snapshot, and changes wait until the other members of its group are that far. */
    record Holding(Snapshot snapshot, Freeze freeze, RangeLocks.Claim barrier, Loop.Timer limit) implements Pending {}

    /**
     * Every in-sync replica has the snapshot, but the record does not say so yet.
     *
     * @param round of the release that ended its hold, or empty
     */
    record Uncommitted(Snapshot snapshot, Freeze freeze, String round) implements Pending {}

    /** An attempt was given up. The next one waits for a timer. */
    record BackingOff() implements SnapshotState {}
}
