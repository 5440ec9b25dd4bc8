package io.stowage.store.format;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;
import static io.stowage.store.StoredReplica.GRANULE_BYTES;
import static io.stowage.store.format.Refusal.damagedUnless;

import io.netty.buffer.ByteBuf;
import io.stowage.store.PoolSettings;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The sizes of a pool, and its few fixed areas. All places between its two ends that are in no such area are allocated.
 * {@link PoolSettings} explains the sizes.
 *
 * @param journalPlace where the journal's first copy starts
 * @param journalMirror where its second copy starts
 */
public record Geometry(
        long poolBytes,
        int pageBlocks,
        int fanout,
        int chunkBlocks,
        int regionGranules,
        int journalFrames,
        long journalPlace,
        long journalMirror,
        @Nullable Inheritance inheritance) {
    public static final int COPIES = 2;

    /** Each end of a pool holds a superblock and zeros, where other formats keep their signatures. */
    public static final int END_BYTES = 128 << 10;

    public static final int END_BLOCKS = END_BYTES / BLOCK_BYTES;
    public static final int JOURNAL_FRAMES_MAX = 4096;

    static final int REGION_GRANULES_MAX = 1024;

    /** 128 TiB. The rest of a larger disk stays unused. */
    private static final long PLACES_MAX = 1L << 35;

    private static final int JOURNAL_FRAMES_MIN = 16;
    private static final int POOL_BYTES_PER_JOURNAL_BYTE = 256;
    private static final int PAGES_MIN = 8;

    /** The geometry of a new pool. */
    public static Geometry of(long diskBytes, PoolSettings settings) throws Refusal {
        // The journal's two copies, and as much again for the reserves.
        long neededBytes = 2L * END_BYTES
                + 4L * settings.journalBytesMin()
                + (long) PAGES_MIN * (settings.pageBlocks() + COPIES) * BLOCK_BYTES;
        if (diskBytes < neededBytes) {
            throw new Refusal("is too small for a pool: it has " + diskBytes + " bytes, and a pool needs "
                    + Math.ceilDiv(neededBytes, 1 << 20) + " MiB");
        }
        int frames = Math.clamp(
                diskBytes / POOL_BYTES_PER_JOURNAL_BYTE / BLOCK_BYTES,
                settings.journalBytesMin() / BLOCK_BYTES,
                JOURNAL_FRAMES_MAX);
        return new Geometry(
                diskBytes,
                settings.pageBlocks(),
                settings.fanout(),
                settings.chunkBlocks(),
                settings.regionBytes() / GRANULE_BYTES,
                frames,
                END_BLOCKS,
                endPlace(diskBytes) - frames,
                null);
    }

    static Geometry read(ByteBuf in) throws Refusal {
        Geometry geometry = new Geometry(
                in.readLong(),
                in.readInt(),
                in.readInt(),
                in.readInt(),
                in.readInt(),
                in.readInt(),
                in.readLong(),
                in.readLong(),
                in.readBoolean() ? new Inheritance(ExtentLayout.read(in), in.readInt(), in.readInt()) : null);
        damagedUnless(geometry.isPossible(), "its superblock gives impossible sizes");
        return geometry;
    }

    void write(ByteBuf out) {
        out.writeLong(poolBytes)
                .writeInt(pageBlocks)
                .writeInt(fanout)
                .writeInt(chunkBlocks)
                .writeInt(regionGranules)
                .writeInt(journalFrames)
                .writeLong(journalPlace)
                .writeLong(journalMirror)
                .writeBoolean(inheritance != null);
        if (inheritance != null) {
            inheritance.extents().write(out);
            out.writeInt(inheritance.runLog()).writeInt(inheritance.runBlocks());
        }
    }

    private boolean isPossible() {
        return isPowerOfTwo(pageBlocks, 16, 256)
                && isPowerOfTwo(fanout, 4, 128)
                && isPowerOfTwo(chunkBlocks, pageBlocks, 16_384)
                && isPowerOfTwo(regionGranules, pageBytes() / GRANULE_BYTES, REGION_GRANULES_MAX)
                && journalFrames >= JOURNAL_FRAMES_MIN
                && journalFrames <= JOURNAL_FRAMES_MAX
                && journalPlace >= END_BLOCKS
                && journalPlace < PLACES_MAX
                && journalMirror >= journalPlace + journalFrames
                && journalMirror <= endPlace() - journalFrames
                && (inheritance == null
                        || (inheritance.extents().poolBytes() <= poolBytes
                                && inheritance.extents().entriesPerTableBlock() >= pageBlocks
                                && inheritance.runLog() >>> 1 == 0
                                && inheritance.runBlocks() >= 0
                                && inheritance.runBlocks()
                                        <= inheritance.extents().logFrames()));
    }

    private static boolean isPowerOfTwo(int value, int min, int max) {
        return Integer.bitCount(value) == 1 && value >= min && value <= max;
    }

    public Geometry withPoolBytes(long bytes) {
        return new Geometry(
                bytes,
                pageBlocks,
                fanout,
                chunkBlocks,
                regionGranules,
                journalFrames,
                journalPlace,
                journalMirror,
                inheritance);
    }

    /** The place after the last one that can be allocated. */
    public long endPlace() {
        return endPlace(poolBytes);
    }

    private static long endPlace(long poolBytes) {
        return Math.min(PLACES_MAX, poolBytes / BLOCK_BYTES - END_BLOCKS);
    }

    /** What lies before {@link #endPlace} and is never allocated. */
    public List<Run> fixedAreas() {
        List<Run> areas = new ArrayList<>(List.of(new Run(0, END_BLOCKS), journal(0), journal(1)));
        if (inheritance != null) {
            areas.addAll(List.of(inheritance.runTable(0), inheritance.runTable(1)));
        }
        return areas;
    }

    public Run journal(int copy) {
        return new Run(copy == 0 ? journalPlace : journalMirror, journalFrames);
    }

    /** Whether the places lie between the pool's ends, and outside the journal. */
    public boolean holds(long place, long count) {
        return place >= END_BLOCKS
                && count > 0
                && place <= endPlace() - count
                && (place >= journalPlace + journalFrames || place + count <= journalPlace)
                && (place >= journalMirror + journalFrames || place + count <= journalMirror);
    }

    public int pageBytes() {
        return pageBlocks * BLOCK_BYTES;
    }

    public long pagesIn(long bytes) {
        return Math.ceilDiv(bytes, pageBytes());
    }

    public int chunkCount() {
        return (int) Math.ceilDiv(endPlace(), chunkBlocks);
    }

    public int regionBytes() {
        return regionGranules * GRANULE_BYTES;
    }

    public int regionsIn(long bytes) {
        return (int) Math.ceilDiv(bytes, regionBytes());
    }

    /** The 64-bit words of one region's fine marks. */
    public int regionWords() {
        return Math.ceilDiv(regionGranules, Long.SIZE);
    }
}
