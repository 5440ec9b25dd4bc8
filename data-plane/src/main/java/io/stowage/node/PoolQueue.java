package io.stowage.node;

import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * Tells the streams to one pool when they only wait their turn: the pool is still answering requests of other streams
 * that came before theirs. A hung disk answers nothing, and a lost request is overtaken, so neither is excused.
 */
final class PoolQueue {
    /** Quicker answers show no queue that could make anyone late. */
    private static final long SLOW_NANOS = Duration.ofMillis(500).toNanos();

    private static final long INTERVAL_NANOS = Duration.ofMillis(100).toNanos();

    interface Stream {
        /** Tells the target that it is queued, if it has unanswered requests and none came before that time. */
        void queuedIfBehind(long startNanos);
    }

    private final Set<Stream> streams = new LinkedHashSet<>();
    private boolean told;
    private long toldNanos;

    void add(Stream stream) {
        streams.add(stream);
    }

    void remove(Stream stream) {
        streams.remove(stream);
    }

    void answered(Stream stream, long startNanos, long nowNanos) {
        if (nowNanos - startNanos < SLOW_NANOS || (told && nowNanos - toldNanos < INTERVAL_NANOS)) {
            return;
        }
        told = true;
        toldNanos = nowNanos;
        for (Stream other : List.copyOf(streams)) {
            if (!other.equals(stream)) {
                other.queuedIfBehind(startNanos);
            }
        }
    }
}
