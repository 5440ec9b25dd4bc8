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

    public interface Step {
        void run() throws Exception;
    }

    private Interruption() {}

    /** Runs a command's work. After a signal, the process lives on until the work has unwound. */
    public static int guard(PrintWriter err, Callable<Integer> work) throws Exception {
        Thread worker = Thread.currentThread();
        var signalled = new AtomicBoolean();
        var unwound = new CountDownLatch(1);
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            if (unwound.getCount() > 0) {
                signalled.set(true);
                err.println("\nInterrupted; cleaning up.");
                err.flush();
                worker.interrupt();
                try {
                    unwound.await(CLEAN_UP_MINUTES_MAX, TimeUnit.MINUTES);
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
            unwound.countDown();
        }
    }

    /**
     * Cleans up on a thread that no interrupt reaches. A failure is only reported, since it must not hide a result.
     *
     * @param leftover what stays if the step fails
     */
    public static void cleanUp(PrintWriter err, String leftover, Step step) {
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
