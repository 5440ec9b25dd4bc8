package io.stowage.backup;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.Collection;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Works on a few items at a time. When it returns or throws, none of its work is still running. */
final class ParallelTransfers {
    static final int AT_ONCE = 4;

    private ParallelTransfers() {}

    interface Step<T> {
        void run(T item) throws IOException;
    }

    /** Stops at the first failure, or when the caller is interrupted. */
    static <T> void each(Collection<T> items, Step<T> step) throws IOException {
        Queue<T> waiting = new ConcurrentLinkedQueue<>(items);
        int workers = Math.min(AT_ONCE, items.size());
        // Virtual threads, because an interrupt ends their wait on a socket.
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            ExecutorCompletionService<Boolean> ended = new ExecutorCompletionService<>(threads);
            try {
                for (int i = 0; i < workers; i++) {
                    var _ = ended.submit(() -> {
                        for (T item = waiting.poll(); item != null; item = waiting.poll()) {
                            step.run(item);
                        }
                        return true;
                    });
                }
                for (int i = 0; i < workers; i++) {
                    ended.take().get();
                }
            } finally {
                waiting.clear();
                threads.shutdownNow();
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("it was stopped");
        } catch (ExecutionException e) {
            throw e.getCause() instanceof IOException failure
                    ? failure
                    : new IOException(String.valueOf(e.getCause()), e);
        }
    }
}
