package io.stowage.replica;

import io.stowage.store.StoredReplica;

/** Is told whenever a target has stored a label on a replica. */
public interface LabelListener {
    /** The label has another record or volume description than before. */
    void changed(StoredReplica replica);

    /** Only generations have changed, which happens every second on a busy replica. */
    default void generationRaised(StoredReplica replica) {}
}
