package io.stowage.simulator.world;

import com.google.errorprone.annotations.FormatMethod;
import org.jspecify.annotations.Nullable;

/** The properties that every run checks. A number names the promise in the manual that the property belongs to. */
public enum Invariant {
    /** 1: each in-sync replica has what was acknowledged or read, or says that it lost its cache. */
    ACKNOWLEDGED_WRITES_ARE_ON_EVERY_REPLICA,
    /** 1: the store keeps what it answered when its process dies. */
    STORE_KEEPS_ANSWERED_WRITES,
    /** 1: nothing is acknowledged with replicas in sync on fewer nodes than minReplicas. */
    ENOUGH_REPLICAS,
    /** 2: whatever a power cut could leave on an in-sync replica is no older than the last flush. */
    FLUSHED_WRITES_ARE_DURABLE_ON_EVERY_REPLICA,
    /** 2: the store keeps what it called durable when the power fails. */
    STORE_KEEPS_FLUSHED_WRITES,
    /** 3: a read gives nothing older than what was acknowledged or read, and nothing that a read has ruled out. */
    NEVER_BACK_IN_TIME,
    /** 4: a write that begins after the volume is attached elsewhere is not acknowledged. */
    SINGLE_WRITER,
    /** 5: a read gives what was written there, or zeros. */
    NO_FOREIGN_DATA,
    /** 6: a request fails only if the data is gone or the attachment is over. */
    NO_NEEDLESS_ERROR,
    /** 7: only the replica of a deleted volume, or one that has left the record, is freed. */
    ONLY_DELETES_FREE_DATA,
    /** 8: data stays within the agent's budget, and all of it is given back. */
    MEMORY_STAYS_IN_BUDGET,
    /** 8: a disk that hangs holds up no volume that has another replica. */
    FAULTS_STAY_APART,
    /** Of the nodes that COMPARE AND WRITE one sector from the same value, at most one succeeds. */
    COMPARISONS_ARE_ATOMIC,
    /** Every node of a shared volume sees each registration that was acknowledged, whichever target has it. */
    RESERVATIONS_LAST,
    /** The target of a shared volume stays on its node for as long as that is attached. */
    TARGET_STAYS,
    /** A disk or a node that was put back to an earlier copy is detected, and its consumer is stopped. */
    NO_EARLIER_COPY_IS_USED,
    /** A replica leaves only while enough others are in sync on different nodes, and no repair waits for a move. */
    MOVES_KEEP_REDUNDANCY,
    /** A repair reads no more than is allocated. */
    REPAIR_SKIPS_HOLES,
    /** The store lists each block in which two layers differ, and no hole that both have. */
    CHANGED_BLOCKS_ARE_EXACT,
    /** A rebuild reads and writes only the blocks that each layer has changed. */
    REBUILD_COPIES_ONLY_CHANGES,
    /** An instant revert writes no data, not even to a replica that missed it. */
    REVERTS_NEED_NO_ROOM,
    /** An agent gets no request of a feature that it lacks. */
    OLDER_AGENTS_UNDERSTAND,
    /** A jump of the wall clock neither hastens nor stops a timer. */
    TIMERS_IGNORE_THE_WALL_CLOCK,
    /** Each in-sync replica has each snapshot, with what the volume had when it was taken. */
    SNAPSHOTS_KEEP_THEIR_BYTES,
    /** The snapshots of a group are of one instant, and all or none of them become Ready. */
    GROUPS_ARE_OF_ONE_INSTANT,
    /** A snapshot with a freeze is Ready only if its filesystem was frozen when it was taken. */
    FREEZES_COVER_THEIR_SNAPSHOTS,
    /** No hold of writes and no freeze outlasts its limit. */
    PAUSES_END,
    /** A snapshot is refused at its volume's limit on their space, and only there. */
    SNAPSHOTS_STAY_IN_THEIR_LIMIT,
    /** No change to a block of a replica overlaps another request for that block, and no label goes back. */
    STORE_IS_USED_RIGHTLY,
    /** After the faults, all volumes heal, with equal replicas and no marks, and deleted volumes leave nothing. */
    CONVERGES,
    /** The offline check finds each block of a pool free, or owned exactly as the maps say. */
    EVERY_BLOCK_IS_FREE_OR_OWNED,
    NO_LEAKED_BUFFER,
    /** What belongs to one of an agent's loops is not run by another. */
    STATE_STAYS_ON_ITS_LOOP,
    /** Each listed backup restores to its snapshot, a held one stays whole, and removing all leaves nothing. */
    BACKUPS_KEEP_THEIR_BYTES,
    /** Production code throws nothing, and does not spin. */
    NO_CRASH;

    @FormatMethod
    public Violation violated(String format, @Nullable Object... arguments) {
        return new Violation(this, format.formatted(arguments));
    }

    /** An error, so that no handler of exceptions in production code can swallow it. */
    public static final class Violation extends AssertionError {
        private static final long serialVersionUID = 1;

        Violation(Invariant invariant, String detail) {
            super(invariant + ": " + detail);
        }
    }
}
