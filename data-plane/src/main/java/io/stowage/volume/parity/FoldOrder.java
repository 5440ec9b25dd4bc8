package io.stowage.volume.parity;

import io.stowage.block.BlockDevice;
import io.stowage.replica.ByteRange;
import org.roaringbitmap.RoaringBitmap;

/**
 * Chooses what to fold next, by the <em>band</em>: about a mebibyte of whole rows. It goes up through the volume and starts
 * again, so that each pass finds as many blocks in each row as it can.
 */
final class FoldOrder {
    /** Under pressure, so many recently written bands are passed over for each that is taken. */
    private static final int SPARED_MAX = 64;

    private final long bandBytes;
    private final RoaringBitmap hot = new RoaringBitmap();
    private final RoaringBitmap rested = new RoaringBitmap();
    private final RoaringBitmap writtenSinceTick = new RoaringBitmap();
    private final RoaringBitmap writtenSinceSpared = new RoaringBitmap();
    private int cursor;

    FoldOrder(ParityCode code) {
        bandBytes = (long) BlockDevice.TRANSFER_BYTES_MAX / code.rowBytes() * code.rowBytes();
    }

    void written(long start, long end) {
        for (int band = (int) (start / bandBytes); start < end && band * bandBytes < end; band++) {
            hot.add(band);
            rested.remove(band);
            writtenSinceTick.add(band);
            writtenSinceSpared.add(band);
        }
    }

    /** The bands that were not written since the last tick have rested. */
    void tick() {
        rested.or(RoaringBitmap.andNot(hot, writtenSinceTick));
        writtenSinceTick.clear();
    }

    boolean hasNext(boolean pressure) {
        return !(pressure ? hot : rested).isEmpty();
    }

    /** The band to fold next, if {@link #hasNext}. Those that have rested come first. */
    ByteRange peek() {
        seek(rested.isEmpty() ? hot : rested, cursor);
        for (int spared = 0;
                rested.isEmpty() && spared < SPARED_MAX && writtenSinceSpared.checkedRemove(cursor);
                spared++) {
            seek(hot, cursor + 1);
        }
        return new ByteRange(cursor * bandBytes, (cursor + 1) * bandBytes);
    }

    /** Takes out the band of the last {@link #peek}. */
    void take() {
        hot.remove(cursor);
        rested.remove(cursor);
        writtenSinceSpared.remove(cursor);
        cursor++;
    }

    private void seek(RoaringBitmap bands, int from) {
        long found = bands.nextValue(from);
        cursor = found < 0 ? bands.first() : (int) found;
    }

    /** The band at that offset still has something to fold. It has rested by the next tick. */
    void putBack(long offset) {
        hot.add((int) (offset / bandBytes));
    }
}
