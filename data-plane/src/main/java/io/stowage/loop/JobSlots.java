package io.stowage.loop;

import java.util.ArrayDeque;
import java.util.Queue;

/** Bounds how many jobs run at once. The rest wait in order. */
public final class JobSlots {
    private final Loop loop;
    private final Queue<Runnable> waiting = new ArrayDeque<>();
    private final int count;
    private int free;

    public JobSlots(Loop loop, int count) {
        this.loop = loop;
        this.count = count;
        this.free = count;
    }

    public void take(Runnable job) {
        if (free > 0) {
            free--;
            job.run();
        } else {
            waiting.add(job);
        }
    }

    public void giveBack() {
        Invariant.check(free < count, "only a slot that was taken is given back");
        if (waiting.isEmpty()) {
            free++;
        } else {
            loop.execute(waiting.remove());
        }
    }
}
