package io.stowage.volume.snapshot;

import io.netty.buffer.ByteBuf;
import io.stowage.replica.ByteRange;
import io.stowage.replica.ChangeList;
import org.jspecify.annotations.Nullable;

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
     * Finds the blocks that the snapshot does not share with the base or, without a base, in which it has data. The answer may stop short of
     * the range's end. A replica of version 0.1.0 gives a superset.
     */
    void changes(String snapshotId, @Nullable String baseId, ByteRange within, ChangesDone done);

    interface ReadDone {
        /** Takes the buffer, which is there exactly when the outcome is OK. */
        void done(Outcome outcome, @Nullable ByteBuf data);
    }

    interface ChangesDone {
        /** The list is there exactly when the outcome is OK. */
        void done(Outcome outcome, @Nullable ChangeList changes);
    }
}
