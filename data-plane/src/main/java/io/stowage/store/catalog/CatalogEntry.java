package io.stowage.store.catalog;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.stowage.store.StoredReplica;
import java.util.UUID;
import org.roaringbitmap.RoaringBitmap;

/** What the records say of one replica. Some of it may not be durable yet. */
public final class CatalogEntry {
    /** A power cut may have taken answered writes. */
    public static final int LOST_CACHE = 1;

    /** A power cut may have left blocks that fail their checksums. */
    public static final int CHECKSUMS_UNSURE = 2;

    public static final int ALL_FLAGS = LOST_CACHE | CHECKSUMS_UNSURE;

    private final int serial;
    private final UUID id;
    private final UUID volumeId;
    private final RoaringBitmap marked = new RoaringBitmap();
    private final RoaringBitmap scattered = new RoaringBitmap();
    private long sizeBytes;
    private byte[] label = {};
    private int flags;
    private BlockMap map;

    CatalogEntry(int serial, UUID id, UUID volumeId, long sizeBytes, BlockMap map) {
        this.serial = serial;
        this.id = id;
        this.volumeId = volumeId;
        this.sizeBytes = sizeBytes;
        this.map = map;
    }

    public static boolean isValidSize(long bytes) {
        return bytes > 0 && bytes <= StoredReplica.SIZE_BYTES_MAX && bytes % BLOCK_BYTES == 0;
    }

    public int serial() {
        return serial;
    }

    public UUID id() {
        return id;
    }

    public UUID volumeId() {
        return volumeId;
    }

    public long sizeBytes() {
        return sizeBytes;
    }

    void sizeBytes(long bytes) {
        sizeBytes = bytes;
    }

    /** Not a copy. */
    public byte[] label() {
        return label;
    }

    void label(byte[] bytes) {
        label = bytes;
    }

    public int flags() {
        return flags;
    }

    public void flags(int newFlags) {
        flags = newFlags;
    }

    public BlockMap map() {
        return map;
    }

    void map(BlockMap newMap) {
        map = newMap;
    }

    /** Not a copy. */
    public RoaringBitmap regions(RegionSet set) {
        return set == RegionSet.MARKED ? marked : scattered;
    }
}
