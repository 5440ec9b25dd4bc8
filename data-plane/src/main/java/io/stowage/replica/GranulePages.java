package io.stowage.replica;

import static io.stowage.store.StoredReplica.GRANULE_BYTES;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.BitSet;
import org.roaringbitmap.BitSetUtil;
import org.roaringbitmap.RoaringBitmap;

/**
 * Sets of granules on the wire. They travel a page at a time, so that a frame stays small for any volume. A page is a
 * plain bitmap, lowest bit first, without its trailing zeros.
 */
public final class GranulePages {
    private static final int GRANULES = 1 << 22;
    /** How much of a volume one page covers: 256 GiB. */
    public static final long SPAN_BYTES = (long) GRANULES * GRANULE_BYTES;

    private GranulePages() {}

    public static ByteBuf encode(RoaringBitmap granules, long pageOffset) {
        long first = pageOffset / GRANULE_BYTES;
        RoaringBitmap page = RoaringBitmap.addOffset(granules.selectRange(first, first + GRANULES), -first);
        return Unpooled.wrappedBuffer(BitSetUtil.bitsetOf(page).toByteArray());
    }

    /** Borrows the payload. */
    public static RoaringBitmap decode(ByteBuf payload, long pageOffset, long volumeBytes)
            throws MalformedFrameException {
        BitSet page = BitSet.valueOf(payload.nioBuffer());
        long first = pageOffset / GRANULE_BYTES;
        if (page.length() > GRANULES || first + page.length() > Math.ceilDiv(volumeBytes, GRANULE_BYTES)) {
            throw new MalformedFrameException("a page of granules reaches past its end");
        }
        RoaringBitmap granules = new RoaringBitmap();
        for (int start = page.nextSetBit(0); start >= 0; ) {
            int end = page.nextClearBit(start);
            granules.add(first + start, first + end);
            start = page.nextSetBit(end);
        }
        return granules;
    }
}
