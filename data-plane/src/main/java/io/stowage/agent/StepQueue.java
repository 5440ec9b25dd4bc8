package io.stowage.agent;

import io.netty.buffer.ByteBuf;
import io.stowage.loop.Loop;
import java.util.ArrayDeque;
import java.util.Queue;

/** Runs a stream's steps in order, each once it has its memory. Only the first waits at its account, so streams take turns. */
final class StepQueue {
    private record Step(StreamAccount account, int bytes, ByteBuf payload, Runnable action) {}

    private final Loop loop;
    private final Queue<Step> steps = new ArrayDeque<>();

    StepQueue(Loop loop) {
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

    /** The grant comes inside some other stream's call, which must not reach this stream's replica. */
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

    /** The caller stops the accounts' waiting. */
    void close() {
        while (!steps.isEmpty()) {
            steps.remove().payload.release();
        }
    }
}
