package io.stowage.loop;

import java.util.ArrayList;
import java.util.List;

/** Tasks that try again when something changes. */
public final class Waiters {
    private List<Runnable> tasks = new ArrayList<>();

    public void add(Runnable task) {
        tasks.add(task);
    }

    /** A task that waits again is left for the next call. */
    public void wake() {
        if (!tasks.isEmpty()) {
            List<Runnable> woken = tasks;
            tasks = new ArrayList<>();
            woken.forEach(Runnable::run);
        }
    }
}
