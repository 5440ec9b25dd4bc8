package io.stowage.bench.load;

import java.nio.ByteBuffer;
import java.util.SplittableRandom;

/**
 * The data that a benchmark writes: random, so that it doesn't compress, and different in each sector written, so that
 * it doesn't deduplicate. Each sector starts with a mark, by which a later benchmark knows that it may overwrite it.
 */
public final class Filler {
    public static final int SECTOR_BYTES = 512;

    private static final long MARK = 0x5354_4F57_4245_4E43L; // "STOWBENC"

    private final SplittableRandom random = new SplittableRandom();

    /**
     * Fills a buffer for a write. A sector that was filled before gets only one new random word, which is cheap and
     * still makes it unique.
     */
    void prepare(ByteBuffer data, int length) {
        for (int sector = 0; sector < length; sector += SECTOR_BYTES) {
            int randomBytes = data.getLong(sector) != MARK ? SECTOR_BYTES : 2 * Long.BYTES;
            data.putLong(sector, MARK);
            for (int at = Long.BYTES; at < randomBytes; at += Long.BYTES) {
                data.putLong(sector + at, random.nextLong());
            }
        }
    }

    /** Whether the sector is safe to overwrite: it holds zeros, or an earlier benchmark's data. */
    public static boolean isExpendable(ByteBuffer data, int sector) {
        if (data.getLong(sector) == MARK) {
            return true;
        }
        long bits = 0;
        for (int at = 0; at < SECTOR_BYTES; at += Long.BYTES) {
            bits |= data.getLong(sector + at);
        }
        return bits == 0;
    }
}
