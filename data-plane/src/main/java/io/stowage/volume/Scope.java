package io.stowage.volume;

import io.stowage.loop.Loop;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.Set;

/** A loop for work that can be abandoned: once the scope has ended, none of its tasks runs. */
final class Scope implements Loop {
    /** What abandoned work must release. */
    final Set<Runnable> atEnd = new LinkedHashSet<>();

    private final Loop loop;
    private boolean ended;

    Scope(Loop loop) {
        this.loop = loop;
    }

    void end() {
        ended = true;
        atEnd.forEach(Runnable::run);
        atEnd.clear();
    }

    boolean ended() {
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

    void run(Runnable task) {
        if (!ended) {
            task.run();
        }
    }
}
