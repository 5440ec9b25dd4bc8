package io.stowage.loop;

import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** One thread and its clock. What belongs to a loop is touched from that thread only, and never blocks it. */
public interface Loop extends Executor {
    long nanoTime();

    /**
     * Runs the task after the I/O events of this turn, in call order. This is what batches work. Any thread may call.
     */
    @Override
    void execute(Runnable task);

    Timer schedule(Duration delay, Runnable task);

    /** Does slow work, which must touch nothing of the loop's, on another thread. Its result returns as a task. */
    default <T> void offload(Supplier<T> work, Consumer<T> then) {
        execute(() -> then.accept(work.get()));
    }

    /** A scheduled task. Cancelling one that has run does nothing. */
    interface Timer {
        Timer NONE = () -> {};

        void cancel();
    }
}
