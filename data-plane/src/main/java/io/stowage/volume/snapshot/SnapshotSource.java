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
     * Finds the granules ({@link io.stowage.store.StoredReplica#GRANULE_BYTES}) in which the snapshot does not share
     * every block with the base, or without a base, has data. A replica of version 0.1.0 gives a superset.
     */
    void changes(String snapshotId, @Nullable String baseId, ChangesDone done);

    /** As {@link #changes} without a base, but looks only at these granules, which must not change meanwhile. */
    void allocatedAmong(String snapshotId, RoaringBitmap granules, ChangesDone done);

    interface ReadDone {
        /** Takes the buffer, which is there exactly when the outcome is OK. */
        void done(Outcome outcome, @Nullable ByteBuf data);
    }

    interface ChangesDone {
        void done(Outcome outcome, RoaringBitmap granules);
    }
}
