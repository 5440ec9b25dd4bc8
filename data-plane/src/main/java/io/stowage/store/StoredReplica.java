package io.stowage.store;

import io.netty.buffer.ByteBuf;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * One replica's blocks and dirty marks.
 *
 * <p>Offsets and lengths are bytes, multiples of {@link #BLOCK_BYTES}, not empty and within the size. A read, inspection
 * or write is at most {@link #TRANSFER_BYTES_MAX}, and an unmap at most 1 GiB and a block. The caller never has a change
 * in flight together with another request for one of its blocks. Calls and callbacks run on the data loop, and no
 * callback runs inside the call that took it.
 *
 * <p>What is answered survives the death of the process. What is flushed, or called durable, survives a power cut.
 */
public interface StoredReplica {
    int BLOCK_BYTES = 4096;
    /** A megabyte that starts inside a block touches one block more. */
    int TRANSFER_BYTES_MAX = (1 << 20) + BLOCK_BYTES;
    /** Bit n of a bitmap stands for the n-th run of this many bytes. */
    int GRANULE_BYTES = 64 << 10;

    long SIZE_BYTES_MAX = 64L << 40;
    long SCAN_BYTES_MAX = 4L << 30;

    int LABEL_BYTES_MAX = 32 << 10;

    UUID id();

    UUID volumeId();

    long sizeBytes();

    /** The size of the blocks that it maps, shared or not. */
    long mappedBytes();

    /** Durably makes the replica at least this large. What is added is a hole. */
    void grow(long sizeBytes, Done done);

    /** Fails with CORRUPT unless every block is a hole or good. */
    void read(long offset, int length, ReadDone done);

    /** Reads for repair: bad blocks come back as zeros, unsure ones as they are. */
    void inspect(long offset, int length, InspectDone done);

    /** Takes the buffer. */
    void write(long offset, ByteBuf data, Done done);

    /** As {@link #write}, and durable once it is answered. Other changes may stay unflushed. */
    default void writeDurably(long offset, ByteBuf data, Done done) {
        write(offset, data, status -> {
            if (status == StoreStatus.OK) {
                flush(done);
            } else {
                done.done(status);
            }
        });
    }

    /** Either kind of write, with the checksums that its blocks had at the target. They are stored unchecked. */
    default void write(long offset, ByteBuf data, CarriedChecksums checksums, boolean durable, Done done) {
        if (durable) {
            writeDurably(offset, data, done);
        } else {
            write(offset, data, done);
        }
    }

    void unmap(long offset, int length, Done done);

    /** Makes the blocks bad until they are written or unmapped: the copy of a block that has no good copy. */
    void poison(long offset, int length, Done done);

    /** Makes every change that was answered before the call durable. */
    void flush(Done done);

    /** Finds the run of holes, or of other blocks, that starts at the offset. It may stop short of the run's end. */
    void mapping(long offset, MappingDone done);

    /** A new bitmap that holds at least every granule with a block that is not a hole, or is being written. */
    RoaringBitmap allocated();

    /** As {@link #allocated()}, but it may leave out what lies outside this range, and then costs less. */
    default RoaringBitmap allocated(long offset, long length) {
        return allocated();
    }

    /**
     * A new bitmap that holds at least every granule in which this replica differs, or is being changed to differ, from
     * another of its pool. It leaves out the extents that the two share. If the other is gone, it holds every granule.
     */
    RoaringBitmap differences(UUID otherId);

    /**
     * Finds exactly the blocks of a range that this replica does not share with another of its pool, and those that are
     * being changed in either. A hole is shared with a hole, and all beyond a replica's size is a hole. Unlike {@link
     * #differences}, this may read the disk. The range is at most {@link #SCAN_BYTES_MAX}, and may end beyond the size.
     * Where the map cannot be read, the answer is CORRUPT.
     *
     * @param otherId null to find the blocks that are not holes. If the other is gone, the answer is FAILED
     */
    default void changedBlocks(@Nullable UUID otherId, long offset, long length, BlocksDone done) {
        throw new UnsupportedOperationException("This replica cannot compare blocks");
    }

    /** Counts the bytes that this replica maps and does not share with the other. Reads the pages that differ. */
    default void bytesNotIn(UUID otherId, BytesDone done) {
        throw new UnsupportedOperationException("This replica cannot compare blocks");
    }

    /** Counts the bytes that no other replica shares, which deleting this one would free. Reads the pages that differ. */
    default void ownBytes(BytesDone done) {
        throw new UnsupportedOperationException("This replica cannot compare blocks");
    }

    /** Differs from its earlier values whenever this replica's blocks have changed places since the pool was opened. */
    default long mapVersion() {
        return 0;
    }

    /** What the layer above last stored. A new label shows once it is durable. */
    byte[] label();

    /** Replaces the label atomically and durably. Works in a full pool. */
    void storeLabel(byte[] label, Done done);

    /**
     * A new bitmap of the dirty granules. A change marks its granules inside the call. Marks outlive the process, and
     * after a power cut they come back as a coarser superset.
     */
    RoaringBitmap marks();

    /** Adds marks durably. Borrows the bitmap for the call. */
    void addMarks(RoaringBitmap granules, Done done);

    /** Starts to note which granules are marked from now on, in place of an earlier window. */
    void openMarkWindow();

    /** Clears each mark that was not set again since the window opened, and closes it. Does nothing without a window. */
    void clearMarksBeforeWindow();

    /** A power cut hit this replica while it had marks, so it may lack answered changes. Stays until it is cleared. */
    boolean lostCache();

    /** Durably clears {@link #lostCache}. */
    void clearLostCache(Done done);

    /** Set along with {@link #lostCache}. While it is, a marked block that misses its sum is unsure, not bad. */
    boolean sumsUnsure();

    /** Flushes, then durably clears {@link #sumsUnsure}: the caller has rewritten every unsure block. */
    void clearSumsUnsure(Done done);

    interface Done {
        void done(StoreStatus status);
    }

    interface ReadDone {
        /** Takes the buffer, which is there exactly when the status is OK. */
        void done(StoreStatus status, @Nullable ByteBuf data);
    }

    interface InspectDone {
        /** Takes the buffer, which is there exactly when the status is OK; then there is a state for each block. */
        void done(StoreStatus status, @Nullable ByteBuf data, List<BlockState> states);
    }

    interface BlocksDone {
        /** Bit n stands for the n-th block from the offset. The bitmap is the caller's, and counts only with OK. */
        void done(StoreStatus status, RoaringBitmap blocks);
    }

    interface BytesDone {
        void done(StoreStatus status, long bytes);
    }

    interface MappingDone {
        void done(StoreStatus status, boolean mapped, long lengthBytes);
    }
}
