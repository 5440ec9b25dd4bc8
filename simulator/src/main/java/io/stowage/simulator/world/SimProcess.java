package io.stowage.simulator.world;

import io.netty.buffer.ByteBuf;
import io.stowage.loop.Loop;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * One run of a program, from start to death, as one of its loops sees it. Its tasks wait while it is frozen, and are
 * dropped once it is dead.
 */
public final class SimProcess implements Loop {
    private static final double HANDOFF_DELAY_CHANCE = 0.3;

    /** What all loops of the process share. */
    private static final class Life {
        private final long clockOffsetNanos;
        private final List<ByteBuf> buffers = new ArrayList<>();
        private final Queue<Runnable> frozenTasks = new ArrayDeque<>();
        private int buffersBeforePurge = 64;
        private boolean alive = true;
        private boolean frozen;

        Life(long clockOffsetNanos) {
            this.clockOffsetNanos = clockOffsetNanos;
        }
    }

    public final String host;
    private final World world;
    private final Life life;
    private final long threadNanosMax;
    private long lastHandoffNanos;

    SimProcess(World world, String host) {
        this(world, host, 0);
    }

    /** @param threadNanosMax how long another thread of the process may take to get a task done */
    SimProcess(World world, String host, long threadNanosMax) {
        this(world, host, new Life(world.random.generator.nextLong()), threadNanosMax);
    }

    private SimProcess(World world, String host, Life life, long threadNanosMax) {
        this.world = world;
        this.host = host;
        this.life = life;
        this.threadNanosMax = threadNanosMax;
    }

    /** Another loop of the same process. */
    SimProcess newLoop() {
        return new SimProcess(world, host, life, threadNanosMax);
    }

    boolean isSameProcess(SimProcess other) {
        return life.equals(other.life);
    }

    /** Like {@link System#nanoTime}, it has an arbitrary origin. */
    @Override
    public long nanoTime() {
        checkLoop();
        return world.now() + life.clockOffsetNanos;
    }

    /** What the process's other loops send arrives in order, and perhaps late. */
    @Override
    public void execute(Runnable task) {
        if (isCalledByAnotherLoop()) {
            world.cover(Coverage.LOOPS_CROSSED);
            lastHandoffNanos = Math.max(lastHandoffNanos, world.now() + threadDelay());
            after(lastHandoffNanos - world.now(), task);
        } else {
            after(0, task);
        }
    }

    @Override
    public <T> void offload(Supplier<T> work, Consumer<T> then) {
        T result = work.get();
        after(threadDelay(), () -> then.accept(result));
    }

    private long threadDelay() {
        boolean late = threadNanosMax > Scheduler.MICROSECOND && world.random.chance(HANDOFF_DELAY_CHANCE);
        return late ? world.random.logUniform(Scheduler.MICROSECOND, threadNanosMax) : 0;
    }

    private boolean isCalledByAnotherLoop() {
        SimProcess running = world.running();
        return running != null && !running.equals(this) && isSameProcess(running);
    }

    /** Nearly every part of the engine asks its loop for the time or a timer, and so shows where it runs. */
    private void checkLoop() {
        if (isCalledByAnotherLoop()) {
            throw Invariant.STATE_STAYS_ON_ITS_LOOP.violated("on %s", host);
        }
    }

    @Override
    public Timer schedule(Duration delay, Runnable task) {
        checkLoop();
        boolean[] cancelled = {false};
        after(delay.toNanos(), () -> {
            if (!cancelled[0]) {
                task.run();
            }
        });
        return () -> cancelled[0] = true;
    }

    public void after(long nanos, Runnable task) {
        world.scheduler.after(nanos, () -> run(task));
    }

    /** Runs the task in this step, if the process can. */
    public void run(Runnable task) {
        if (life.alive && life.frozen) {
            life.frozenTasks.add(() -> run(task));
        } else if (life.alive) {
            world.setRunning(this);
            task.run();
            world.setRunning(null);
        }
    }

    /** Whether the caller is on this loop. */
    boolean isRunning() {
        return equals(world.running());
    }

    public boolean alive() {
        return life.alive;
    }

    public void kill() {
        life.alive = false;
        life.frozenTasks.clear();
    }

    /** False if it is frozen already. */
    public boolean freeze(long nanos) {
        if (!suspend()) {
            return false;
        }
        world.scheduler.after(nanos, this::resume);
        return true;
    }

    /** False if it is frozen already. */
    public boolean suspend() {
        boolean was = life.frozen;
        life.frozen = true;
        return !was;
    }

    public void resume() {
        life.frozen = false;
        while (!life.frozenTasks.isEmpty()) {
            life.frozenTasks.remove().run();
        }
    }

    /** Notes a buffer that production code must release. */
    public ByteBuf track(ByteBuf buffer) {
        if (life.buffers.size() >= life.buffersBeforePurge) {
            life.buffersBeforePurge = 64 + 2 * unreleasedBuffers();
        }
        life.buffers.add(buffer);
        return buffer;
    }

    public int unreleasedBuffers() {
        life.buffers.removeIf(buffer -> buffer.refCnt() == 0);
        return life.buffers.size();
    }
}
