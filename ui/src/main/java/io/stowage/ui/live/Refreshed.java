package io.stowage.ui.live;

import io.stowage.admin.UserError;
import io.stowage.admin.text.Ages;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;

/**
 * A value that is read again when someone asks for it and it is old. One reading runs at a time, on a thread of its
 * own, so a cluster that hangs holds up no request for long, and a page that nobody looks at costs nothing.
 */
final class Refreshed<T> {

    /** How long a caller waits for a reading while the last value is recent enough to serve instead. */
    private static final Duration SHORT_WAIT = Duration.ofMillis(200);

    private static final Duration LONG_WAIT = Duration.ofSeconds(5);

    /** The last value that could be read, and why the last reading failed. The failure is empty if it did not. */
    record Reading<T>(Optional<T> value, String failure) {}

    private final Duration interval;
    private final Duration silenceMax;
    private final Callable<T> read;
    private Reading<T> last = new Reading<>(Optional.empty(), "");
    private long startedNanos;
    private long endedNanos;
    private long waitUntilNanos;
    private boolean running;
    private boolean everEnded;

    /** A reading that takes longer than {@code silenceMax} counts as a failure until it ends. */
    Refreshed(Duration interval, Duration silenceMax, Callable<T> read) {
        this.silenceMax = silenceMax;
        this.interval = interval;
        this.read = read;
    }

    /** Returns at once. */
    synchronized void startIfOld() {
        long now = System.nanoTime();
        if (!running && (!everEnded || now - endedNanos >= interval.toNanos())) {
            boolean recent =
                    everEnded && now - endedNanos < interval.plus(LONG_WAIT).toNanos();
            running = true;
            startedNanos = now;
            waitUntilNanos = now + (recent ? SHORT_WAIT : LONG_WAIT).toNanos();
            Thread.ofPlatform().daemon().name("ui-refresh").start(this::refresh);
        }
    }

    synchronized Reading<T> get() {
        startIfOld();
        long now = System.nanoTime();
        try {
            for (; running && waitUntilNanos - now > 0; now = System.nanoTime()) {
                TimeUnit.NANOSECONDS.timedWait(this, waitUntilNanos - now);
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
        Duration silence = Duration.ofNanos(now - startedNanos);
        return running && last.failure().isEmpty() && silence.compareTo(silenceMax) > 0
                ? new Reading<>(last.value(), "the cluster has not answered for " + Ages.format(silence))
                : last;
    }

    private void refresh() {
        try {
            end(Optional.of(read.call()), "");
        } catch (Exception e) {
            end(Optional.empty(), UserError.describe(Failures.explain(e)));
        }
    }

    private synchronized void end(Optional<T> value, String failure) {
        last = new Reading<>(value.or(last::value), failure);
        endedNanos = System.nanoTime();
        everEnded = true;
        running = false;
        notifyAll();
    }
}
