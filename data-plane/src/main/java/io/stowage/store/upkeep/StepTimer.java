package io.stowage.store.upkeep;

import io.stowage.loop.Loop;
import io.stowage.store.StoredReplica.Done;
import io.stowage.store.tree.Attempt;
import io.stowage.store.tree.NodeCache;
import java.time.Duration;

/** Attempts a background job's next step after a pause, until it is stopped for good. */
final class StepTimer {
    private final Loop loop;
    private final Runnable attempt;
    private Loop.Timer timer = Loop.Timer.NONE;
    private boolean stopped;

    StepTimer(Loop loop, NodeCache nodes, Attempt step, Done failed) {
        this.loop = loop;
        attempt = () -> nodes.attempt(step, failed);
    }

    void resume(Duration delay) {
        if (!stopped) {
            timer = loop.schedule(delay, attempt);
        }
    }

    void stop() {
        stopped = true;
        timer.cancel();
    }

    /** A step that was blocked may still run after the stop, and must ask. */
    boolean isStopped() {
        return stopped;
    }
}
