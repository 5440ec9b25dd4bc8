package io.stowage.store.edit;

/** How deep into the reserves of space and of the journal an edit may go. */
public enum Priority {
    /** A write that has not started, and needs new blocks. */
    NEW_DATA,
    /** A write that has not started, and needs none. */
    OVERWRITE,
    /** A caller's change to the catalog, which can be refused. */
    CATALOG,
    /** A change to a replica's regions, which cannot. */
    MARK,
    /** A write whose data is on the disk. There are no more of them than write slots. */
    LANDED,
    /** An unmap or a deletion. */
    FREEING,
    /** A fold of the space map, for which the others may be waiting. */
    FOLDING
}
