package io.stowage.csi;

import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs a task on a thread of its own: at once, and again after each pause, whether it failed or not. */
public final class PeriodicTask implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(PeriodicTask.class);

    private final Thread thread;

    public PeriodicTask(String name, Duration pause, Runnable task) {
        thread = Thread.ofPlatform().name(name).daemon().start(() -> repeat(name, pause, task));
    }

    private static void repeat(String name, Duration pause, Runnable task) {
        String lastFailure = "";
        while (true) {
            try {
                task.run();
                lastFailure = "";
            } catch (RuntimeException e) {
                String failure = e instanceof Refusal refusal ? refusal.reason() : e.toString();
                if (!failure.equals(lastFailure)) {
                    LOG.warn("{}: {}", name, failure);
                }
                lastFailure = failure;
            }
            try {
                Thread.sleep(pause);
            } catch (InterruptedException _) {
                return;
            }
        }
    }

    @Override
    public void close() {
        thread.interrupt();
        try {
            thread.join(Duration.ofSeconds(2));
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }
}
