package io.stowage.simulator.world;

import java.util.PriorityQueue;

/** The simulated clock and the queue of future events. Events of the same instant run in the order of scheduling. */
public final class Scheduler {
    public static final long MICROSECOND = 1000;
    public static final long MILLISECOND = 1000 * MICROSECOND;
    public static final long SECOND = 1000 * MILLISECOND;

    private record Event(long nanos, long order, Runnable task) implements Comparable<Event> {
        @Override
        public int compareTo(Event other) {
            return nanos == other.nanos ? Long.compare(order, other.order) : Long.compare(nanos, other.nanos);
        }
    }

    private final PriorityQueue<Event> events = new PriorityQueue<>();
    private long now;
    private long scheduled;
    private long steps;

    public long now() {
        return now;
    }

    /** The number of events so far. Unlike the time, it orders what happens within one instant. */
    public long steps() {
        return steps;
    }

    public void at(long nanos, Runnable task) {
        events.add(new Event(Math.max(now, nanos), scheduled++, task));
    }

    public void after(long nanos, Runnable task) {
        at(now + nanos, task);
    }

    /** Runs the next event. If none is due by the limit, moves the clock to the limit and returns false. */
    public boolean step(long limitNanos) {
        Event next = events.peek();
        if (next == null || next.nanos > limitNanos) {
            now = limitNanos;
            return false;
        }
        events.remove();
        now = next.nanos;
        steps++;
        next.task.run();
        return true;
    }
}
