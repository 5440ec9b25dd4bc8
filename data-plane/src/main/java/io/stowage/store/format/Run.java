package io.stowage.store.format;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

/** Neighbouring places. */
public record Run(long place, int count) {
    public long end() {
        return place + count;
    }

    public long position() {
        return place * BLOCK_BYTES;
    }

    public int bytes() {
        return count * BLOCK_BYTES;
    }
}
