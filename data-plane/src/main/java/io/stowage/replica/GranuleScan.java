package io.stowage.replica;

import static io.stowage.store.StoredReplica.GRANULE_BYTES;

import io.stowage.loop.Loop;
import io.stowage.store.StoredReplica;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Finds the granules in which two layers differ, for a request that must cover a long range within the replica's
 * deadline. The set is exact as far as {@link ChangeScan}s get in the given time. For the rest it is the superset that
 * the store knows without reading.
 */
final class GranuleScan {
    interface Done {
        /** Null if the pool has failed, or the pair is not wanted any more. */
        void done(@Nullable RoaringBitmap granules);
    }

    private final Loop loop;
    private final ChangeScan.Pair pair;
    private final long end;
    private final long exactUntilNanos;
    private final Done done;
    private final RoaringBitmap granules = new RoaringBitmap();

    private GranuleScan(Loop loop, ChangeScan.Pair pair, long end, Duration exactFor, Done done) {
        this.loop = loop;
        this.pair = pair;
        this.end = Math.ceilDiv(end, GRANULE_BYTES) * GRANULE_BYTES;
        this.exactUntilNanos = loop.nanoTime() + exactFor.toNanos();
        this.done = done;
    }

    /** The range starts at a granule. Never answers inside the call. */
    static void run(Loop loop, ChangeScan.Pair pair, ByteRange range, Duration exactFor, Done done) {
        new GranuleScan(loop, pair, range.end(), exactFor, done).scanFrom(range.start());
    }

    private void scanFrom(long offset) {
        ChangeScan.run(loop, pair, GRANULE_BYTES, List.of(new ByteRange(offset, end)), this::scanned);
    }

    private void scanned(@Nullable ChangeList changes) {
        if (changes == null || !pair.wanted().getAsBoolean()) {
            done.done(null);
            return;
        }
        changes.ranges().forEach(range -> granules.add(range.start() / GRANULE_BYTES, range.end() / GRANULE_BYTES));
        long reached = changes.reached();
        if (reached == end) {
            done.done(granules);
        } else if (loop.nanoTime() - exactUntilNanos < 0) {
            scanFrom(reached);
        } else {
            done.done(RoaringBitmap.or(granules, supersetFrom(reached)));
        }
    }

    private RoaringBitmap supersetFrom(long offset) {
        StoredReplica base = pair.base();
        RoaringBitmap superset = base == null
                ? pair.layer().allocated(offset, end - offset)
                : pair.layer().differences(base.id());
        return superset.selectRange(offset / GRANULE_BYTES, end / GRANULE_BYTES);
    }
}
