package io.stowage.bench.runner;

import io.stowage.admin.UserError;
import java.io.PrintWriter;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/** Turns Ctrl-C and SIGTERM into an interrupt, so that work unwinds through its {@code finally} blocks. */
public final class Interruption {
    private static final int EXIT_STATUS = 130;
    private static final int CLEAN_UP_MINUTES_MAX = 3;

    public interface CleanUpTask {
        void run() throws Exception;
    }

    private Interruption() {}

    /** Runs a command's work. After a signal, the process lives on until the work has unwound. */
    public static int guard(PrintWriter err, Callable<Integer> work) throws Exception {
        Thread worker = Thread.currentThread();
        var signalled = new AtomicBoolean();
        var finished = new CountDownLatch(1);
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            if (finished.getCount() > 0) {
                signalled.set(true);
                err.println("\nInterrupted; cleaning up.");
                err.flush();
                worker.interrupt();
                try {
                    finished.await(CLEAN_UP_MINUTES_MAX, TimeUnit.MINUTES);
                } catch (InterruptedException _) {
                    Thread.currentThread().interrupt();
                }
            }
        }));
        try {
            return work.call();
        } catch (Exception e) {
            if (signalled.get()) {
                return EXIT_STATUS;
            }
            throw e;
        } finally {
            finished.countDown();
        }
    }

    /**
     * Cleans up on a thread of its own, so that an interrupt cannot cut it short. A failure is only a warning, since it
     * must not hide the result.
     *
     * @param leftover what stays if the step fails
     */
    public static void cleanUp(PrintWriter err, String leftover, CleanUpTask step) {
        Runnable reporting = () -> {
            try {
                step.run();
            } catch (Exception e) {
                err.println("warning: could not remove " + leftover + ": " + UserError.describe(e));
                err.flush();
            }
        };
        CompletableFuture.runAsync(reporting, task -> new Thread(task, "clean-up").start())
                .join();
    }
}
