package io.stowage.loop;

import io.netty.channel.IoHandler;
import io.netty.channel.IoHandlerContext;

/** A loop's wait for I/O, a task or a timer. It polls for as long as its {@link Poller} says, and then sleeps. */
final class IoWait implements IoHandlerContext, AutoCloseable {
    /** The loop's tasks and timers. */
    interface Work {
        boolean isDue();

        /** When the next timer is due, on Netty's clock; -1 without one. */
        long nextTimerNanos();

        long nanosUntilTimer(long nowNanos);
    }

    private final IoHandler handler;
    private final Work work;
    private final RunQueue runQueue = new RunQueue();
    private final Poller poller;
    private final LoopLoad load;
    private boolean maySleep;
    private long handlingNanos;
    private long busySinceNanos = System.nanoTime();

    IoWait(IoHandler handler, Work work, Polling polling, LoopLoad load) {
        this.handler = handler;
        this.work = work;
        this.load = load;
        poller = new Poller(polling, runQueue::fitsCores);
    }

    /** Returns when it has handled I/O events, or a task or a timer is due. */
    @SuppressWarnings("ThreadPriorityCheck") // Only speed depends on the yield.
    void run() {
        long start = System.nanoTime();
        load.worked(start - busySinceNanos, start);
        busySinceNanos = start;
        maySleep = false;
        if (work.isDue()) {
            handler.run(this);
            return;
        }
        boolean found = false;
        long now = start;
        handlingNanos = 0;
        while (!found && poller.polls(now - start)) {
            found = handler.run(this) > 0 || work.isDue();
            if (!found) {
                // The kernel may have woken a thread on this core, such as the one that is to answer.
                Thread.yield();
            }
            now = System.nanoTime();
        }
        load.polled(now - start - handlingNanos);
        if (!found) {
            maySleep = true;
            handler.run(this);
            now = System.nanoTime();
        }
        busySinceNanos = now - handlingNanos;
        poller.waited(busySinceNanos - start);
    }

    @Override
    public boolean canBlock() {
        return maySleep && !work.isDue();
    }

    @Override
    public long delayNanos(long nowNanos) {
        return work.nanosUntilTimer(nowNanos);
    }

    @Override
    public long deadlineNanos() {
        return work.nextTimerNanos();
    }

    @Override
    public boolean shouldReportActiveIoTime() {
        return true;
    }

    @Override
    public void reportActiveIoTime(long nanos) {
        handlingNanos = nanos;
    }

    @Override
    public void close() {
        runQueue.close();
    }
}
