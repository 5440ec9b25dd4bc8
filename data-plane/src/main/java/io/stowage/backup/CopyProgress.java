package io.stowage.backup;

import java.util.concurrent.atomic.AtomicLong;

/** How far a job has come. Any thread may read it. */
public final class CopyProgress {
    private final AtomicLong examined = new AtomicLong();
    private final AtomicLong transferred = new AtomicLong();

    void addExamined(long bytes) {
        examined.addAndGet(bytes);
    }

    void addTransferred(long bytes) {
        transferred.addAndGet(bytes);
    }

    /** The bytes of the volume that were looked at. */
    public long examinedBytes() {
        return examined.get();
    }

    /** Compressed for an upload, and uncompressed for a download. */
    public long transferredBytes() {
        return transferred.get();
    }
}
