package io.stowage.volume.parity;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.stowage.store.StoredReplica;
import java.util.stream.Stream;
import org.roaringbitmap.RoaringBitmap;

/** A set of a volume's blocks. Ranges are bytes, in whole blocks. */
final class BlockSet {
    /** A bitmap counts to 2^32, and the largest volume has four times as many blocks. */
    private static final long PART_BYTES = (1L << 30) * BLOCK_BYTES;

    private final RoaringBitmap[] parts = Stream.generate(RoaringBitmap::new)
            .limit(Math.ceilDiv(StoredReplica.SIZE_BYTES_MAX, PART_BYTES))
            .toArray(RoaringBitmap[]::new);
    private long bytes;

    private interface Visitor {
        long on(RoaringBitmap part, long first, long limit);
    }

    long bytes() {
        return bytes;
    }

    long bytesIn(long start, long end) {
        return sum(start, end, RoaringBitmap::rangeCardinality);
    }

    void add(long start, long end) {
        bytes += sum(start, end, (part, first, limit) -> {
            // One by one, since a range would make a container of runs, which scattered changes then blow up.
            long added = 0;
            for (long block = first; block < limit; block++) {
                added += part.checkedAdd((int) block) ? 1 : 0;
            }
            return added;
        });
    }

    void remove(long start, long end) {
        bytes -= sum(start, end, (part, first, limit) -> {
            long had = part.rangeCardinality(first, limit);
            part.remove(first, limit);
            return had;
        });
    }

    boolean intersects(long start, long end) {
        return next(start, end) < end;
    }

    boolean contains(long start, long end) {
        return sum(start, end, (part, first, limit) -> part.contains(first, limit) ? 0 : 1) == 0;
    }

    /** The first block of the set from the start on, or the end if there is none before that. */
    long next(long start, long end) {
        for (long at = start; at < end; at += PART_BYTES - at % PART_BYTES) {
            long found = parts[(int) (at / PART_BYTES)].nextValue((int) (at % PART_BYTES / BLOCK_BYTES));
            if (found >= 0) {
                return Math.min(end, at - at % PART_BYTES + found * BLOCK_BYTES);
            }
        }
        return end;
    }

    private long sum(long start, long end, Visitor visitor) {
        long blocks = 0;
        for (long at = start; at < end; at += PART_BYTES - at % PART_BYTES) {
            long base = at - at % PART_BYTES;
            blocks += visitor.on(
                    parts[(int) (at / PART_BYTES)],
                    (at - base) / BLOCK_BYTES,
                    Math.min(end - base, PART_BYTES) / BLOCK_BYTES);
        }
        return blocks * BLOCK_BYTES;
    }
}
