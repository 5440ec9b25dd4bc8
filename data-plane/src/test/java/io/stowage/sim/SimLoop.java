package io.stowage.sim;

import io.stowage.loop.Loop;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** A loop with a virtual clock, which the test turns by hand. */
public final class SimLoop implements Loop {
    private record Task(long due, long order, Runnable body) {}

    private static final int STEPS_MAX = 50_000_000;

    private final PriorityQueue<Task> tasks =
            new PriorityQueue<>(Comparator.comparingLong(Task::due).thenComparingLong(Task::order));
    private long now;
    private long scheduled;

    @Override
    public long nanoTime() {
        return now;
    }

    @Override
    public void execute(Runnable task) {
        tasks.add(new Task(now, scheduled++, task));
    }

    @Override
    public Timer schedule(Duration delay, Runnable body) {
        Task task = new Task(now + delay.toNanos(), scheduled++, body);
        tasks.add(task);
        return () -> tasks.remove(task);
    }

    /** Runs the next task, if there is one. */
    public boolean step() {
        Task task = tasks.poll();
        if (task != null) {
            now = task.due;
            task.body.run();
        }
        return task != null;
    }

    public void runFor(Duration duration) {
        long end = now + duration.toNanos();
        runUntil(() -> tasks.isEmpty() || tasks.peek().due > end);
        now = end;
    }

    /** Runs until the call has given its result. */
    public <T> T await(Consumer<Consumer<T>> call) {
        List<T> results = new ArrayList<>(1);
        call.accept(results::add);
        runUntil(() -> !results.isEmpty());
        return results.getFirst();
    }

    /** Fails if the loop runs dry, or spins, before the condition holds. */
    public void runUntil(BooleanSupplier condition) {
        for (int steps = 0; !condition.getAsBoolean(); steps++) {
            if (steps == STEPS_MAX || !step()) {
                throw new AssertionError(
                        steps == STEPS_MAX ? "The loop never comes to rest" : "Stuck: nothing is left to run");
            }
        }
    }

    public boolean isIdle() {
        return tasks.isEmpty();
    }

    /** Drops every task, as the death of the process does. */
    public void clear() {
        tasks.clear();
    }
}
