package io.stowage.volume.repair;

import io.stowage.protocol.v1.Snapshot;
import io.stowage.replica.Request;
import io.stowage.volume.link.Link;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The volume's layers, as repairs and requests need them. A layer is the head ({@link Request#HEAD}), which takes the
 * writes, or a snapshot, named by its serial.
 */
public interface VolumeLayers {
    /** The snapshots that can be read, oldest first. */
    List<Snapshot> liveSnapshots();

    /** Null if the snapshot cannot be read: it is deleted, not taken yet, or missing on a salvaged replica. */
    @Nullable
    Snapshot liveSnapshot(String id);

    /** Even a pinned snapshot may be missing on a replica that joined after its deletion. */
    boolean onAllInSync(long layer);

    /** Whether a snapshot is being taken and is not committed yet. No replica may join then, as it would lack it. */
    boolean snapshotPending();

    /** Keeps the replicas' copies of the layer until {@link #unpin}, even if the user deletes it. */
    void pin(long layer);

    void unpin(long layer);

    /** Frees one replica's copies of deleted snapshots, and of attempts that were never committed. */
    void prune(Link link, Runnable next);
}
