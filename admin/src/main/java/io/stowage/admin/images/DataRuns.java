package io.stowage.admin.images;

import io.stowage.crds.Sizes;
import java.nio.ByteBuffer;

/** Finds the blocks of a buffer that are not all zeros. The buffer holds whole blocks. */
final class DataRuns {
    static final int BLOCK_BYTES = (int) Sizes.BLOCK_BYTES;

    private static final ByteBuffer ZEROS = ByteBuffer.allocateDirect(BLOCK_BYTES);

    private DataRuns() {}

    /** Moves the position past the next run of such blocks, and returns that run. It is empty if there is none. */
    static ByteBuffer next(ByteBuffer blocks, int bytesMax) {
        int start = blocks.position();
        while (start < blocks.limit() && isZeros(blocks, start)) {
            start += BLOCK_BYTES;
        }
        int end = start;
        while (end < blocks.limit() && end - start < bytesMax && !isZeros(blocks, end)) {
            end += BLOCK_BYTES;
        }
        blocks.position(end);
        return blocks.slice(start, end - start);
    }

    private static boolean isZeros(ByteBuffer blocks, int at) {
        return blocks.slice(at, BLOCK_BYTES).mismatch(ZEROS) < 0;
    }
}
