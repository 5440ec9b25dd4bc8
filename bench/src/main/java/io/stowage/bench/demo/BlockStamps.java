package io.stowage.bench.demo;

import java.nio.ByteBuffer;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Knows what each block must hold. Every word of a block follows from its number and its version, so a stale, torn,
 * misplaced or damaged block differs from the expected one.
 */
final class BlockStamps {
    static final int BLOCK_BYTES = 4096;

    private final long salt = ThreadLocalRandom.current().nextLong();
    private final int[] versions;
    private long blocksChecked;
    private long wrongBlocks;
    private String firstWrong = "";

    BlockStamps(long sizeBytes) {
        versions = new int[Math.toIntExact(sizeBytes / BLOCK_BYTES)];
    }

    int blocks() {
        return versions.length;
    }

    /** Fills the buffer with the next version of its blocks. Don't read them until the write is acknowledged. */
    void stamp(ByteBuffer data, long offset, int length) {
        for (int start = 0; start < length; start += BLOCK_BYTES) {
            int block = (int) ((offset + start) / BLOCK_BYTES);
            versions[block]++;
            for (int at = 0; at < BLOCK_BYTES; at += Long.BYTES) {
                data.putLong(start + at, word(block, at));
            }
        }
    }

    void check(ByteBuffer data, long offset, int length) {
        for (int start = 0; start < length; start += BLOCK_BYTES) {
            int block = (int) ((offset + start) / BLOCK_BYTES);
            long difference = 0;
            for (int at = 0; at < BLOCK_BYTES; at += Long.BYTES) {
                difference |= data.getLong(start + at) ^ word(block, at);
            }
            blocksChecked++;
            if (difference != 0 && wrongBlocks++ == 0) {
                long found = data.getLong(start);
                firstWrong = "block %d should hold version %d, and is stamped as block %d, version %d"
                        .formatted(block, versions[block], found >>> 32, (int) found);
            }
        }
    }

    /**
     * The first word holds the block's number and version, to tell what went wrong. The other words are hashes of it.
     */
    private long word(int block, int at) {
        long stamp = (long) block << 32 | Integer.toUnsignedLong(versions[block]);
        long mixed = (stamp ^ salt) * 0x9E37_79B9_7F4A_7C15L + at;
        mixed = (mixed ^ mixed >>> 31) * 0xBF58_476D_1CE4_E5B9L;
        return at == 0 ? stamp : mixed ^ mixed >>> 29;
    }

    long blocksChecked() {
        return blocksChecked;
    }

    long wrongBlocks() {
        return wrongBlocks;
    }

    String firstWrong() {
        return firstWrong;
    }
}
