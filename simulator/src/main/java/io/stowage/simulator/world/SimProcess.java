package io.stowage.simulator.world;

import io.netty.buffer.ByteBuf;
import io.stowage.loop.Loop;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;

/** One run of a program, from start to death. Its tasks wait while it is frozen, and are dropped once it is dead. */
public final class SimProcess implements Loop {
    public final String host;
    private final World world;
    private final long clockOffsetNanos;
    private final List<ByteBuf> buffers = new ArrayList<>();
    private final Queue<Runnable> frozenTasks = new ArrayDeque<>();
    private int buffersBeforePurge = 64;
    private boolean alive = true;
    private boolean frozen;

    SimProcess(World world, String host) {
        this.world = world;
        this.host = host;
        this.clockOffsetNanos = world.random.generator.nextLong();
    }

    /** Like {@link System#nanoTime}, it has an arbitrary origin. */
    @Override
    public long nanoTime() {
        return world.now() + clockOffsetNanos;
    }

    @Override
    public void execute(Runnable task) {
        after(0, task);
    }

    @Override
    public Timer schedule(Duration delay, Runnable task) {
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
        if (alive && frozen) {
            frozenTasks.add(task);
        } else if (alive) {
            world.setRunning(this);
            task.run();
            world.setRunning(null);
        }
    }

    public boolean alive() {
        return alive;
    }

    public void kill() {
        alive = false;
        frozenTasks.clear();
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
        boolean was = frozen;
        frozen = true;
        return !was;
    }

    public void resume() {
        frozen = false;
        while (!frozenTasks.isEmpty()) {
            run(frozenTasks.remove());
        }
    }

    /** Notes a buffer that production code must release. */
    public ByteBuf track(ByteBuf buffer) {
        if (buffers.size() >= buffersBeforePurge) {
            buffersBeforePurge = 64 + 2 * unreleasedBuffers();
        }
        buffers.add(buffer);
        return buffer;
    }

    public int unreleasedBuffers() {
        buffers.removeIf(buffer -> buffer.refCnt() == 0);
        return buffers.size();
    }
}
