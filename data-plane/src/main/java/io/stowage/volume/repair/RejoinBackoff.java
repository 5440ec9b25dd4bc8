package io.stowage.volume.repair;

import io.stowage.loop.Loop;
import io.stowage.volume.link.Link;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;

/**
 * When a dropped replica may try to rejoin. One that was too slow waits long, and longer each time, because each of its
 * failures pauses the application. So does one whose rebuilds keep failing. One that is merely away is tried every
 * second, which costs only a connection attempt.
 */
final class RejoinBackoff {
    private static final Duration AFTER_BREAK = Duration.ofSeconds(1);
    private static final Duration AFTER_LATENESS = Duration.ofSeconds(5);
    private static final int DOUBLINGS_MAX = 6;
    private static final Duration RESET_AFTER = Duration.ofMinutes(10);

    private static final class History {
        int timesLate;
        long lastLateNanos;
        long notBeforeNanos;
    }

    private final Loop loop;
    private final Map<String, History> histories = new HashMap<>();

    RejoinBackoff(Loop loop) {
        this.loop = loop;
    }

    void failed(Link link) {
        if (link.fault() == Link.Fault.LATE) {
            backOff(link.replicaId());
        } else {
            of(link.replicaId()).notBeforeNanos = loop.nanoTime() + AFTER_BREAK.toNanos();
        }
    }

    void backOff(String replicaId) {
        long now = loop.nanoTime();
        History history = of(replicaId);
        if (now - history.lastLateNanos > RESET_AFTER.toNanos()) {
            history.timesLate = 0;
        }
        history.lastLateNanos = now;
        history.notBeforeNanos = now + (AFTER_LATENESS.toNanos() << Math.min(history.timesLate++, DOUBLINGS_MAX));
    }

    private History of(String replicaId) {
        return histories.computeIfAbsent(replicaId, _ -> new History());
    }

    /** Zero or less when the replica may try now. */
    long nanosToWait(String replicaId) {
        History history = histories.get(replicaId);
        return history == null ? 0 : history.notBeforeNanos - loop.nanoTime();
    }

    void keepOnly(Collection<String> replicaIds) {
        histories.keySet().retainAll(replicaIds);
    }
}
