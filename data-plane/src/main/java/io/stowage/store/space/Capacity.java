package io.stowage.store.space;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.stowage.store.PoolSettings;
import io.stowage.store.format.Geometry;
import io.stowage.store.format.MirroredBlocks;
import java.util.function.LongSupplier;

/**
 * How much a pool may hold. Data gets the least. Beyond that come reserves for unmaps, which may need nodes before they
 * free any; for new replicas and labels; and last for the copies that a checkpoint writes before it frees the old ones.
 */
public final class Capacity {
    /** More than a record of one run takes. */
    public static final int RUN_BYTES = 11;

    private static final int POOL_BLOCKS_PER_RESERVE_BLOCK = 256;
    private static final int RESERVE_BLOCKS_MAX = 1 << 15;
    private static final int UNFOLDED_RUNS_MIN = 128;
    private static final int UNFOLDED_RUNS_MAX = 1 << 17;

    /** Two paths from a root to a leaf, in both copies. */
    public static final int WORKING_BLOCKS = 24;

    /** The last checkpoint and the next, in both copies. */
    public static final int CHECKPOINT_COPIES = 2 * Geometry.COPIES;

    private final SpaceMap map;
    private final FreeSpace free;
    private final LongSupplier catalogBytes;
    private final int reserveBlocksMin;

    public Capacity(SpaceMap map, FreeSpace free, LongSupplier catalogBytes, PoolSettings settings) {
        this.map = map;
        this.free = free;
        this.catalogBytes = catalogBytes;
        reserveBlocksMin = settings.journalBytesMin() / BLOCK_BYTES;
    }

    /** The measure of all reserves, which grows with the pool. */
    private long reserveBlocks() {
        return Math.clamp(free.placeCount() / POOL_BLOCKS_PER_RESERVE_BLOCK, reserveBlocksMin, RESERVE_BLOCKS_MAX);
    }

    /** The catalog has this much set aside. A larger one takes from the data's share. */
    private long catalogShareBlocks() {
        return reserveBlocks() / 4;
    }

    private long catalogBlocks(long moreBytes) {
        return blocksFor(catalogBytes.getAsLong() + moreBytes);
    }

    public static long blocksFor(long checkpointBytes) {
        return Math.ceilDiv(checkpointBytes, MirroredBlocks.PAYLOAD_BYTES - 32);
    }

    /** The space map is folded from this many runs on. Changes wait at twice as many. */
    public int unfoldedRunsWanted() {
        return Math.clamp(free.placeCount() / 128, UNFOLDED_RUNS_MIN, UNFOLDED_RUNS_MAX);
    }

    /** A checkpoint remembers no more runs of undiscarded segments than this. */
    public int undiscardedRunsMax() {
        return unfoldedRunsWanted() / 4;
    }

    /** A release adds runs without asking for places, so a checkpoint is always reckoned with the most. */
    private long checkpointBlocks(long catalogBlocks) {
        return catalogBlocks
                + blocksFor((2L * unfoldedRunsWanted() + UNFOLDED_RUNS_MIN + undiscardedRunsMax()) * RUN_BYTES);
    }

    /** What must stay free at any moment for the next checkpoint, if the catalog grows by so much. */
    public long nextCheckpointBlocks(long moreBytes) {
        return Geometry.COPIES * checkpointBlocks(catalogBlocks(moreBytes));
    }

    private long hardLimit(long catalogBlocks, long spaceMapBlocks) {
        return free.placeCount()
                - spaceMapBlocks
                - WORKING_BLOCKS
                - CHECKPOINT_COPIES * checkpointBlocks(catalogBlocks);
    }

    private long dataLimit(long catalogBlocks) {
        long chunks = free.geometry().chunkCount();
        long spaceMapBlocksMax = Geometry.COPIES * chunks + indexBlocks(chunks);
        return hardLimit(Math.max(catalogBlocks, catalogShareBlocks()), spaceMapBlocksMax) - reserveBlocks() / 2;
    }

    private long indexBlocks(long leaves) {
        return Geometry.COPIES * (leaves / (free.geometry().fanout() - 1) + 3);
    }

    public boolean hasRoomForData(long blocks) {
        return map.replicaBlocks() + blocks <= dataLimit(catalogBlocks(0));
    }

    public boolean hasRoomForNodes(long blocks) {
        return map.replicaBlocks() + blocks
                <= hardLimit(Math.max(catalogBlocks(0), catalogShareBlocks()), map.ownBlocks());
    }

    /** A full pool takes new replicas until they fill most of the catalog's share. The rest is left to labels. */
    public boolean hasRoomForReplica(long moreBytes) {
        long blocks = catalogBlocks(moreBytes);
        return blocks <= catalogShareBlocks() - catalogShareBlocks() / 4
                || (blocks <= reserveBlocks() / 4 * 3
                        && map.replicaBlocks() + catalogShareBlocks() <= dataLimit(blocks));
    }

    public boolean hasRoomForLabel(long moreBytes) {
        long blocks = catalogBlocks(moreBytes);
        return blocks <= catalogShareBlocks()
                || (blocks <= reserveBlocks() && map.replicaBlocks() <= hardLimit(blocks, map.ownBlocks()));
    }

    /** The data that fits if it is written in whole pages. */
    public long capacityBytes() {
        int pageCost = free.geometry().pageBlocks() + Geometry.COPIES;
        long limit = dataLimit(0);
        return Math.max(0, limit - indexBlocks(limit / pageCost))
                / pageCost
                * free.geometry().pageBytes();
    }

    /** In the measure of {@link #capacityBytes}: a whole page counts as its data alone. */
    public long usedBytes() {
        int pageBlocks = free.geometry().pageBlocks();
        long blocks = map.replicaBlocks() + dataLimit(0) - dataLimit(catalogBlocks(0));
        return Math.min(capacityBytes(), Math.ceilDiv(blocks * pageBlocks, pageBlocks + Geometry.COPIES) * BLOCK_BYTES);
    }
}
