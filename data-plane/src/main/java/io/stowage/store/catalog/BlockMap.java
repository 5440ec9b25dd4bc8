package io.stowage.store.catalog;

import io.stowage.store.tree.Tree;

/** The blocks of one replica, or of one that was deleted or reverted and whose blocks are being freed. */
public final class BlockMap {
    private final Tree tree;
    private long splitAt;
    private long changedAt;
    private long mappedBlocks;
    private long version;
    private boolean retired;

    BlockMap(Tree tree) {
        this.tree = tree;
    }

    public Tree tree() {
        return tree;
    }

    public int number() {
        return tree.number();
    }

    /** When its history parted from that of the map before it, by the family's clock. */
    public long splitAt() {
        return splitAt;
    }

    void splitAt(long time) {
        splitAt = time;
    }

    /** When its content last changed, by the family's clock. A copy starts with its source's time. */
    public long changedAt() {
        return changedAt;
    }

    public long mappedBlocks() {
        return mappedBlocks;
    }

    /** Counts changes since the pool was opened. */
    public long version() {
        return version;
    }

    void changed(long time, long moreBlocks) {
        changedAt = time;
        mappedBlocks = Math.max(0, mappedBlocks + moreBlocks);
        version++;
    }

    public boolean isRetired() {
        return retired;
    }

    void retire() {
        retired = true;
    }
}
