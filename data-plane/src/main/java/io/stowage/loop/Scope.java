package io.stowage.loop;

import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** A loop for work that can be abandoned: once the scope has ended, none of its tasks runs. */
public final class Scope implements Loop {
    private final Set<Runnable> cleanups = new LinkedHashSet<>();
    private final Loop loop;
    private boolean ended;

    public Scope(Loop loop) {
        this.loop = loop;
    }

    /** The cleanup releases what the work holds, should the scope end before the work does. */
    public void addCleanup(Runnable cleanup) {
        cleanups.add(cleanup);
    }

    public void removeCleanup(Runnable cleanup) {
        cleanups.remove(cleanup);
    }

    public void end() {
        ended = true;
        cleanups.forEach(Runnable::run);
        cleanups.clear();
    }

    public boolean ended() {
        return ended;
    }

    @Override
    public long nanoTime() {
        return loop.nanoTime();
    }

    @Override
    public void execute(Runnable task) {
        loop.execute(() -> run(task));
    }

    @Override
    public Timer schedule(Duration delay, Runnable task) {
        return loop.schedule(delay, () -> run(task));
    }

    @Override
    public <T> void offload(Supplier<T> work, Consumer<T> then) {
        loop.offload(work, result -> run(() -> then.accept(result)));
    }

    /** Runs the task at once, unless the scope has ended. */
    public void run(Runnable task) {
        if (!ended) {
            task.run();
        }
    }
}
