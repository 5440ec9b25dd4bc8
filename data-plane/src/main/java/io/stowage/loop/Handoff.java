package io.stowage.loop;

import java.util.ArrayList;
import java.util.List;

/** Carries tasks from one loop to another, in order. Those of one turn travel together, and wake the other loop once. */
public final class Handoff {
    /** With all of a long turn in one batch, the two loops would take turns instead of working side by side. */
    private static final int TASKS_MAX = 32;

    private final Loop from;
    private final Loop to;
    private final Runnable endOfTurn = this::endOfTurn;
    private List<Runnable> tasks = new ArrayList<>();
    private boolean scheduled;

    public Handoff(Loop from, Loop to) {
        this.from = from;
        this.to = to;
    }

    /** Call it on the first loop. */
    public void send(Runnable task) {
        if (!scheduled) {
            scheduled = true;
            from.execute(endOfTurn);
        }
        tasks.add(task);
        if (tasks.size() == TASKS_MAX) {
            flush();
        }
    }

    private void endOfTurn() {
        scheduled = false;
        if (!tasks.isEmpty()) {
            flush();
        }
    }

    private void flush() {
        List<Runnable> batch = tasks;
        tasks = new ArrayList<>(batch.size());
        to.execute(() -> batch.forEach(Runnable::run));
    }
}
