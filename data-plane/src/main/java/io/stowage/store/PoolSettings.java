package io.stowage.store;

/**
 * Sizes that the store is free to choose. The first four apply when a pool is made or upgraded; it then keeps its own.
 *
 * @param pageBlocks blocks that one page maps: a power of two from 16 to 256
 * @param fanout children of an index node: a power of two from 4 to 128
 * @param chunkBlocks blocks that one bitmap of the space map covers: a power of two from a page's to 16,384
 * @param regionBytes what one coarse mark covers
 * @param journalBytesMin a large pool gets a longer journal. The reserves for metadata grow from this size too
 * @param tailBytes records that may wait in the scratch for the journal
 * @param markSlots regions whose fine marks outlive the process; a further one comes back wholly marked
 * @param writeSlots writes that can be at the disk at once
 */
public record PoolSettings(
        int pageBlocks,
        int fanout,
        int chunkBlocks,
        int regionBytes,
        int journalBytesMin,
        int tailBytes,
        int markSlots,
        int writeSlots) {
    public static final PoolSettings PRODUCTION =
            new PoolSettings(256, 128, 16_384, 64 << 20, 2 << 20, 4 << 20, 16_384, 256);

    /** For pools of a few MiB, in which every limit is soon reached. */
    public static final PoolSettings SMALL = new PoolSettings(16, 8, 128, 256 << 10, 256 << 10, 64 << 10, 32, 8);
}
