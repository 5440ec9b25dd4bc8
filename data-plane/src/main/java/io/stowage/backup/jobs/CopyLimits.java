package io.stowage.backup.jobs;

import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import io.stowage.backup.TransferSlots;
import io.stowage.backup.objects.LimitedObjects;
import io.stowage.backup.objects.ObjectStore;
import java.util.concurrent.Semaphore;

/**
 * Shares out what an agent's jobs may use. Each job, and each of its helpers, holds a pack of 8 MiB and an index on the heap, so their
 * numbers bound memory.
 */
final class CopyLimits {
    private static final int UPLOADS = 4;
    private static final int DOWNLOADS = 3;
    private static final int HELPERS = 6;

    /** Releases a job's slot. */
    interface Slot extends AutoCloseable {
        @Override
        void close();
    }

    private record RateKey(String owner, long bytesPerSecond) {}

    private final SharedSlots uploads = new SharedSlots(UPLOADS);
    private final SharedSlots downloads = new SharedSlots(DOWNLOADS);
    private final Semaphore helpers = new Semaphore(HELPERS);

    // An entry stays while a job refers to it.

    private final LoadingCache<RateKey, LimitedObjects.Limit> rates = CacheBuilder.newBuilder()
            .weakValues()
            .build(CacheLoader.from(key -> new LimitedObjects.Limit(key.bytesPerSecond())));

    Slot forBackup(String policy) throws InterruptedException {
        return acquire(uploads, policy);
    }

    Slot forRestore(String url) throws InterruptedException {
        return acquire(downloads, url);
    }

    /** All verifications count as one owner's, so they leave a slot for a restore. */
    Slot forVerification() throws InterruptedException {
        return acquire(downloads, "");
    }

    private static Slot acquire(SharedSlots slots, String owner) throws InterruptedException {
        slots.acquire(owner);
        return () -> slots.release(owner);
    }

    TransferSlots newTransfers() {
        return new TransferSlots(helpers, () -> HELPERS / Math.max(1, uploads.inUse() + downloads.inUse()));
    }

    /** The jobs of one owner share the rate. Zero is no limit. */
    ObjectStore limited(ObjectStore store, String owner, long bytesPerSecond) {
        return bytesPerSecond == 0
                ? store
                : new LimitedObjects(store, rates.getUnchecked(new RateKey(owner, bytesPerSecond)));
    }
}
