package io.stowage.store.format;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;
import static io.stowage.store.StoredReplica.GRANULE_BYTES;
import static io.stowage.store.format.Refusal.damagedUnless;

import io.netty.buffer.ByteBuf;

/**
 * Where things are in a pool of format 1: head, two logs and table of copy 0; the extents; table and two logs of copy 1;
 * tail. An upgraded pool keeps its extents and their tables where they are.
 *
 * @param logFrames the length of each of the four logs
 */
public record ExtentLayout(long poolBytes, int extentBlocks, int regionGranules, int logFrames, int extentCount) {
    private static final int EXTENTS_MIN = 3;
    private static final int EXTENTS_MAX = 1 << 21;
    private static final int LOG_FRAMES_MIN = 32;
    private static final int LOG_FRAMES_MAX = 1 << 15;
    private static final int DATA_ALIGNMENT_BLOCKS_MAX = 256;
    private static final int ENTRIES_PER_TABLE_BLOCK = 512;

    static ExtentLayout read(ByteBuf in) throws Refusal {
        ExtentLayout layout = new ExtentLayout(in.readLong(), in.readInt(), in.readInt(), in.readInt(), in.readInt());
        damagedUnless(layout.isPossible(), "its superblock gives impossible sizes");
        return layout;
    }

    void write(ByteBuf out) {
        out.writeLong(poolBytes)
                .writeInt(extentBlocks)
                .writeInt(regionGranules)
                .writeInt(logFrames)
                .writeInt(extentCount);
    }

    private boolean isPossible() {
        return Integer.bitCount(extentBlocks) == 1
                && Integer.bitCount(regionGranules) == 1
                && extentBlocks >= GRANULE_BYTES / BLOCK_BYTES
                && regionGranules > 0
                && regionGranules <= Geometry.REGION_GRANULES_MAX
                && (long) extentBlocks * BLOCK_BYTES <= (long) regionGranules * GRANULE_BYTES
                && logFrames >= LOG_FRAMES_MIN
                && logFrames <= LOG_FRAMES_MAX
                && extentCount >= EXTENTS_MIN
                && extentCount <= EXTENTS_MAX
                && neededBytes() <= poolBytes;
    }

    public long neededBytes() {
        return (logPlace(1, 2) + Geometry.END_BLOCKS) * BLOCK_BYTES;
    }

    /** The length of one copy of one extent's table. */
    public int tableBlocks() {
        return Math.max(1, extentBlocks / ENTRIES_PER_TABLE_BLOCK);
    }

    public int entriesPerTableBlock() {
        return extentBlocks / tableBlocks();
    }

    public long logPlace(int copy, int log) {
        return (copy == 0 ? Geometry.END_BLOCKS : tablePlace(1, extentCount)) + (long) log * logFrames;
    }

    public long tablePlace(int copy, int extent) {
        return (copy == 0 ? logPlace(0, 2) : dataPlace(extentCount)) + (long) extent * tableBlocks();
    }

    public long dataPlace(int extent) {
        long alignment = Math.min(extentBlocks, DATA_ALIGNMENT_BLOCKS_MAX);
        return ((tablePlace(0, extentCount) + alignment - 1) & -alignment) + (long) extent * extentBlocks;
    }

    public int extentsIn(long bytes) {
        return (int) Math.ceilDiv(bytes, (long) extentBlocks * BLOCK_BYTES);
    }

    public int regionsIn(long bytes) {
        return (int) Math.ceilDiv(bytes, (long) regionGranules * GRANULE_BYTES);
    }
}
