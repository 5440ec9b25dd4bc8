package io.stowage.volume.parity;

import io.stowage.block.BlockDevice;
import io.stowage.volume.io.RequestQueue;
import java.util.ArrayDeque;
import java.util.Queue;

/**
 * Holds the answers to writes while hot is over its budget, so that they run at the fold's speed. The writes themselves are done and unlocked, so they keep no fold and no snapshot waiting.
 */
final class WriteBrake {
    /** The fold starts at the budget, and has this much, or a quarter of the budget, to keep writes from waiting. */
    private static final long HEADROOM_BYTES_MAX = 32 << 20;

    /** While nothing can be folded, hot borrows free space of its pools, up to so many budgets in all. */
    private static final int CEILING_BUDGETS = 4;

    /** Where writes wait. */
    enum Mode {
        OFF,
        AT_BUDGET,
        AT_CEILING
    }

    private final HotMap map;
    private final RequestQueue requests;
    private final Queue<BlockDevice.Done> held = new ArrayDeque<>();
    private Mode mode = Mode.OFF;
    private long budgetBytes;

    /** What hot was over its budget when the brake was put on. Half of all that is folded pays it back. */
    private long borrowedBytes;

    /** The least that hot has been over this budget, as by a conversion. The ceiling lies on top of it. */
    private long inheritedBytes;

    WriteBrake(HotMap map, RequestQueue requests) {
        this.map = map;
        this.requests = requests;
    }

    void acknowledge(BlockDevice.Done done) {
        if (held.isEmpty() && !holds()) {
            requests.acknowledge(done);
        } else {
            held.add(done);
        }
    }

    /** Whether writes wait for the fold, or soon will. */
    boolean near() {
        return mode == Mode.AT_BUDGET && map.unfoldedBytes() > budgetBytes + borrowedBytes;
    }

    boolean atCeiling() {
        return map.unfoldedBytes() > inheritedBytes + CEILING_BUDGETS * budgetBytes;
    }

    private boolean holds() {
        long headroomBytes = Math.min(budgetBytes / 4, HEADROOM_BYTES_MAX);
        return switch (mode) {
            case OFF -> false;
            case AT_BUDGET ->
                map.unfoldedBytes() > budgetBytes + borrowedBytes + headroomBytes || (borrowedBytes > 0 && atCeiling());
            case AT_CEILING -> atCeiling();
        };
    }

    void set(long bytes, Mode next) {
        long overBytes = Math.max(0, map.unfoldedBytes() - bytes);
        inheritedBytes = bytes == budgetBytes ? Math.min(inheritedBytes, overBytes) : overBytes;
        if (bytes != budgetBytes || next != mode) {
            borrowedBytes = overBytes;
        }
        budgetBytes = bytes;
        mode = next;
        while (!held.isEmpty() && !holds()) {
            requests.acknowledge(held.remove());
        }
    }

    void folded(long bytes) {
        borrowedBytes = map.unfoldedBytes() <= budgetBytes ? 0 : Math.max(0, borrowedBytes - bytes / 2);
    }
}
