package io.stowage.loop;

import java.util.ArrayDeque;
import java.util.Queue;

/** Lets tasks of several loops take turns. Any thread may call. */
public final class SharedTurn {
    private record Claim(Loop loop, Runnable task) {}

    private final Queue<Claim> waiting = new ArrayDeque<>();
    private boolean taken;

    /** Runs the task on that loop, once the earlier ones have called {@link #release}. */
    public synchronized void acquire(Loop loop, Runnable task) {
        if (taken) {
            waiting.add(new Claim(loop, task));
        } else {
            taken = true;
            loop.execute(task);
        }
    }

    public synchronized void release() {
        Claim next = waiting.poll();
        taken = next != null;
        if (next != null) {
            next.loop.execute(next.task);
        }
    }
}
