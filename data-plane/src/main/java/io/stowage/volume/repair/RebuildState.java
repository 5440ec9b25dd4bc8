package io.stowage.volume.repair;

/**
 * Where a {@link ReplicaRebuild} stands. It goes through Preparing and Copying once for each snapshot that the joiner
 * lacks, and a last time for the head. While a snapshot is pending it neither starts a copy nor joins, since the
 * joiner would miss that snapshot.
 */
sealed interface RebuildState {
    /** The states that have a copy, whose layer stays pinned. */
    sealed interface WithCopy extends RebuildState {
        LayerCopy copy();
    }

    /** The joiner frees its deleted snapshots, and stores the volume's present size and record. */
    record Preparing() implements RebuildState {}

    record WaitingToPrepare() implements RebuildState {}

    /** A layer is copied, and then either kept as a snapshot or, if it is the head, flushed. */
    record Copying(LayerCopy copy) implements WithCopy {}

    record WaitingToJoin(LayerCopy copy) implements WithCopy {}

    /** The joiner has everything, and membership has been asked to admit it. */
    record AwaitingAdmission(LayerCopy copy) implements WithCopy {}

    /** The joiner is in sync, or its link is down. */
    record Stopped() implements RebuildState {}
}
