package io.stowage.backup;

import com.google.common.base.Throwables;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Works on several items at a time. The calling thread always works itself, and is joined by helpers while there are permits. So
 * calls may be nested, and a job that hangs with all the permits only slows the others down.
 */
public final class TransferSlots {
    private final Semaphore permits;
    private final IntSupplier share;
    private final AtomicInteger helpers = new AtomicInteger();

    public interface Step<T> {
        void run(T item) throws IOException;
    }

    public interface Query<T, R> {
        R run(T item) throws IOException;
    }

    /** {@code share} says how many of the permits this job may have now. */
    public TransferSlots(Semaphore permits, IntSupplier share) {
        this.permits = permits;
        this.share = share;
    }

    /** Without helpers, it starts no thread and keeps the items' order. */
    public static TransferSlots withHelpers(int count) {
        return new TransferSlots(new Semaphore(count), () -> count);
    }

    /** The results are in the order of the items. */
    public <T, R> List<R> map(List<T> items, Query<T, R> query) throws IOException {
        Map<Integer, R> results = new ConcurrentSkipListMap<>();
        each(IntStream.range(0, items.size()).boxed().toList(), i -> results.put(i, query.run(items.get(i))));
        return List.copyOf(results.values());
    }

    /** Stops at the first failure, or when the caller is interrupted. When it ends, none of its work is still running. */
    public <T> void each(Collection<T> items, Step<T> step) throws IOException {
        new Run<>(items, step).complete();
    }

    private final class Run<T> {
        private final Queue<T> waiting;
        private final Step<T> step;
        private final Set<Thread> threads = ConcurrentHashMap.newKeySet();
        private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();

        Run(Collection<T> items, Step<T> step) {
            this.waiting = new ConcurrentLinkedQueue<>(items);
            this.step = step;
        }

        void complete() throws IOException {
            work(() -> true);
            boolean interrupted = Thread.interrupted();
            while (!threads.isEmpty()) {
                for (Thread thread : List.copyOf(threads)) {
                    try {
                        if (interrupted || failure.get() != null) {
                            waiting.clear();
                            threads.forEach(Thread::interrupt);
                        }
                        thread.join();
                        threads.remove(thread);
                    } catch (InterruptedException _) {
                        interrupted = true;
                    }
                }
            }
            if (interrupted) {
                Thread.currentThread().interrupt();
                throw new InterruptedIOException("it was stopped");
            }
            Throwable first = failure.get();
            if (first != null) {
                Throwables.throwIfUnchecked(first);
                throw (IOException) first;
            }
        }

        private void work(BooleanSupplier mayGoOn) {
            try {
                while (mayGoOn.getAsBoolean()
                        && failure.get() == null
                        && !Thread.currentThread().isInterrupted()) {
                    T item = waiting.poll();
                    if (item == null) {
                        return;
                    }
                    addHelper();
                    step.run(item);
                }
            } catch (IOException | RuntimeException | Error e) {
                failure.compareAndSet(null, e);
            }
        }

        /** Each helper adds the next, until the permits or the items run out. */
        private void addHelper() {
            if (waiting.isEmpty() || helpers.get() >= share.getAsInt() || !permits.tryAcquire()) {
                return;
            }
            helpers.incrementAndGet();

            // A virtual thread, because an interrupt ends its wait on a socket.
            threads.add(Thread.ofVirtual().start(() -> {
                work(() -> helpers.get() <= share.getAsInt());
                helpers.decrementAndGet();
                permits.release();
            }));
        }
    }
}
