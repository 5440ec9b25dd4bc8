package io.stowage.operator.work;

import io.stowage.resources.StoreException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Work that is due now or later. It holds each item once, so it is bounded by the number of resources, and never runs
 * one item twice at a time. It is thread-safe, but owns no thread and reads only the clock that it is given.
 *
 * <p>It serves where the operator SDK's queue cannot: in the gateway, which runs in every pod and not only in the
 * leader, and in the local cluster and the simulator, which have no API server.
 */
public final class WorkQueue {
    private static final Logger LOG = LoggerFactory.getLogger(WorkQueue.class);
    private static final Duration RETRY_MIN = Duration.ofMillis(100);
    private static final Duration RETRY_MAX = Duration.ofSeconds(3);

    /** Does the work, and says when to look again. */
    public interface Handler {
        Optional<Duration> handle(Work work);
    }

    private record Entry(Instant due, long sequence, Work work) {}

    private final InstantSource clock;
    private final NavigableSet<Entry> later =
            new TreeSet<>(Comparator.comparing(Entry::due).thenComparingLong(Entry::sequence));
    private final NavigableSet<Entry> ready = new TreeSet<>(
            Comparator.comparing((Entry entry) -> entry.work().kind()).thenComparingLong(Entry::sequence));
    private final Map<Work, Entry> entries = new HashMap<>();
    private final Set<Work> running = new HashSet<>();
    private final Set<Work> addedWhileRunning = new HashSet<>();
    private final Map<Work, Duration> backOffs = new HashMap<>();
    private long sequence;

    /** The clock must not jump: see {@link SteadyClock}. */
    public WorkQueue(InstantSource clock) {
        this.clock = clock;
    }

    /** The time on the queue's monotonic clock. */
    public Instant now() {
        return clock.instant();
    }

    public synchronized void add(Work work) {
        if (running.contains(work)) {
            addedWhileRunning.add(work);
            return;
        }
        Entry old = entries.get(work);
        if (old == null || later.remove(old)) {
            enqueue(ready, work, clock.instant());
        }
    }

    /**
     * Runs one item if any is due. An item that fails is tried again after a back-off. A {@link StoreException} is
     * logged, and any other is thrown.
     */
    public boolean runOne(Handler handler) {
        Work work = take();
        if (work == null) {
            return false;
        }
        try {
            finish(work, handler.handle(work));
        } catch (StoreException e) {
            LOG.warn("{} {}: {}", work.kind(), work.name(), e.getMessage());
            retry(work);
        } catch (RuntimeException e) {
            retry(work);
            throw e;
        }
        return true;
    }

    /** When {@link #runOne} will next find something, unless more is added. */
    public synchronized Optional<Instant> nextDue() {
        if (!ready.isEmpty()) {
            return Optional.of(clock.instant());
        }
        return later.isEmpty() ? Optional.empty() : Optional.of(later.first().due());
    }

    /** Returns false, without waiting further, once {@code stop} is set and {@link #wakeAll} was called. */
    synchronized boolean awaitDue(AtomicBoolean stop) throws InterruptedException {
        while (!stop.get()) {
            Optional<Instant> due = nextDue();
            Instant now = clock.instant();
            if (due.isPresent() && !due.get().isAfter(now)) {
                return true;
            }
            wait(due.isEmpty() ? 0 : Duration.between(now, due.get()).toMillis() + 1);
        }
        return false;
    }

    synchronized void wakeAll() {
        notifyAll();
    }

    private synchronized @Nullable Work take() {
        Instant now = clock.instant();
        while (!later.isEmpty() && !later.first().due().isAfter(now)) {
            ready.add(later.removeFirst());
        }
        if (ready.isEmpty()) {
            return null;
        }
        Work work = ready.removeFirst().work();
        entries.remove(work);
        running.add(work);
        return work;
    }

    private synchronized void retry(Work work) {
        Duration last = backOffs.get(work);
        Duration delay = last == null ? RETRY_MIN : Collections.min(List.of(last.multipliedBy(2), RETRY_MAX));
        finish(work, Optional.of(delay));
        backOffs.put(work, delay);
    }

    private synchronized void finish(Work work, Optional<Duration> again) {
        running.remove(work);
        backOffs.remove(work);
        if (addedWhileRunning.remove(work)) {
            add(work);
        } else {
            again.ifPresent(delay -> enqueue(later, work, clock.instant().plus(delay)));
        }
    }

    private void enqueue(Set<Entry> queue, Work work, Instant due) {
        Entry entry = new Entry(due, sequence++, work);
        entries.put(work, entry);
        queue.add(entry);
        wakeAll();
    }
}
