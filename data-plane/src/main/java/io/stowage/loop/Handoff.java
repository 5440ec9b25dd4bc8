package io.stowage.loop;

import java.util.ArrayList;
import java.util.List;

/** Carries tasks from one loop to another, in order. Those of one turn travel together, and wake the other loop once. */
public final class Handoff {
    private final Loop from;
    private final Loop to;
    private final Runnable endOfTurn = this::endOfTurn;
    private List<Runnable> tasks = new ArrayList<>();

    public Handoff(Loop from, Loop to) {
        this.from = from;
        this.to = to;
    }

    /** Call it on the first loop. */
    public void send(Runnable task) {
        if (tasks.isEmpty()) {
            from.execute(endOfTurn);
        }
        tasks.add(task);
    }

    private void endOfTurn() {
        List<Runnable> batch = tasks;
        tasks = new ArrayList<>(batch.size());
        to.execute(() -> batch.forEach(Runnable::run));
    }
}
