package io.stowage.backup.jobs;

import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import io.stowage.backup.Transfers;
import io.stowage.backup.objects.LimitedObjects;
import io.stowage.backup.objects.ObjectStore;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Shares out what an agent's jobs may use. Each job, and each of its helpers, holds a pack of 8 MiB and an index on the heap, so their
 * numbers bound memory. No one policy or source can take every slot.
 */
final class CopyLimits {
    private static final int JOBS_PER_DIRECTION = 3;
    private static final int JOBS_PER_OWNER = 2;
    private static final int HELPERS = 6;

    /** Releases a job's slot. */
    interface Slot extends AutoCloseable {
        @Override
        void close();
    }

    private record RateKey(String owner, long bytesPerSecond) {}

    private final Semaphore uploads = new Semaphore(JOBS_PER_DIRECTION, true);
    private final Semaphore downloads = new Semaphore(JOBS_PER_DIRECTION, true);
    private final Semaphore verifications = new Semaphore(1, true);
    private final Semaphore helpers = new Semaphore(HELPERS);
    private final AtomicInteger running = new AtomicInteger();

    // An entry stays while a job refers to it.
    private final LoadingCache<String, Semaphore> byOwner =
            CacheBuilder.newBuilder().weakValues().build(CacheLoader.from(() -> new Semaphore(JOBS_PER_OWNER, true)));
    private final LoadingCache<RateKey, LimitedObjects.Limit> rates = CacheBuilder.newBuilder()
            .weakValues()
            .build(CacheLoader.from(key -> new LimitedObjects.Limit(key.bytesPerSecond())));

    Slot forBackup(String policy) throws InterruptedException {
        return acquire(byOwner.getUnchecked(policy), uploads);
    }

    Slot forRestore(String url) throws InterruptedException {
        return acquire(byOwner.getUnchecked(url), downloads);
    }

    Slot forVerification() throws InterruptedException {
        return acquire(verifications, downloads);
    }

    private Slot acquire(Semaphore own, Semaphore shared) throws InterruptedException {
        own.acquire();
        try {
            shared.acquire();
        } catch (InterruptedException e) {
            own.release();
            throw e;
        }
        running.incrementAndGet();
        return () -> {
            running.decrementAndGet();
            shared.release();
            own.release();
        };
    }

    Transfers newTransfers() {
        return new Transfers(helpers, () -> HELPERS / Math.max(1, running.get()));
    }

    /** The jobs of one owner share the rate. Zero is no limit. */
    ObjectStore limited(ObjectStore store, String owner, long bytesPerSecond) {
        return bytesPerSecond == 0
                ? store
                : new LimitedObjects(store, rates.getUnchecked(new RateKey(owner, bytesPerSecond)));
    }
}
