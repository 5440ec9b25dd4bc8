package io.stowage.resources;

import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * Repeats a read and the conditional write that depends on it, while other writers get in between. It never pauses,
 * since a conflict means that another writer has finished. The last attempt's failure is thrown.
 */
public final class Retry {
    private Retry() {}

    /** Tries again if the resource has changed since it was read. */
    public static <T> T onConflict(int attemptsMax, Supplier<T> readAndWrite) {
        return retry(e -> e.reason() == StoreException.Reason.CONFLICT, attemptsMax, readAndWrite);
    }

    /** Tries again if the resource has changed or was removed, for a caller whose read handles a missing resource. */
    public static <T> T onOutdated(int attemptsMax, Supplier<T> readAndWrite) {
        return retry(StoreException::outdated, attemptsMax, readAndWrite);
    }

    private static <T> T retry(Predicate<StoreException> retryable, int attemptsMax, Supplier<T> readAndWrite) {
        for (int attempt = 1; ; attempt++) {
            try {
                return readAndWrite.get();
            } catch (StoreException e) {
                if (!retryable.test(e) || attempt >= attemptsMax) {
                    throw e;
                }
            }
        }
    }
}
