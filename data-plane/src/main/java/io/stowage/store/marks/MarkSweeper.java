package io.stowage.store.marks;

import io.stowage.loop.Loop;
import java.time.Duration;
import java.util.function.BooleanSupplier;

/** Times the sweeps of coarse marks. Its timer runs only while there is a mark to wait for. */
public final class MarkSweeper {
    private static final Duration PERIOD = Duration.ofSeconds(25);

    private final Loop loop;
    private final BooleanSupplier sweep;
    private Loop.Timer timer = Loop.Timer.NONE;
    private boolean armed;

    /** @param sweep sweeps all replicas, and tells whether idle marks are left */
    public MarkSweeper(Loop loop, BooleanSupplier sweep) {
        this.loop = loop;
        this.sweep = sweep;
    }

    public void arm() {
        if (!armed) {
            armed = true;
            timer = loop.schedule(PERIOD, () -> {
                armed = false;
                if (sweep.getAsBoolean()) {
                    arm();
                }
            });
        }
    }

    /** For good. */
    public void stop() {
        armed = true;
        timer.cancel();
    }
}
