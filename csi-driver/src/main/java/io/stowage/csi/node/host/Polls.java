package io.stowage.csi.node.host;

import io.stowage.csi.Refusal;
import java.time.Duration;
import java.util.function.BooleanSupplier;

/** Waits for the kernel, which sends no event that we could wait on. */
public final class Polls {
    private static final Duration PAUSE = Duration.ofMillis(50);

    private Polls() {}

    /** Returns whether the condition came true in time. */
    public static boolean until(Duration timeout, BooleanSupplier condition) {
        return until(timeout, PAUSE, condition);
    }

    public static boolean until(Duration timeout, Duration pause, BooleanSupplier condition) {
        long start = System.nanoTime();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - start > timeout.toNanos()) {
                return false;
            }
            try {
                Thread.sleep(pause);
            } catch (InterruptedException _) {
                throw Refusal.interrupted();
            }
        }
        return true;
    }
}
