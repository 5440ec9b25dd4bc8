package io.stowage.backup.jobs;

import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;

/** A task that runs after each period, beside a job. Closing waits for a run that is under way. */
record Repeating(Thread thread) implements AutoCloseable {
    static Repeating every(Duration period, Runnable task) {
        return new Repeating(Thread.ofVirtual().start(() -> {
            try {
                while (true) {
                    Thread.sleep(period);
                    task.run();
                }
            } catch (InterruptedException _) {
                // The job has ended.
            }
        }));
    }

    @Override
    public void close() {
        thread.interrupt();
        Uninterruptibles.joinUninterruptibly(thread);
    }
}
