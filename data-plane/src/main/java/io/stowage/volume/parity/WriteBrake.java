package io.stowage.volume.parity;

import io.stowage.block.BlockDevice;
import io.stowage.volume.io.RequestQueue;
import java.util.ArrayDeque;
import java.util.Queue;

/**
 * Holds the answers to writes while hot is over its budget, so that they run at the fold's speed. The writes themselves are
 * done and unlocked, so they keep no fold and no snapshot waiting.
 */
final class WriteBrake {
    /** The fold starts at the budget, and has this much, or a quarter of the budget, to keep writes from waiting. */
    private static final long HEADROOM_BYTES_MAX = 32 << 20;

    private final HotMap map;
    private final RequestQueue requests;
    private final Queue<BlockDevice.Done> held = new ArrayDeque<>();

    /** Zero while nothing can be folded. Hot then takes any free space of its pools. */
    private long budgetBytes;

    /** What hot was over its budget when the brake was put on. Half of all that is folded pays it back. */
    private long borrowedBytes;

    WriteBrake(HotMap map, RequestQueue requests) {
        this.map = map;
        this.requests = requests;
    }

    void acknowledge(BlockDevice.Done done) {
        if (held.isEmpty() && !isOver(headroomBytes())) {
            requests.acknowledge(done);
        } else {
            held.add(done);
        }
    }

    /** Whether writes wait, or soon will. */
    boolean near() {
        return isOver(0);
    }

    private boolean isOver(long marginBytes) {
        return budgetBytes != 0 && map.unfoldedBytes() > budgetBytes + borrowedBytes + marginBytes;
    }

    private long headroomBytes() {
        return Math.min(budgetBytes / 4, HEADROOM_BYTES_MAX);
    }

    /** Zero takes the brake off. */
    void setBudget(long bytes) {
        if (bytes != budgetBytes) {
            budgetBytes = bytes;
            borrowedBytes = Math.max(0, map.unfoldedBytes() - bytes);
        }
        release();
    }

    void folded(long bytes) {
        borrowedBytes = map.unfoldedBytes() <= budgetBytes ? 0 : Math.max(0, borrowedBytes - bytes / 2);
    }

    private void release() {
        while (!held.isEmpty() && !isOver(headroomBytes())) {
            requests.acknowledge(held.remove());
        }
    }
}
