package io.stowage.backup.objects;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * Runs the file operations of one directory on threads of its own. A share that hangs would otherwise block the few threads that carry
 * every job of the agent, and would never be reported.
 */
final class DirectoryCalls {
    private static final int THREADS_MAX = 16;
    private static final Duration TIMEOUT = Duration.ofMinutes(1);
    private static final Map<Path, DirectoryCalls> BY_ROOT = new ConcurrentHashMap<>();

    interface Call<T> {
        T run() throws IOException;
    }

    private final Path root;
    private final ThreadPoolExecutor threads = new ThreadPoolExecutor(
            THREADS_MAX,
            THREADS_MAX,
            10,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(),
            Thread.ofPlatform().daemon().name("backup-files-", 0).factory());

    private DirectoryCalls(Path root) {
        this.root = root;
        threads.allowCoreThreadTimeOut(true);
    }

    static DirectoryCalls of(Path root) {
        return BY_ROOT.computeIfAbsent(root, DirectoryCalls::new);
    }

    /** A call that has timed out may still take effect, like a request to a bucket. */
    <T> T call(Call<T> call) throws IOException {
        Future<T> result = threads.submit(call::run);
        try {
            return result.get(TIMEOUT.toSeconds(), TimeUnit.SECONDS);
        } catch (ExecutionException e) {
            throw e.getCause() instanceof IOException failure
                    ? failure
                    : new IOException(String.valueOf(e.getCause()), e);
        } catch (TimeoutException e) {
            throw new IOException("the folder " + root + " does not answer", e);
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("it was stopped");
        } finally {
            if (result.cancel(false)) {
                threads.purge();
            }
        }
    }

    void run(Action action) throws IOException {
        call(() -> {
            action.run();
            return true;
        });
    }

    interface Action {
        void run() throws IOException;
    }
}
