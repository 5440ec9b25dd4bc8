package io.stowage.admin;

import io.stowage.admin.text.Ages;
import io.stowage.resources.StoreException;
import java.time.Duration;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/**
 * Polls for a goal, and reports the obstacle: a text that says why the goal is not reached yet. It gives up when no new
 * obstacle has appeared for the timeout.
 */
public record Waiter(Duration timeout, Progress progress) {
    private static final Duration PAUSE_MIN = Duration.ofMillis(25);
    private static final Duration PAUSE_MAX = Duration.ofMillis(500);
    private static final int STATES_REMEMBERED_MAX = 10_000;

    public static Waiter quiet() {
        return new Waiter(Duration.ofSeconds(60), Progress.silent());
    }

    public Waiter longerBy(Duration extra) {
        return new Waiter(timeout.plus(extra), progress);
    }

    /**
     * Polls until nothing is in the way. Only an obstacle not seen before counts as progress, so flapping times out.
     *
     * @param goal completes "waiting for"
     */
    public void until(String goal, Supplier<Optional<String>> obstacle) {
        attempt(goal, obstacle).ifPresent(last -> {
            throw new UserError(
                    ErrorKind.TIMED_OUT,
                    "gave up waiting for " + goal + " after " + Ages.format(timeout) + " without progress: " + last);
        });
    }

    /** As {@link #until}, but returns the last obstacle instead of failing. */
    public Optional<String> attempt(String goal, Supplier<Optional<String>> obstacle) {
        Set<String> seen = new HashSet<>();
        long startNanos = System.nanoTime();
        long progressNanos = startNanos;
        try (progress) {
            while (true) {
                Optional<String> state = poll(obstacle);
                if (state.isEmpty()) {
                    return state;
                }
                long now = System.nanoTime();
                if (seen.size() == STATES_REMEMBERED_MAX) {
                    seen.clear();
                }
                if (seen.add(state.get())) {
                    progressNanos = now;
                }
                if (now - progressNanos >= timeout.toNanos()) {
                    return state;
                }
                progress.update("Waiting for " + goal + ": " + state.get());
                Thread.sleep(Duration.ofNanos(
                        Math.clamp((now - startNanos) / 20, PAUSE_MIN.toNanos(), PAUSE_MAX.toNanos())));
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new UserError("interrupted while waiting for " + goal, e);
        }
    }

    private static Optional<String> poll(Supplier<Optional<String>> obstacle) {
        try {
            return obstacle.get();
        } catch (StoreException e) {
            if (e.reason() != StoreException.Reason.UNAVAILABLE) {
                throw e;
            }
            return Optional.of(UserError.describe(e));
        }
    }
}
