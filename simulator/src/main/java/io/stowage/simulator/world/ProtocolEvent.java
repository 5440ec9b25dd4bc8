package io.stowage.simulator.world;

/** Points of the protocol at which a fault or a write does the most harm. */
public enum ProtocolEvent {
    COMMIT_SENT,
    DROP_SENT,
    JOIN_SENT,
    COMMIT_APPLIED,
    LABEL_STORING,
    COMPARING,
    MARKS_READ,
    MARKS_INHERITED,
    MARK_WINDOW_OPENED,
    MARKS_CLEARED,
    POWER_CUT_FORGOTTEN,
    WRITING,
    UNMAPPING,
    FLUSHING,
    ACKNOWLEDGED,
    REPLICA_CREATING,
    REPLICA_DELETING,
    SHARING,
    REVERTING,
    POOL_OPENING,
    ATTACHMENT_CHANGED;

    /** Whether ordinary requests cause it. */
    public boolean routine() {
        return this == WRITING || this == UNMAPPING || this == FLUSHING || this == ACKNOWLEDGED;
    }

    public interface Listener {
        /** Called from inside production code, so it must only schedule work. */
        void on(ProtocolEvent event, String node);
    }
}
