package io.stowage.volume;

/** Where an {@link Incarnation} stands. It passes through these in order, and may skip ahead to the last two. */
sealed interface IncarnationState {
    /** It waits for the in-sync replicas to answer its fence. */
    record FencingReplicas() implements IncarnationState {}

    /** It drops the replicas that it cannot use, loads the dirty marks, and records this boot of the node. */
    record Preparing() implements IncarnationState {}

    record Serving() implements IncarnationState {}

    /** It flushes for a clean detach. It no longer drops replicas, so a lost one can hold it up for ever. */
    record Closing() implements IncarnationState {}

    /** Its links are down, and none of its tasks runs any more. */
    record Ended() implements IncarnationState {}
}
