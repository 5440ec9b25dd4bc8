package io.stowage.store;

import java.util.Collection;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** An open pool. The threading rules of {@link StoredReplica} apply. */
public interface Pool {
    UUID id();

    /** What replicas can hold in all. */
    long capacityBytes();

    long usedBytes();

    Collection<StoredReplica> replicas();

    @Nullable
    StoredReplica replica(UUID replicaId);

    /** Durably creates an empty replica, which can be found once the call is answered. The id must be new. */
    void createReplica(UUID replicaId, UUID volumeId, long sizeBytes, byte[] label, StoredReplica.Done done);

    /**
     * As {@link #createReplica}, but with the blocks that the source has once its requests in flight have ended. The two
     * share extents until either is changed. The size is at least the source's, and marks are not inherited. Answers
     * CORRUPT while the source's sums are unsure.
     */
    void cloneReplica(
            UUID sourceId, UUID replicaId, UUID volumeId, long sizeBytes, byte[] label, StoredReplica.Done done);

    /** Durably frees a replica, after its requests in flight have ended. It is not found from the call on. */
    void deleteReplica(UUID replicaId, StoredReplica.Done done);

    /**
     * Fails the pool if its disk no longer answers reads, which nothing else would show while it is idle.
     *
     * @return false if the last probe has had no answer yet
     */
    boolean probe();

    /** The listener is told the cause, once, if a write, flush or probe fails. Every request fails from then on. */
    void onFailure(Consumer<String> listener);

    /** Ends the requests in flight, makes everything durable, and releases the disk. */
    void close(Runnable closed);
}
