package io.stowage.store.upkeep;

/** How busy a pool's callers are. */
public final class Activity {
    /** A pool with fewer calls than this in a tick is quiet. */
    private static final int QUIET_CALLS = 20;

    private long calls;
    private long callsAtTick;
    private int inFlight;
    private int quietTicks;

    public void callBegan() {
        calls++;
        inFlight++;
    }

    public void callEnded() {
        inFlight--;
    }

    public boolean hasCallsInFlight() {
        return inFlight > 0;
    }

    long calls() {
        return calls;
    }

    void tick() {
        quietTicks = isQuietFor(0) ? quietTicks + 1 : 0;
        callsAtTick = calls;
    }

    /** The ticks start again after a pause. */
    void restart() {
        quietTicks = 0;
        callsAtTick = calls;
    }

    boolean isQuietFor(int ticks) {
        return quietTicks >= ticks && calls - callsAtTick < QUIET_CALLS;
    }
}
