package io.stowage.loop;

import java.time.Duration;
import java.util.function.BooleanSupplier;

/** Decides, for each wait of one loop, whether to poll and for how long. */
final class Poller {
    /** Covers a fast disk, or a round trip to another node. */
    static final long WINDOW_NANOS = 200_000;

    static final long ALWAYS_WINDOW_NANOS = Duration.ofMillis(1).toNanos();

    // A short wait earns one credit and a long one costs four, so polling needs about four short waits in five.
    private static final int LONG_WAIT_COST = 4;
    private static final int CREDIT_TO_POLL = 8;
    private static final int CREDIT_MAX = 16;

    private final Polling mode;
    private final BooleanSupplier coreIsFree;
    private int credit;

    Poller(Polling mode, BooleanSupplier coreIsFree) {
        this.mode = mode;
        this.coreIsFree = coreIsFree;
    }

    /** Whether to look once more, in a wait that has lasted so long. */
    boolean polls(long waitedNanos) {
        return switch (mode) {
            case NEVER -> false;
            case ALWAYS -> waitedNanos < ALWAYS_WINDOW_NANOS;
            case AUTO -> credit >= CREDIT_TO_POLL && waitedNanos < WINDOW_NANOS && coreIsFree.getAsBoolean();
        };
    }

    /** Counts a wait, whether it polled or slept. So a loop that sleeps learns when polling would pay again. */
    void waited(long nanos) {
        credit = Math.clamp(credit + (nanos < WINDOW_NANOS ? 1L : -LONG_WAIT_COST), 0, CREDIT_MAX);
    }
}
