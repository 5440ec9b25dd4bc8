package io.stowage.store.format1;

import java.util.UUID;
import org.roaringbitmap.RoaringBitmap;

/** What the log of format 1 says of one replica. */
final class ExtentReplica {
    final int serial;
    final UUID id;
    final UUID volumeId;

    /** The coarse marks. */
    final RoaringBitmap regions = new RoaringBitmap();

    private long sizeBytes;
    private byte[] label = {};
    private int flags;

    ExtentReplica(int serial, UUID id, UUID volumeId, long sizeBytes) {
        this.serial = serial;
        this.id = id;
        this.volumeId = volumeId;
        this.sizeBytes = sizeBytes;
    }

    long sizeBytes() {
        return sizeBytes;
    }

    void sizeBytes(long bytes) {
        sizeBytes = bytes;
    }

    byte[] label() {
        return label;
    }

    void label(byte[] bytes) {
        label = bytes;
    }

    int flags() {
        return flags;
    }

    void flags(int newFlags) {
        flags = newFlags;
    }
}
