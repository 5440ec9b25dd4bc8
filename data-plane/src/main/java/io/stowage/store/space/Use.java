package io.stowage.store.space;

/** What a place holds. The order is part of the format. */
public enum Use {
    DATA,
    /** A node of a replica's map. */
    NODE,
    /** A node of the space map. */
    SPACE_NODE
}
