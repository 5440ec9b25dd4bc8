package io.stowage.volume;

import io.stowage.loop.Loop;

/** Adds up the time during which a volume has a request to answer. */
final class BusyTime {
    private final Loop loop;
    private int requests;
    private long sinceNanos;
    private long totalNanos;

    BusyTime(Loop loop) {
        this.loop = loop;
    }

    void begin() {
        if (requests++ == 0) {
            sinceNanos = loop.nanoTime();
        }
    }

    void end() {
        if (--requests == 0) {
            totalNanos += loop.nanoTime() - sinceNanos;
        }
    }

    boolean busy() {
        return requests > 0;
    }

    long nanos() {
        return totalNanos + (busy() ? loop.nanoTime() - sinceNanos : 0);
    }
}
