package io.stowage.memory;

import static io.stowage.block.BlockDevice.BLOCK_BYTES;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Supplier;

/**
 * The memory of one export's commands. A front end takes a command's cost before it accepts the data, and gives it back
 * once the volume has answered and the answer has left. Each session has its own accounts, so one that stops reading or
 * sending holds back only itself.
 */
public final class VolumeMemory {
    /**
     * One session's accounts.
     *
     * @param others reads, flushes and trims; apart from writes, so that they do not wait behind those for a full pool
     * @param control commands that need no medium, which a paused volume still answers
     */
    public record Accounts(Budget.Account writes, Budget.Account others, Budget.Account control) {
        private long heldBytes() {
            return writes.heldBytes() + others.heldBytes();
        }
    }

    private final Supplier<Budget.Account> newAccount;
    private final List<Accounts> ofEndedSessions = new ArrayList<>();

    public VolumeMemory(Budget budget, Executor loop) {
        newAccount = () -> budget.newAccount(loop);
    }

    public VolumeMemory(Budget.Group group, Executor loop) {
        newAccount = () -> group.newAccount(loop);
    }

    /** The memory that a buffer takes, with one extra block for its alignment. */
    public static int costOf(int dataBytes) {
        return Math.max(dataBytes, BLOCK_BYTES) + BLOCK_BYTES;
    }

    /** A write that covers part of a block is copied to fill the block, and again to align it. */
    public static int costOfWrite(long offset, int dataBytes) {
        return costOf(dataBytes) * ((offset | dataBytes) % BLOCK_BYTES == 0 ? 1 : 3);
    }

    /**
     * A session inherits the accounts of one that has ended, whose commands count until the volume answers them. So
     * logging in again and again during a pause piles up nothing.
     */
    public Accounts beginSession() {
        if (ofEndedSessions.isEmpty()) {
            return new Accounts(newAccount.get(), newAccount.get(), newAccount.get());
        }
        Accounts fullest = Collections.max(ofEndedSessions, Comparator.comparingLong(Accounts::heldBytes));
        ofEndedSessions.remove(fullest);
        return fullest;
    }

    /** Keeps the accounts for the next session. The caller must have cancelled their waiting requests. */
    public void endSession(Accounts accounts) {
        ofEndedSessions.add(accounts);
    }
}
