package io.stowage.store.tree;

/** What the bytes of a node mean. The order is part of the format. */
public enum NodeKind {
    /** A place and a checksum for each block. */
    PAGE,
    /** Pointers to other nodes. */
    INDEX,
    /** A bit for each place of a chunk, set if it is used. */
    BITMAP
}
