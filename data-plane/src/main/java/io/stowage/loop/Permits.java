package io.stowage.loop;

import java.util.ArrayDeque;

/** A budget that tasks wait for in turn. */
public final class Permits {
    private record Claim(int count, Runnable task) {}

    private final ArrayDeque<Claim> waiting = new ArrayDeque<>();
    private int free;
    private boolean granting;

    public Permits(int count) {
        free = count;
    }

    public void acquire(int count, Runnable task) {
        if (waiting.isEmpty() && free >= count) {
            free -= count;
            task.run();
        } else {
            waiting.add(new Claim(count, task));
        }
    }

    public void release(int count) {
        free += count;
        // Tasks that end at once would otherwise nest as deep as the queue is long.
        if (granting) {
            return;
        }
        granting = true;
        while (!waiting.isEmpty() && waiting.element().count <= free) {
            Claim claim = waiting.remove();
            free -= claim.count;
            claim.task.run();
        }
        granting = false;
    }
}
