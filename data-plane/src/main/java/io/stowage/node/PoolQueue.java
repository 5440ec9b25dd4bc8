package io.stowage.node;

import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * Keeps targets from dropping a replica whose pool is merely busy with other volumes. When the pool answers a slow
 * request, the streams whose requests all came later are told that they are queued, which restarts their deadlines.
 *
 * <p>Real faults get no such notice: a hung disk answers nothing, and a lost request is older than those answered.
 */
final class PoolQueue {
    /** A queue that is shorter than this makes no stream miss its deadline. */
    private static final long SLOW_NANOS = Duration.ofMillis(500).toNanos();

    private static final long NOTICE_INTERVAL_NANOS = Duration.ofMillis(100).toNanos();

    interface Stream {
        /** Tells the target that it is queued, if it has unanswered requests and none came before that time. */
        void notifyIfQueuedBehind(long startNanos);
    }

    private final Set<Stream> streams = new LinkedHashSet<>();
    private boolean anyNotice;
    private long lastNoticeNanos;

    void add(Stream stream) {
        streams.add(stream);
    }

    void remove(Stream stream) {
        streams.remove(stream);
    }

    void answered(Stream stream, long startNanos, long nowNanos) {
        if (nowNanos - startNanos < SLOW_NANOS || (anyNotice && nowNanos - lastNoticeNanos < NOTICE_INTERVAL_NANOS)) {
            return;
        }
        anyNotice = true;
        lastNoticeNanos = nowNanos;
        for (Stream other : List.copyOf(streams)) {
            if (!other.equals(stream)) {
                other.notifyIfQueuedBehind(startNanos);
            }
        }
    }
}
