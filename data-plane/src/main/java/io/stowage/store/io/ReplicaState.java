package io.stowage.store.io;

import io.stowage.store.catalog.CatalogEntry;
import io.stowage.store.marks.Marks;

/** What a replica's requests share. Its flags are shown as they are on disk, not as they will be. */
final class ReplicaState {
    final CatalogEntry entry;
    final Marks marks;
    final RequestGate gate = new RequestGate();
    private long changedBeforeCommit;
    private int flags;

    ReplicaState(CatalogEntry entry, Marks marks) {
        this.entry = entry;
        this.marks = marks;
        flags = entry.flags();
    }

    /** The first commit that covers every change answered so far. */
    long changedBeforeCommit() {
        return changedBeforeCommit;
    }

    void changedBefore(long commit) {
        changedBeforeCommit = commit;
    }

    boolean has(int flag) {
        return (flags & flag) != 0;
    }

    void clear(int flag) {
        flags &= ~flag;
    }
}
