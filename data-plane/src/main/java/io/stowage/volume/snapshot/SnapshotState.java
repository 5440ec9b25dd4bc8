package io.stowage.volume.snapshot;

import io.stowage.protocol.v1.Snapshot;

/** How far an incarnation is with taking a snapshot. It takes one at a time. */
sealed interface SnapshotState {
    record Idle() implements SnapshotState {}

    /** The replicas flush, the barrier waits for its lock, or the replicas take the snapshot. */
    record Taking() implements SnapshotState {}

    /** Every in-sync replica has the snapshot, but the record does not say so yet. */
    record Uncommitted(Snapshot snapshot) implements SnapshotState {}

    /** A replica had no room for the snapshot. The next attempt waits for a timer. */
    record BackingOff() implements SnapshotState {}
}
