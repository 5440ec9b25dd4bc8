package io.stowage.volume.link;

import static io.stowage.store.StoredReplica.GRANULE_BYTES;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.replica.ByteRange;
import io.stowage.replica.ChangeQuery;
import io.stowage.replica.GranulePages;
import io.stowage.replica.MalformedFrameException;
import io.stowage.replica.Op;
import io.stowage.replica.Request;
import io.stowage.store.StoredReplica;
import java.util.ArrayList;
import java.util.List;
import java.util.PrimitiveIterator;
import java.util.function.BooleanSupplier;
import java.util.stream.LongStream;
import org.roaringbitmap.RoaringBitmap;

/**
 * Fetches sets of granules from one replica, and sends it marks, one request at a time. What is fetched is added to the
 * given set, up to the given size. A failure takes the link down; the continuation runs either way.
 *
 * <p>Where a layer has data, or has changed, is exact if the replica {@link Link#listsChanges}, and otherwise a
 * superset. It takes time in proportion to what is found, and the layers must stay pinned until it has ended.
 *
 * @param wanted once this is false, a fetch ends early and its set is incomplete
 */
public record ReplicaGranules(Link link, long sizeBytes, BooleanSupplier wanted) {
    public ReplicaGranules(Link link, long sizeBytes) {
        this(link, sizeBytes, () -> true);
    }

    /** The granules with a dirty mark. */
    public void marks(RoaringBitmap into, Runnable next) {
        fetch(pagesOf(all()), Op.GET_MARKS, Request.HEAD, Request.HEAD, into, next);
    }

    /** The granules in which the layer has data. */
    public void allocated(long layer, RoaringBitmap into, Runnable next) {
        allocatedAmong(layer, all(), into, next);
    }

    /** Those of the given granules in which the layer has data. The given set must not change meanwhile. */
    public void allocatedAmong(long layer, RoaringBitmap among, RoaringBitmap into, Runnable next) {
        list(layer, ChangeQuery.NO_BASE, among, into, next);
    }

    /** The granules in which the layer does not share every block with the base. */
    public void changed(long layer, long base, RoaringBitmap into, Runnable next) {
        list(layer, base, all(), into, next);
    }

    /** Every granule up to the size. */
    public RoaringBitmap all() {
        return RoaringBitmap.bitmapOfRange(0, granules());
    }

    private long granules() {
        return Math.ceilDiv(sizeBytes, GRANULE_BYTES);
    }

    void list(long layer, long base, RoaringBitmap among, RoaringBitmap into, Runnable next) {
        RoaringBitmap found = new RoaringBitmap();
        Runnable fetched = () -> {
            into.or(RoaringBitmap.and(found, among));
            next.run();
        };
        if (link.listsChanges()) {
            new ChangeLists(link, layer, base)
                    .fetch(
                            GRANULE_BYTES,
                            offset -> wanted.getAsBoolean() ? runsFrom(among, offset / GRANULE_BYTES) : List.of(),
                            0,
                            range -> found.add(range.start() / GRANULE_BYTES, range.end() / GRANULE_BYTES),
                            fetched);
        } else {
            Op op = base == ChangeQuery.NO_BASE ? Op.GET_ALLOCATED : Op.GET_CHANGED;
            fetch(pagesOf(among), op, layer, base, found, fetched);
        }
    }

    /** As many runs of the set as fit one query. */
    private List<ByteRange> runsFrom(RoaringBitmap set, long granule) {
        List<ByteRange> runs = new ArrayList<>();
        long first = set.nextValue((int) granule);
        while (first >= 0 && first < granules() && runs.size() < ChangeQuery.RANGES_MAX) {
            long limit = Math.min(set.nextAbsentValue((int) first), granules());
            runs.add(new ByteRange(first * GRANULE_BYTES, limit * GRANULE_BYTES));
            first = set.nextValue((int) limit);
        }
        return runs;
    }

    private PrimitiveIterator.OfLong pagesOf(RoaringBitmap granules) {
        return LongStream.iterate(0, page -> page < sizeBytes, page -> page + GranulePages.SPAN_BYTES)
                .filter(page ->
                        granules.intersects(page / GRANULE_BYTES, (page + GranulePages.SPAN_BYTES) / GRANULE_BYTES))
                .iterator();
    }

    private void fetch(
            PrimitiveIterator.OfLong pages, Op op, long layer, long base, RoaringBitmap into, Runnable next) {
        if (!pages.hasNext() || link.down() || !wanted.getAsBoolean()) {
            next.run();
            return;
        }
        long page = pages.nextLong();
        ByteBuf payload = op == Op.GET_CHANGED ? Unpooled.copyLong(base) : Unpooled.EMPTY_BUFFER;
        link.call(op, layer, page, 0, payload, reply -> {
            try {
                if (reply.ok()) {
                    RoaringBitmap granules = GranulePages.decode(reply.payload(), page, StoredReplica.SIZE_BYTES_MAX);
                    granules.remove(granules(), 1L << Integer.SIZE);
                    into.or(granules);
                } else {
                    link.fail(op + " failed");
                }
            } catch (MalformedFrameException e) {
                link.fail(e.toString());
            }
            fetch(pages, op, layer, base, into, next);
        });
    }

    public void addMarks(RoaringBitmap marks, Runnable next) {
        addMarks(0, marks, next);
    }

    private void addMarks(long page, RoaringBitmap marks, Runnable next) {
        if (page >= sizeBytes || link.down()) {
            next.run();
            return;
        }
        link.require(
                Op.ADD_MARKS,
                Request.HEAD,
                page,
                0,
                GranulePages.encode(marks, page),
                () -> addMarks(page + GranulePages.SPAN_BYTES, marks, next));
    }
}
