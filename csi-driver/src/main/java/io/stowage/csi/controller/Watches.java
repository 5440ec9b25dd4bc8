package io.stowage.csi.controller;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.grpc.Context;
import io.grpc.Deadline;
import io.stowage.csi.Refusal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Lets calls wait for changes of their resources. All share one Kubernetes watch, so none has to poll. */
final class Watches<T extends HasMetadata> {
    /** A wait ends this long before the call's deadline, so that the caller gets a reason instead of a timeout. */
    private static final Duration ANSWER_MARGIN = Duration.ofSeconds(2);

    private final Duration waitMax;
    private final Map<String, List<Watch>> watches = new HashMap<>();

    Watches(Duration waitMax) {
        this.waitMax = waitMax;
    }

    /** Open it before reading the resource, so that no change falls between the two. */
    synchronized Watch open(String name) {
        Watch watch = new Watch(name);
        watches.computeIfAbsent(name, _ -> new ArrayList<>()).add(watch);
        return watch;
    }

    synchronized void changed(T resource) {
        watches.getOrDefault(resource.getMetadata().getName(), List.of())
                .forEach(watch -> watch.onEvent(resource, false));
    }

    synchronized void removed(T resource) {
        watches.getOrDefault(resource.getMetadata().getName(), List.of())
                .forEach(watch -> watch.onEvent(resource, true));
    }

    private synchronized void forget(Watch watch) {
        watches.computeIfPresent(watch.name, (_, list) -> list.remove(watch) && list.isEmpty() ? null : list);
    }

    final class Watch implements AutoCloseable {
        private final String name;
        private final long endNanos;
        private final Set<String> removedUids = new HashSet<>();
        private @Nullable T latest;

        private Watch(String name) {
            this.name = name;
            long nanos = waitMax.toNanos();
            Deadline deadline = Context.current().getDeadline();
            if (deadline != null) {
                long left = deadline.timeRemaining(TimeUnit.NANOSECONDS);
                nanos = Math.min(nanos, Math.max(left / 2, left - ANSWER_MARGIN.toNanos()));
            }
            endNanos = System.nanoTime() + nanos;
        }

        private synchronized void onEvent(T resource, boolean removed) {
            if (removed) {
                removedUids.add(resource.getMetadata().getUid());
            } else {
                latest = resource;
            }
            notifyAll();
        }

        /**
         * Returns the resource once it passes the test, or as it was last seen when time is up; empty once it is gone.
         * Events about an older spec than that of {@code known}, or about an earlier resource of that name, don't
         * count.
         */
        synchronized Optional<T> until(T known, Predicate<T> test) {
            T current = known;
            while (!test.test(current)) {
                if (removedUids.contains(known.getMetadata().getUid())) {
                    return Optional.empty();
                }
                T event = latest;
                latest = null;
                long nanos = endNanos - System.nanoTime();
                if (event != null && isCurrent(event, known)) {
                    current = event;
                } else if (nanos <= 0) {
                    break;
                } else {
                    try {
                        TimeUnit.NANOSECONDS.timedWait(this, nanos);
                    } catch (InterruptedException _) {
                        throw Refusal.interrupted();
                    }
                }
            }
            return Optional.of(current);
        }

        private boolean isCurrent(T event, T known) {
            return event.getMetadata().getUid().equals(known.getMetadata().getUid())
                    && event.getMetadata().getGeneration()
                            >= known.getMetadata().getGeneration();
        }

        @Override
        public void close() {
            forget(this);
        }
    }
}
