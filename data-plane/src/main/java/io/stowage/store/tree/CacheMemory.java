package io.stowage.store.tree;

import io.stowage.loop.Permits;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;

/**
 * The one budget for the nodes of all pools of a data loop. Nodes that are in use or dirty cannot be evicted, so it may
 * be overdrawn for a moment.
 */
public final class CacheMemory {
    public static final long DEFAULT_BYTES = 128 << 20;

    private static final int SLAB_SLOTS_MAX = 448;

    /** Enough for the longest path of a tree and of the space map. */
    private static final int DIRTY_SHARE_MIN = 16;

    /** What the budget needs of a pool's cache. */
    interface User {
        void evict(TreeNode node);

        /** Those that a checkpoint has not taken yet. */
        int dirtyCount();

        void requestCheckpoint();
    }

    private final int slotsMax;
    private final IntFunction<ByteBuffer> slabs;
    private final ArrayDeque<NodeBytes> free = new ArrayDeque<>();
    private final List<User> users = new ArrayList<>();

    /** In the order in which they are considered for eviction. */
    private final LinkedHashMap<TreeNode, User> clean = new LinkedHashMap<>();

    private final Permits upgrades = new Permits(1);
    private int slotsUsed;
    private int unwritten;

    /** Takes direct memory as it is needed, and keeps it. */
    public CacheMemory(long budgetBytes) {
        this(budgetBytes, ByteBuffer::allocateDirect);
    }

    public CacheMemory(long budgetBytes, IntFunction<ByteBuffer> slabs) {
        this.slabs = slabs;
        slotsMax = Math.clamp(budgetBytes / NodeBytes.BYTES, 1, Integer.MAX_VALUE);
    }

    public long budgetBytes() {
        return (long) slotsMax * NodeBytes.BYTES;
    }

    public long usedBytes() {
        return (long) slotsUsed * NodeBytes.BYTES;
    }

    /** A large pool of format 1 is read onto the heap to be upgraded, so those take turns. */
    public Permits upgrades() {
        return upgrades;
    }

    void join(User user) {
        users.add(user);
    }

    void leave(User user) {
        users.remove(user);
    }

    NodeBytes take() {
        if (free.isEmpty()) {
            int count = Math.clamp(slotsUsed, 8, SLAB_SLOTS_MAX);
            ByteBuffer slab = slabs.apply(count * NodeBytes.BYTES);
            for (int slot = 0; slot < count; slot++) {
                free.add(new NodeBytes(slab, slot * NodeBytes.BYTES));
            }
        }
        slotsUsed++;
        return free.pop();
    }

    void giveBack(TreeNode node) {
        clean.remove(node);
        free.push(node.bytes());
        slotsUsed--;
    }

    void addClean(TreeNode node, User user) {
        clean.put(node, user);
    }

    /** Evicts until the budget holds. A node that was used since its last turn gets another. */
    void trim() {
        for (int turns = 2 * clean.size(); slotsUsed > slotsMax && turns > 0 && !clean.isEmpty(); turns--) {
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
        if (change > 0 && unwritten > slotsMax - slotsMax / 4) {
            User largest = Collections.max(users, Comparator.comparingInt(User::dirtyCount));
            if (largest.dirtyCount() > dirtyShare() / 2) {
                largest.requestCheckpoint();
            }
        }
    }

    /** A pool always has a small share, so that a neighbour whose disk hangs does not stop it. */
    boolean mayDirty(int unwrittenOfPool) {
        return unwritten < slotsMax - slotsMax / 16 || unwrittenOfPool < dirtyShare();
    }

    private int dirtyShare() {
        return Math.max(DIRTY_SHARE_MIN, slotsMax / 64);
    }
}
