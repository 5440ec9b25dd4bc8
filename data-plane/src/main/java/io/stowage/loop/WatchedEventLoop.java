package io.stowage.loop;

import io.netty.channel.IoEventLoopGroup;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.SingleThreadIoEventLoop;
import io.netty.util.internal.ThreadExecutorMap;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * An event loop that goes on in a new thread when its own is stuck in a {@link BlockingCall}.
 *
 * <p>Linux cannot submit to a disk without the risk of blocking. Even with RWF_NOWAIT, ext4 and xfs wait for a full
 * queue or a frozen filesystem, and a raw device waits for its cgroup's limits. Another thread could submit, but waking
 * it would delay every request. So the loop submits, and Netty's own thread only watches it.
 *
 * <ul>
 *   <li>One thread at a time owns the loop. It changes only during a blocking call.
 *   <li>Blocking calls are made between turns, so a stuck thread has no half-done task on its stack.
 *   <li>The owner and the watcher race to end a call, by one compare-and-set. An owner that loses leaves the loop.
 * </ul>
 */
final class WatchedEventLoop extends SingleThreadIoEventLoop {
    /** A stuck call holds the loop for one or two of these. */
    private static final Duration WATCH_PERIOD = Duration.ofMillis(20);

    private static final int QUIET_PERIODS_BEFORE_SLEEP = 50;
    /** Other loops can keep the queue of tasks filled, and the sockets and disks must still get their turn. */
    private static final long TASKS_NANOS_MAX = Duration.ofMillis(1).toNanos();

    private final Executor threads;
    private final Consumer<Runnable> guard;
    private final IoWait wait;
    private final ArrayDeque<BlockingCall> calls = new ArrayDeque<>();
    /** Rises at the start and at the end of each call, so it is odd during one. */
    private final AtomicLong callEdges = new AtomicLong();

    private volatile @Nullable Thread owner;
    private volatile @Nullable Thread sleepingWatcher;
    private volatile boolean ended;

    /** @param guard runs a step of a call, and deals with what it throws */
    WatchedEventLoop(
            IoEventLoopGroup group,
            Executor threads,
            IoHandlerFactory handlers,
            Consumer<Runnable> guard,
            Polling polling,
            LoopLoad load) {
        super(group, threads, handlers);
        this.threads = threads;
        this.guard = guard;
        wait = new IoWait(ioHandler(), new DueWork(), polling, load);
    }

    @Override
    public boolean inEventLoop(Thread thread) {
        return thread.equals(owner);
    }

    void callAfterTurn(BlockingCall call) {
        Invariant.check(inEventLoop(), "only the loop queues a blocking call");
        calls.add(call);
    }

    /** The watcher. Netty cleans up on this thread once it returns. */
    @Override
    protected void run() {
        Thread.currentThread().setName("loop-watcher");
        owner = Thread.currentThread();
        ioHandler().initialize();
        startOwner();
        int quietPeriods = 0;
        while (!ended) {
            long before = callEdges.get();
            waitOnePeriod();
            if (callEdges.get() != before) {
                quietPeriods = 0;
            } else if (before % 2 == 1) {
                if (callEdges.compareAndSet(before, before + 1)) {
                    startOwner();
                }
            } else if (++quietPeriods >= QUIET_PERIODS_BEFORE_SLEEP) {
                sleepUntilCall(before);
            }
        }
        owner = Thread.currentThread();
        wait.close();
    }

    private void waitOnePeriod() {
        long end = System.nanoTime() + WATCH_PERIOD.toNanos();
        for (long left = WATCH_PERIOD.toNanos(); left > 0 && !ended; left = end - System.nanoTime()) {
            LockSupport.parkNanos(left);
        }
    }

    private void sleepUntilCall(long edges) {
        sleepingWatcher = Thread.currentThread();
        while (callEdges.get() == edges && !ended) {
            LockSupport.park();
        }
        sleepingWatcher = null;
    }

    private void startOwner() {
        owner = null;
        ThreadExecutorMap.apply(threads, this).execute(this::own);
    }

    private void own() {
        owner = Thread.currentThread();
        try {
            while (makeCalls() && !confirmShutdown()) {
                wait.run();
                if (isShuttingDown()) {
                    ioHandler().prepareToDestroy();
                }
                runAllTasks(TASKS_NANOS_MAX);
            }
            if (inEventLoop()) {
                ioHandler().prepareToDestroy();
            }
        } finally {
            if (inEventLoop()) {
                ended = true;
                LockSupport.unpark(sleepingWatcher);
            }
        }
    }

    /** Returns whether this thread still owns the loop. */
    private boolean makeCalls() {
        while (!calls.isEmpty()) {
            BlockingCall call = calls.remove();
            guard.accept(call::prepare);
            long started = callEdges.incrementAndGet();
            LockSupport.unpark(sleepingWatcher);
            guard.accept(call::call);
            if (!callEdges.compareAndSet(started, started + 1)) {
                handBack(call);
                return false;
            }
            guard.accept(call::finish);
        }
        return true;
    }

    private void handBack(BlockingCall call) {
        // The watcher is about to clear the owner. Until then, execute() would not wake the new one.
        while (inEventLoop()) {
            Thread.onSpinWait();
        }
        if (!isShutdown()) {
            execute(() -> guard.accept(call::finish));
        }
    }

    private final class DueWork implements IoWait.Work {
        @Override
        public boolean isDue() {
            return hasTasks() || hasScheduledTasks();
        }

        @Override
        public long nextTimerNanos() {
            return deadlineNanos();
        }

        @Override
        public long nanosUntilTimer(long nowNanos) {
            return delayNanos(nowNanos);
        }
    }
}
