package io.stowage.block;

import io.netty.buffer.ByteBuf;
import org.jspecify.annotations.Nullable;

/**
 * A volume as a front end sees it.
 *
 * <p>Offsets and lengths are bytes, multiples of {@link #SECTOR_BYTES}, not empty and within the size. Calls and
 * callbacks run on the data loop, and no callback runs inside the call that took it. A request may stay unanswered for
 * as long as a fault lasts, so the caller bounds what it has in flight.
 *
 * <p>Overlapping requests take effect in call order. So a write that its sender has given up cannot land late: every
 * later request comes after it.
 */
public interface BlockDevice {
    int SECTOR_BYTES = 512;
    int BLOCK_BYTES = 4096;
    /** The longest read or write. */
    int TRANSFER_BYTES_MAX = 1 << 20;
    /** The longest unmap. */
    int UNMAP_BYTES_MAX = 1 << 30;

    long sizeBytes();

    void read(long offset, int length, ReadDone done);

    /** Takes the buffer. A durable write survives a power cut once it is answered. */
    void write(long offset, ByteBuf data, boolean durable, Done done);

    /** The range reads as zeros afterwards, and its whole blocks are unmapped. */
    void unmap(long offset, int length, Done done);

    /** Makes every write and unmap that was answered before the call durable. */
    void flush(Done done);

    /**
     * Finds the run of mapped, or of unmapped, sectors that starts at the offset. It may stop short of the run's end.
     */
    void mapping(long offset, MappingDone done);

    enum Outcome {
        OK,
        /** No replica has a good copy of a block. */
        UNREADABLE,
        /** The attachment has ended or failed, for good. */
        DETACHED
    }

    interface Done {
        void done(Outcome outcome);
    }

    interface ReadDone {
        /** Takes the buffer, which is there exactly when the outcome is OK. */
        void done(Outcome outcome, @Nullable ByteBuf data);

        /** Instead of {@link #done}, from a device that knows the offset of the first block without a good copy. */
        default void unreadable(long blockOffset) {
            done(Outcome.UNREADABLE, null);
        }
    }

    interface MappingDone {
        void done(Outcome outcome, boolean mapped, long lengthBytes);
    }
}
