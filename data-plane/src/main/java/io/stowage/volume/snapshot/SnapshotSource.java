package io.stowage.volume.snapshot;

import io.netty.buffer.ByteBuf;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** Reads a volume's snapshots. The rules of {@link io.stowage.block.BlockDevice} apply, but ranges are whole blocks. */
public interface SnapshotSource {
    enum Outcome {
        OK,
        /** No replica has a good copy of a block. */
        UNREADABLE,
        /** The snapshot is deleted, or not taken yet, or ends before the range does. */
        NO_SNAPSHOT,
        DETACHED
    }

    void read(String snapshotId, long offset, int length, ReadDone done);

    /**
     * Finds a superset of the granules ({@link io.stowage.store.StoredReplica#GRANULE_BYTES}) in which the snapshot
     * differs from the base, or without a base, from all zeros.
     */
    void changes(String snapshotId, @Nullable String baseId, ChangesDone done);

    interface ReadDone {
        /** Takes the buffer, which is there exactly when the outcome is OK. */
        void done(Outcome outcome, @Nullable ByteBuf data);
    }

    interface ChangesDone {
        void done(Outcome outcome, RoaringBitmap granules);
    }
}
