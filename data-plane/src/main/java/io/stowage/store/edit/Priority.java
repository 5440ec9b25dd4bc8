package io.stowage.store.edit;

/** How deep into the reserves of space and of the journal an edit may go. */
public enum Priority {
    /** A write that has not started, and needs new blocks. */
    NEW_DATA,
    /** A write that has not started, and needs none. */
    OVERWRITE,
    /** A caller's change to the catalog, which can be refused. */
    CATALOG,
    /** A write that has landed, or a mark. Neither can be refused. */
    METADATA,
    /** An unmap or a deletion. */
    FREEING,
    /** A fold of the space map, for which the others may be waiting. */
    FOLDING
}
