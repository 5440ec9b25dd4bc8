package io.stowage.backup;

import io.stowage.backup.format.Layout;
import io.stowage.replica.ByteRange;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.roaringbitmap.RoaringBitmap;

/** Converts between a page's block numbers and the volume's byte ranges. */
record PageBlocks(Layout layout, int page) {
    /** A fragmented page has too many ranges to hold at once, so its blocks are converted this many at a time. */
    static final int RANGES_MAX = 16_384;

    private static final byte[] ZEROS = new byte[Layout.BLOCK_BYTES];

    static boolean isZeros(byte[] data, int offset) {
        return Arrays.equals(data, offset, offset + Layout.BLOCK_BYTES, ZEROS, 0, Layout.BLOCK_BYTES);
    }

    /** Cuts the blocks, in order, into sets of at most that many. */
    static List<RoaringBitmap> split(RoaringBitmap blocks, int countMax) {
        List<RoaringBitmap> parts = new ArrayList<>();
        for (RoaringBitmap rest = blocks.clone(); !rest.isEmpty(); rest.andNot(parts.getLast())) {
            parts.add(rest.limit(countMax));
        }
        return parts;
    }

    ByteRange whole() {
        return new ByteRange(layout.offset(page, 0), layout.end(page));
    }

    RoaringBitmap all() {
        return RoaringBitmap.bitmapOfRange(0, layout.chunksIn(page));
    }

    List<ByteRange> ranges(RoaringBitmap blocks) {
        List<ByteRange> ranges = new ArrayList<>();
        blocks.forEach((int block) -> {
            long start = layout.offset(page, block);
            boolean continues = !ranges.isEmpty() && ranges.getLast().end() == start;
            ranges.add(new ByteRange(continues ? ranges.removeLast().start() : start, start + Layout.BLOCK_BYTES));
        });
        return ranges;
    }

    void add(ByteRange range, RoaringBitmap into) {
        long start = layout.offset(page, 0);
        into.add((range.start() - start) / Layout.BLOCK_BYTES, (range.end() - start) / Layout.BLOCK_BYTES);
    }
}
