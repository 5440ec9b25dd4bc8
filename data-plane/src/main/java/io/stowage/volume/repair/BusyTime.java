package io.stowage.volume.repair;

import io.stowage.loop.Invariant;
import io.stowage.loop.Loop;

/** Adds up the time during which a volume has a request to answer. Repairs set their pace by it. */
public final class BusyTime {
    private final Loop loop;
    private int requests;
    private long sinceNanos;
    private long totalNanos;

    public BusyTime(Loop loop) {
        this.loop = loop;
    }

    public void begin() {
        if (requests++ == 0) {
            sinceNanos = loop.nanoTime();
        }
    }

    public void end() {
        Invariant.check(requests > 0, "a request ends only after it began");
        if (--requests == 0) {
            totalNanos += loop.nanoTime() - sinceNanos;
        }
    }

    public boolean busy() {
        return requests > 0;
    }

    public long nanos() {
        return totalNanos + (busy() ? loop.nanoTime() - sinceNanos : 0);
    }
}
