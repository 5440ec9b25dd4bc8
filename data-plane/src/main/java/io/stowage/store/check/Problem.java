package io.stowage.store.check;

/** One thing that is wrong with a pool. */
public record Problem(Kind kind, String message) {
    /** The names are part of the command's output. */
    public enum Kind {
        /** The superblocks, the checkpoint or the journal are damaged, so nothing else was checked. */
        CANNOT_OPEN,
        /** At two offsets, by two families, or as a node and as something else. */
        OWNED_TWICE,
        OWNED_BUT_FREE,
        USED_BUT_UNOWNED,
        /** In a fixed area, in the checkpoint's chain, or outside the pool. */
        MISPLACED,
        WRONG_COUNT,
        /** The replicas' sizes and labels leave no room for checkpoints. */
        OVERSIZED_CATALOG,
        /** One copy of a piece of metadata. The other is sound. */
        DAMAGED_COPY,
        /** Both copies of a node, now or at some earlier time. */
        LOST_NODE,
        /** A data block that fails its checksum, cannot be read, or is recorded as bad. */
        BAD_BLOCK
    }

    @Override
    public String toString() {
        return kind + ": " + message;
    }
}
