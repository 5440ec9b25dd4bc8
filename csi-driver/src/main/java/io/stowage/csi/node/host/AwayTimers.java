package io.stowage.csi.node.host;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Limits how long an unstage keeps a volume's cached writes for a target or server that is away. */
public final class AwayTimers {
    private final Duration waitMax;

    /** By volume, in {@link System#nanoTime} terms. */
    private final Map<String, Long> awaySinceNanos = new ConcurrentHashMap<>();

    public AwayTimers(Duration waitMax) {
        this.waitMax = waitMax;
    }

    /** Starts the volume's timer, unless it runs already. Not positive once the wait is over. */
    public Duration timeLeft(String volume) {
        return waitMax.minusNanos(System.nanoTime() - awaySinceNanos.computeIfAbsent(volume, _ -> System.nanoTime()));
    }

    public void reset(String volume) {
        awaySinceNanos.remove(volume);
    }
}
