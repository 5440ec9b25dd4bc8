package io.stowage.simulator.faults;

import static io.stowage.simulator.world.Scheduler.SECOND;

import io.stowage.simulator.world.World;

/** Draws how long each fault lasts, and knows whether faults may be injected at all. */
public final class Outages {
    private final World world;
    private final long nanosMax;
    private long lastEndNanos;
    private boolean stopped;

    Outages(World world) {
        this.world = world;
        this.nanosMax = world.random.oneOf(1, 5, 20, 90) * SECOND;
    }

    /** The length of an outage that begins now. */
    long nextNanos() {
        long nanos = world.random.logUniform(nanosMax / 200, nanosMax);
        lastEndNanos = Math.max(lastEndNanos, world.now() + nanos);
        return nanos;
    }

    /** Undoes an administrator's action after a while. Once the faults have stopped, the healing undoes it instead. */
    void undoLater(Runnable undo) {
        world.scheduler.after(3 * nextNanos(), () -> {
            if (!stopped) {
                undo.run();
            }
        });
    }

    /** The time until the last outage has ended, and the slowest disk has answered. */
    public long nanosUntilQuiet() {
        return Math.max(0, lastEndNanos - world.now()) + 60 * SECOND;
    }

    boolean stopped() {
        return stopped;
    }

    void stop() {
        stopped = true;
    }

    public void resume() {
        stopped = false;
    }
}
