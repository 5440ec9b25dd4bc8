package io.stowage.agent.transport;

import io.netty.buffer.ByteBuf;
import io.stowage.loop.Loop;
import java.util.ArrayDeque;
import java.util.Queue;

/**
 * Runs a stream's steps in order, each once it has its memory. Only the first step waits at the account, so that
 * streams which share an account take turns.
 */
final class MemoryQueue {
    private record Step(StreamAccount account, int bytes, ByteBuf payload, Runnable action) {}

    private final Loop loop;
    private final Queue<Step> steps = new ArrayDeque<>();

    MemoryQueue(Loop loop) {
        this.loop = loop;
    }

    /** The action takes the payload and the memory. */
    void add(StreamAccount account, int bytes, ByteBuf payload, Runnable action) {
        if (steps.isEmpty() && account.tryTake(bytes)) {
            action.run();
            return;
        }
        steps.add(new Step(account, bytes, payload, action));
        if (steps.size() == 1) {
            awaitFirst();
        }
    }

    int size() {
        return steps.size();
    }

    /**
     * Resumes in a new task, since the grant may come inside a call of this queue.
     */
    private void awaitFirst() {
        Step first = steps.element();
        first.account.take(first.bytes, () -> loop.execute(this::resume));
    }

    private void resume() {
        while (!steps.isEmpty()) {
            Step granted = steps.remove();
            Step next = steps.peek();
            granted.action.run();
            if (next == null || steps.isEmpty()) {
                return;
            }
            if (!next.account.tryTake(next.bytes)) {
                awaitFirst();
                return;
            }
        }
    }

    /** Drops the steps that wait. The caller must also call {@link StreamAccount#stopWaiting}. */
    void close() {
        while (!steps.isEmpty()) {
            steps.remove().payload.release();
        }
    }
}
