package io.stowage.loop;

import java.time.Duration;

/** The data loop: one thread and its clock. The engine is touched from this thread only, and never blocks it. */
public interface Loop {
    long nanoTime();

    /**
     * Runs the task after the I/O events of this turn, in call order. This is what batches work. Any thread may call.
     */
    void execute(Runnable task);

    Timer schedule(Duration delay, Runnable task);

    /** A scheduled task. Cancelling one that has run does nothing. */
    interface Timer {
        Timer NONE = () -> {};

        void cancel();
    }
}
