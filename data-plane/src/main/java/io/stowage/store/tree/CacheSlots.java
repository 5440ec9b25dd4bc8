package io.stowage.store.tree;

import io.stowage.loop.SharedTurn;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;

/** The memory of all pools' cached nodes, which the loops share. It takes direct memory as needed, and keeps it. */
public final class CacheSlots {
    private static final int SLAB_SLOTS_MAX = 448;

    private final int slotsMax;
    private final IntFunction<ByteBuffer> slabs;
    private final ArrayDeque<NodeBytes> free = new ArrayDeque<>();
    private final List<Runnable> onOverdraft = new CopyOnWriteArrayList<>();
    private final AtomicInteger used = new AtomicInteger();
    private final AtomicInteger pools = new AtomicInteger();
    private final SharedTurn upgrades = new SharedTurn();

    public CacheSlots(long budgetBytes) {
        this(budgetBytes, ByteBuffer::allocateDirect);
    }

    public CacheSlots(long budgetBytes, IntFunction<ByteBuffer> slabs) {
        this.slabs = slabs;
        slotsMax = Math.clamp(budgetBytes / NodeBytes.BYTES, 1, Integer.MAX_VALUE);
    }

    public long budgetBytes() {
        return (long) slotsMax * NodeBytes.BYTES;
    }

    public long usedBytes() {
        return (long) used.get() * NodeBytes.BYTES;
    }

    SharedTurn upgrades() {
        return upgrades;
    }

    /** The listener runs on the thread that takes a slot beyond the budget. */
    void onOverdraft(Runnable listener) {
        onOverdraft.add(listener);
    }

    void countPools(int change) {
        pools.addAndGet(change);
    }

    /** The slots that so many of the open pools can count on. */
    int shareOf(int poolCount) {
        return (int) ((long) slotsMax * poolCount / Math.max(1, pools.get()));
    }

    boolean isOverdrawn() {
        return used.get() > slotsMax;
    }

    synchronized NodeBytes take() {
        if (free.isEmpty()) {
            int count = Math.clamp(used.get(), 8, SLAB_SLOTS_MAX);
            ByteBuffer slab = slabs.apply(count * NodeBytes.BYTES);
            for (int slot = 0; slot < count; slot++) {
                free.add(new NodeBytes(slab, slot * NodeBytes.BYTES));
            }
        }
        if (used.incrementAndGet() > slotsMax) {
            onOverdraft.forEach(Runnable::run);
        }
        return free.pop();
    }

    synchronized void giveBack(NodeBytes slot) {
        free.push(slot);
        used.decrementAndGet();
    }
}
