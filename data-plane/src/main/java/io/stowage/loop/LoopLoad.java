package io.stowage.loop;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;

/** How a loop spends its time. The loop counts, and any thread may read. */
public final class LoopLoad {
    private static final long PERIOD_NANOS = Duration.ofSeconds(2).toNanos();

    private record Period(long endNanos, long busyNanos, double busyShare) {}

    private final AtomicLong busyNanos = new AtomicLong();
    private final AtomicLong pollingNanos = new AtomicLong();
    private volatile Period last;

    public LoopLoad(long nowNanos) {
        last = new Period(nowNanos, 0, 0);
    }

    /** Counts work that has just ended. */
    public void worked(long nanos, long nowNanos) {
        long total = busyNanos.getPlain() + nanos;
        busyNanos.setOpaque(total);
        Period before = last;
        long length = nowNanos - before.endNanos;
        if (length >= PERIOD_NANOS) {
            last = new Period(nowNanos, total, (double) (total - before.busyNanos) / length);
        }
    }

    void polled(long nanos) {
        pollingNanos.setOpaque(pollingNanos.getPlain() + nanos);
    }

    /** The share of the last seconds that went into work. Polling is not work. */
    public double busyShare(long nowNanos) {
        Period period = last;
        return nowNanos - period.endNanos > 2 * PERIOD_NANOS ? 0 : period.busyShare;
    }

    public double busySeconds() {
        return busyNanos.getOpaque() / 1e9;
    }

    public double pollingSeconds() {
        return pollingNanos.getOpaque() / 1e9;
    }
}
