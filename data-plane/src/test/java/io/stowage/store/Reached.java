package io.stowage.store;

/** What the store's simulation must get to, or it proves nothing about it. */
enum Reached {
    LARGE_FAMILY,
    CLONE_OF_A_CLONE,
    WRITE_TO_A_CLONED_CLONE,
    REVERT,
    DELETION_CUT_SHORT,
    EXACT_CHANGED_BLOCKS,
    EXACT_BYTES_NOT_IN,
    EXACT_OWN_BYTES,
    EXACT_MAPPED_BYTES,
    TALL_TREE,
    OVERWRITE_IN_A_FULL_POOL,
    UNMAP_IN_A_FULL_POOL,
    DELETION_IN_A_FULL_POOL,
    REVERT_IN_A_FULL_POOL,
    LABEL_IN_A_FULL_POOL,
    GROWTH,
    COMPACTION,
    COMPACTION_OF_SHARED_BLOCKS,
    DISCARD,
    FOLD,
    CHECKPOINT,
    WRITE_REFUSED_BY_THE_HOST,
    OPENING_ON_A_FULL_HOST,
    READ_ERRORS,
    INTERRUPTIONS,
    DAMAGED_COPY,
    /** A power cut took data whose digest is in the journal, and left other data with the same checksum. */
    STALE_DATA_UNDER_A_DIGEST
}
