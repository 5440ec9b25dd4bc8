package io.stowage.store;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import org.roaringbitmap.RoaringBitmap;

/**
 * Where in a replica the few blocks of its model lie: in islands, with holes between them. So a small model stands for
 * a large, sparse replica with a tall tree.
 */
record Layout(int islandBlocks, int strideBlocks) {
    static final Layout DENSE = new Layout(ReplicaModel.BLOCKS_MAX, ReplicaModel.BLOCKS_MAX);

    long offset(int block) {
        return ((long) (block / islandBlocks) * strideBlocks + block % islandBlocks) * BLOCK_BYTES;
    }

    /** The size of a replica that ends with so many of the model's blocks. */
    long sizeBytes(int blocks) {
        return offset(blocks - 1) + BLOCK_BYTES;
    }

    int blocksBefore(long offset) {
        long block = offset / BLOCK_BYTES;
        return (int) Math.min(
                ReplicaModel.BLOCKS_MAX,
                block / strideBlocks * islandBlocks + Math.min(islandBlocks, block % strideBlocks));
    }

    /** The blocks from this one to the end of its island. */
    int neighbours(int block) {
        return islandBlocks - block % islandBlocks;
    }

    RoaringBitmap granules(int first, int count) {
        return ReplicaModel.granules((int) (offset(first) / BLOCK_BYTES), count);
    }
}
