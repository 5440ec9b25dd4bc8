package io.stowage.volume.link;

import static io.stowage.store.StoredReplica.GRANULE_BYTES;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.replica.GranulePages;
import io.stowage.replica.MalformedFrameException;
import io.stowage.replica.Op;
import io.stowage.replica.Request;
import io.stowage.store.StoredReplica;
import java.util.PrimitiveIterator;
import java.util.stream.LongStream;
import org.roaringbitmap.RoaringBitmap;

/**
 * Fetches sets of granules from one replica, and sends it marks, one page at a time. What is fetched is added to the
 * given set, up to the given size. A failure takes the link down; the continuation runs either way.
 */
public record ReplicaGranules(Link link, long sizeBytes) {
    /** The granules with a dirty mark. */
    public void marks(RoaringBitmap into, Runnable next) {
        fetch(pages(), Op.GET_MARKS, Request.HEAD, Request.HEAD, into, next);
    }

    /** The granules in which the layer has data. */
    public void allocated(long layer, RoaringBitmap into, Runnable next) {
        fetch(pages(), Op.GET_ALLOCATED, layer, Request.HEAD, into, next);
    }

    /** The granules in which the layer may differ from the base. */
    public void changed(long layer, long base, RoaringBitmap into, Runnable next) {
        fetch(pages(), Op.GET_CHANGED, layer, base, into, next);
    }

    /** Like {@link #allocated} for the head, but skips the pages in which the given set is empty. */
    public void allocatedNear(RoaringBitmap granules, RoaringBitmap into, Runnable next) {
        fetch(pagesOf(granules), Op.GET_ALLOCATED, Request.HEAD, Request.HEAD, into, next);
    }

    private LongStream pageOffsets() {
        return LongStream.iterate(0, page -> page < sizeBytes, page -> page + GranulePages.SPAN_BYTES);
    }

    private PrimitiveIterator.OfLong pages() {
        return pageOffsets().iterator();
    }

    private PrimitiveIterator.OfLong pagesOf(RoaringBitmap granules) {
        return pageOffsets()
                .filter(page ->
                        granules.intersects(page / GRANULE_BYTES, (page + GranulePages.SPAN_BYTES) / GRANULE_BYTES))
                .iterator();
    }

    private void fetch(
            PrimitiveIterator.OfLong pages, Op op, long layer, long base, RoaringBitmap into, Runnable next) {
        if (!pages.hasNext() || link.down()) {
            next.run();
            return;
        }
        long page = pages.nextLong();
        ByteBuf payload = op == Op.GET_CHANGED ? Unpooled.copyLong(base) : Unpooled.EMPTY_BUFFER;
        link.call(op, layer, page, 0, payload, reply -> {
            try {
                if (reply.ok()) {
                    RoaringBitmap granules = GranulePages.decode(reply.payload(), page, StoredReplica.SIZE_BYTES_MAX);
                    granules.remove(Math.ceilDiv(sizeBytes, GRANULE_BYTES), 1L << Integer.SIZE);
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
