package io.stowage.backup;

import java.io.IOException;
import java.util.Optional;
import org.roaringbitmap.RoaringBitmap;

/** The snapshot that a backup copies. Thread-safe. */
public interface SnapshotContent {
    /** The unit of the bitmaps. */
    int granuleBytes();

    byte[] read(long offset, int length) throws IOException;

    /** At least the granules that are not all zeros. */
    RoaringBitmap allocated() throws IOException;

    /** At least those of the given granules that are not all zeros. */
    RoaringBitmap allocatedAmong(RoaringBitmap granules) throws IOException;

    /** At least the granules that differ from an earlier snapshot. Empty if that one is gone. */
    Optional<RoaringBitmap> changedSince(String snapshotId) throws IOException;
}
