package io.stowage.store.tree;

import io.stowage.loop.Loop;
import io.stowage.loop.SharedTurn;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;

/**
 * The cached nodes of one loop's pools. A loop may use what the others leave of the agent's {@link CacheSlots}, and
 * evicts down to its pools' share when those are overdrawn. Nodes that are in use or dirty cannot be evicted, so they
 * may be overdrawn for a moment.
 */
public final class CacheMemory {
    public static final long DEFAULT_BYTES = 128 << 20;

    /** Enough for the longest path of a tree and of the space map. */
    private static final int DIRTY_SHARE_MIN = 16;

    /** What the budget needs of a pool's cache. */
    interface User {
        void evict(TreeNode node);

        /** Those that a checkpoint has not taken yet. */
        int dirtyCount();

        void requestCheckpoint();
    }

    private final CacheSlots slots;
    private final List<User> users = new ArrayList<>();

    /** In the order in which they are considered for eviction. */
    private final LinkedHashMap<TreeNode, User> clean = new LinkedHashMap<>();

    private final AtomicBoolean trimAsked = new AtomicBoolean();

    // Other loops read these two.
    private final AtomicInteger pools = new AtomicInteger();
    private final AtomicInteger slotsUsed = new AtomicInteger();

    private int unwritten;

    /** For a process with one loop. */
    public CacheMemory(long budgetBytes) {
        slots = new CacheSlots(budgetBytes);
    }

    public CacheMemory(long budgetBytes, IntFunction<ByteBuffer> slabs) {
        slots = new CacheSlots(budgetBytes, slabs);
    }

    /** For one of several loops. */
    public CacheMemory(CacheSlots slots, Loop loop) {
        this.slots = slots;
        // An idle loop makes no attempt, and would keep what it has borrowed.
        slots.onOverdraft(() -> {
            if (isAboveShare() && trimAsked.compareAndSet(false, true)) {
                loop.execute(() -> {
                    trimAsked.set(false);
                    trim();
                });
            }
        });
    }

    /** This loop's part. */
    public long usedBytes() {
        return (long) slotsUsed.get() * NodeBytes.BYTES;
    }

    /** A large pool of format 1 is read onto the heap to be upgraded, so those take turns. */
    public SharedTurn upgrades() {
        return slots.upgrades();
    }

    void join(User user) {
        users.add(user);
        pools.incrementAndGet();
        slots.countPools(1);
    }

    void leave(User user) {
        if (users.remove(user)) {
            pools.decrementAndGet();
            slots.countPools(-1);
        }
    }

    NodeBytes take() {
        slotsUsed.incrementAndGet();
        return slots.take();
    }

    void giveBack(TreeNode node) {
        clean.remove(node);
        slots.giveBack(node.bytes());
        slotsUsed.decrementAndGet();
    }

    void addClean(TreeNode node, User user) {
        clean.put(node, user);
    }

    /** Evicts until the budget holds. A node that was used since its last turn gets another. */
    void trim() {
        for (int turns = 2 * clean.size();
                slots.isOverdrawn() && isAboveShare() && turns > 0 && !clean.isEmpty();
                turns--) {
            Map.Entry<TreeNode, User> oldest = clean.pollFirstEntry();
            TreeNode node = oldest.getKey();
            if (node.isPinned() || node.takeUse()) {
                clean.put(node, oldest.getValue());
            } else {
                oldest.getValue().evict(node);
            }
        }
    }

    void countUnwritten(int change) {
        unwritten += change;
        if (change > 0 && unwritten > share() - share() / 4) {
            User largest = Collections.max(users, Comparator.comparingInt(User::dirtyCount));
            if (largest.dirtyCount() > dirtyShare() / 2) {
                largest.requestCheckpoint();
            }
        }
    }

    /** A pool always has a small share, so that a neighbour whose disk hangs does not stop it. */
    boolean mayDirty(int unwrittenOfPool) {
        return unwritten < share() - share() / 16 || unwrittenOfPool < dirtyShare();
    }

    private int dirtyShare() {
        return Math.max(DIRTY_SHARE_MIN, share() / 64);
    }

    private int share() {
        return slots.shareOf(pools.get());
    }

    private boolean isAboveShare() {
        return slotsUsed.get() > share();
    }
}
