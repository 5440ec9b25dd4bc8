package io.stowage.simulator.world;

/** The paths that a run has reached. Their counts show that the faults exercise what they are meant to. */
public enum Coverage {
    REQUEST_ANSWERED,
    OPENING,
    DROP,
    EARLIER_COPY_DROPPED,
    REJOIN,
    REPLICA_ADDED,
    MARKS_CLEARED,
    NO_SPACE,
    WAITED_FOR_MEMORY,
    UNFLUSHED_BLOCK_LOST,
    TORN_BLOCK,
    BAD_BLOCK_FOUND,
    ROT_TAKEN_FOR_A_TORN_WRITE,
    UNREADABLE,
    ATTACHMENT_FAILED,
    DEPOSED_WRITE_REFUSED,
    RECOVERED,
    SNAPSHOT_TAKEN,
    CLONE_MADE,
    CLONE_COPIED_AWAY,
    MOVED,
    MOVED_WITHIN_A_NODE,
    GROWN,
    REVERTED,
    REVERTED_INSTANTLY,
    REVERTED_BY_A_COPY,
    JOINER_REVERTED,
    LAST_COPY_DESTROYED,
    LOOPS_CROSSED
}
