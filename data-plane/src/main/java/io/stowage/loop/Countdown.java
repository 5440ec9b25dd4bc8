package io.stowage.loop;

/** Continues once some parallel steps have all ended. */
public final class Countdown {
    private final Runnable next;
    // The unfinished steps, plus one until start(). So the count cannot reach zero while steps are being added.
    private int remaining = 1;

    public Countdown(Runnable next) {
        this.next = next;
    }

    /** Adds a step, which ends when the result is run. */
    public Runnable step() {
        remaining++;
        return this::arrive;
    }

    /** All steps have been added. */
    public void start() {
        arrive();
    }

    private void arrive() {
        if (--remaining == 0) {
            next.run();
        }
    }
}
