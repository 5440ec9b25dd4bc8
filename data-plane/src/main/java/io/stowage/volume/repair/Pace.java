package io.stowage.volume.repair;

import java.time.Duration;

/**
 * Decides how much time background work may take from the application. It does no I/O and reads no clock.
 *
 * <p>The work runs in bursts, with a rest after each. The application's <em>load</em> is the share of those rests in
 * which it had a request in flight. It is measured only during rests, because during a burst requests queue behind the
 * work, and even a light load would look heavy.
 */
public final class Pace {
    /** However busy the application is, the work goes on at this rate, as far as the disks allow. */
    static final long FLOOR_BYTES_PER_SECOND = 32 << 20;

    static final int STEPS_MAX = 8;

    private static final long BURST_NANOS_MAX = Duration.ofMillis(250).toNanos();
    /** After each BURST_NANOS_MAX of work there is a rest of at least this length, to measure the load. */
    private static final long SAMPLE_NANOS = Duration.ofMillis(8).toNanos();
    /** A rest of this length, or more, has the greatest weight in the average load. */
    private static final long LONG_SAMPLE_NANOS = Duration.ofMillis(32).toNanos();

    /** After this long without a request, the application counts as idle. */
    private static final long QUIET_NANOS = Duration.ofMillis(50).toNanos();

    private static final double NANOS_PER_SECOND = 1e9;

    public enum Kind {
        SWEEP,
        SCRUB,
        REBUILD,
        /** The volume's requests are the revert's own writes, and no application waits. */
        REVERT
    }

    /**
     * What bounds a rebuild, apart from the load.
     *
     * @param bytesPerSecondMax zero for no limit; it wins over the floor
     * @param lastCopy only one replica is in sync, so under full load the work gets half of the time, not a quarter
     */
    record Limits(long bytesPerSecondMax, boolean lastCopy) {
        static final Limits DEFAULT = new Limits(0, false);
    }

    /** From 0 to 1. */
    private double load;
    /** How many more steps run at once because the work is slower than its floor. */
    private int extraSteps;

    private long unsampledNanos;

    Pace(boolean applicationBusy) {
        load = applicationBusy ? 1 : 0;
    }

    /** How many steps may run at once. */
    int steps() {
        return Math.clamp(Math.round(STEPS_MAX * (1 - load * load)) + extraSteps, 1, STEPS_MAX);
    }

    /** Whether a burst that has started so many steps, of so many bytes, may start another. */
    boolean mayGoOn(Limits limits, int steps, long bytes, long workedNanos, boolean applicationSeen) {
        if (limits.bytesPerSecondMax() != 0 && nanosFor(bytes, limits.bytesPerSecondMax()) >= BURST_NANOS_MAX) {
            return false;
        }
        if (!applicationSeen) {
            return load == 0 || workedNanos < QUIET_NANOS;
        }
        return steps < steps() || workedNanos < BURST_NANOS_MAX * (1 - load) * (1 - load);
    }

    /** Ends a burst, and says how long to rest. */
    long restNanos(Limits limits, long bytes, long workedNanos, boolean applicationSeen) {
        long forCeiling =
                limits.bytesPerSecondMax() == 0 ? 0 : nanosFor(bytes, limits.bytesPerSecondMax()) - workedNanos;
        if (!applicationSeen) {
            load = 0;
            return Math.max(0, forCeiling);
        }
        long floorAllows = nanosFor(bytes, FLOOR_BYTES_PER_SECOND) - workedNanos;
        if (floorAllows < 0) {
            extraSteps = Math.min(extraSteps + 1, STEPS_MAX);
        } else if (floorAllows > workedNanos) {
            extraSteps = Math.max(extraSteps - 1, 0);
        }
        long forApplication = (long) (workedNanos * load * load * (limits.lastCopy() ? 1 : 3));
        unsampledNanos += workedNanos;
        long forSample = unsampledNanos >= BURST_NANOS_MAX ? SAMPLE_NANOS : 0;
        return Math.max(Math.max(forCeiling, forSample), Math.min(forApplication, floorAllows));
    }

    /** The application had a request in flight for so much of the rest. */
    void rested(long restNanos, long busyNanos) {
        if (restNanos > 0) {
            double weight = Math.min(1, (double) restNanos / LONG_SAMPLE_NANOS) / 2;
            load += weight * (Math.min(1, (double) busyNanos / restNanos) - load);
        }
        if (restNanos >= SAMPLE_NANOS) {
            unsampledNanos = 0;
        }
    }

    private static long nanosFor(long bytes, long bytesPerSecond) {
        return (long) (bytes * NANOS_PER_SECOND / bytesPerSecond);
    }
}
