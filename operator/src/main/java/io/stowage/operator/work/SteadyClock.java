package io.stowage.operator.work;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;

/**
 * A monotonic clock, for timers: it does not follow when the machine's clock is set. It begins at the machine's time,
 * but only the differences of its readings are reliable, and only within one process.
 */
public final class SteadyClock implements InstantSource {
    public static final InstantSource SYSTEM = new SteadyClock();

    /** Wall clocks that differ by less than this count as agreeing. */
    public static final Duration WALL_CLOCK_SKEW_MAX = Duration.ofMinutes(5);

    private final Instant start = Instant.now();
    private final long startNanos = System.nanoTime();

    private SteadyClock() {}

    @Override
    public Instant instant() {
        return start.plusNanos(System.nanoTime() - startNanos);
    }
}
