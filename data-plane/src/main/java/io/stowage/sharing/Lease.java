package io.stowage.sharing;

import io.stowage.block.BlockDevice;
import io.stowage.loop.Loop;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.Consumer;

/**
 * Keeps a target that was replaced from answering reads, since a forwarder that has not heard of that may still have a
 * current attachment. The lease runs from when all in-sync replicas were last asked, and none was fenced. A new target
 * that cannot fence them all waits for longer than it lasts. An idle target lets it run out.
 */
final class Lease {
    /** Below the 2.75 s that Fencing waits at least. */
    private static final long NANOS = Duration.ofSeconds(2).toNanos();

    private final Loop loop;
    private final Consumer<BlockDevice.Done> confirm;
    private final Queue<Runnable> waiting = new ArrayDeque<>();
    private long endNanos;
    private boolean renewing;
    private long revocations;

    /** @param confirm answers OK once it is certain that the volume had no later target when it was called */
    Lease(Loop loop, Consumer<BlockDevice.Done> confirm) {
        this.loop = loop;
        this.confirm = confirm;
        endNanos = loop.nanoTime();
    }

    /** Runs the tasks in call order, and inside the call if it can. */
    void whenHeld(Runnable task) {
        long leftNanos = endNanos - loop.nanoTime();
        if (leftNanos > 0 && waiting.isEmpty()) {
            task.run();
        } else {
            waiting.add(task);
        }
        if (leftNanos < NANOS / 2) {
            renew();
        }
    }

    /** Only a question that is asked from now on renews it. */
    void revoke() {
        endNanos = loop.nanoTime();
        revocations++;
    }

    private void renew() {
        if (renewing) {
            return;
        }
        renewing = true;
        long askedNanos = loop.nanoTime();
        int covered = waiting.size();
        long revocationsBefore = revocations;
        confirm.accept(outcome -> {
            renewing = false;
            if (outcome == BlockDevice.Outcome.OK) {
                if (revocations == revocationsBefore) {
                    endNanos = askedNanos + NANOS;
                }
                runWaiting(endNanos - loop.nanoTime() > 0 ? waiting.size() : covered);
            }
        });
    }

    /** However late the answer is, it covers the tasks that came before the question. */
    private void runWaiting(int count) {
        for (int i = 0; i < count && !waiting.isEmpty(); i++) {
            waiting.remove().run();
        }
        if (!waiting.isEmpty()) {
            renew();
        }
    }

    /** Lets the waiting tasks run, so that they end. The caller has aborted them. */
    void close() {
        runWaiting(waiting.size());
    }
}
