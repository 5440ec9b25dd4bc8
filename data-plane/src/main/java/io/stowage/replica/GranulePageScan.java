package io.stowage.replica;

import static io.stowage.store.StoredReplica.GRANULE_BYTES;

import io.netty.buffer.ByteBuf;
import io.stowage.loop.Loop;
import io.stowage.store.StoreStatus;
import io.stowage.store.StoredReplica;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Answers GET_ALLOCATED and GET_CHANGED, which targets without {@link Op#LIST_CHANGES} send. Their answer must cover a
 * whole page of {@link GranulePages} within the replica's deadline. So it is exact as far as {@link ChangeScan}s get in
 * a second, and for the rest it is the superset that the store knows without reading.
 */
final class GranulePageScan {
    private static final long EXACT_NANOS_MAX = Duration.ofSeconds(1).toNanos();

    private final Loop loop;
    private final ChangeScan.Pair pair;
    private final long pageOffset;
    private final long pageEnd;
    private final StoredReplica.ReadDone done;
    private final long startNanos;
    private final RoaringBitmap granules = new RoaringBitmap();

    private GranulePageScan(Loop loop, ChangeScan.Pair pair, long pageOffset, StoredReplica.ReadDone done) {
        this.loop = loop;
        this.pair = pair;
        this.pageOffset = pageOffset;
        this.pageEnd = pageOffset + GranulePages.SPAN_BYTES;
        this.done = done;
        this.startNanos = loop.nanoTime();
    }

    /** Never answers inside the call. */
    static void run(Loop loop, ChangeScan.Pair pair, long pageOffset, StoredReplica.ReadDone done) {
        new GranulePageScan(loop, pair, pageOffset, done).scanFrom(pageOffset);
    }

    private void scanFrom(long offset) {
        ChangeScan.run(loop, pair, GRANULE_BYTES, List.of(new ByteRange(offset, pageEnd)), this::scanned);
    }

    private void scanned(@Nullable ChangeList changes) {
        if (changes == null || !pair.wanted().getAsBoolean()) {
            done.done(StoreStatus.FAILED, null);
            return;
        }
        changes.ranges().forEach(range -> granules.add(range.start() / GRANULE_BYTES, range.end() / GRANULE_BYTES));
        long reached = changes.reached();
        if (reached < pageEnd && loop.nanoTime() - startNanos < EXACT_NANOS_MAX) {
            scanFrom(reached);
        } else {
            done.done(StoreStatus.OK, pageWithSupersetFrom(reached));
        }
    }

    private ByteBuf pageWithSupersetFrom(long offset) {
        if (offset < pageEnd) {
            StoredReplica base = pair.base();
            RoaringBitmap superset = base == null
                    ? pair.layer().allocated(offset, pageEnd - offset)
                    : pair.layer().differences(base.id());
            granules.or(superset.selectRange(offset / GRANULE_BYTES, pageEnd / GRANULE_BYTES));
        }
        return GranulePages.encode(granules, pageOffset);
    }
}
