package io.stowage.agent;

import io.stowage.loop.Loop;
import io.stowage.memory.Budget;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.SequencedSet;

/**
 * One stream's part of an account that it shares with others. While the stream waits and the others make progress, it
 * reports that, so that the target does not take the wait for the replica's fault.
 */
final class StreamAccount {
    private static final Duration REPORT_INTERVAL = Duration.ofMillis(500);

    private final Loop loop;
    private final Budget.Account shared;
    private final Runnable reportQueued;
    private final SequencedSet<Wait> waits = new LinkedHashSet<>();
    private long heldBytes;
    private long returns;
    private boolean expectingData;
    private boolean watching;

    private static final class Wait {
        Budget.Ticket ticket = Budget.Ticket.NONE;
    }

    StreamAccount(Loop loop, Budget.Account shared, Runnable reportQueued) {
        this.loop = loop;
        this.shared = shared;
        this.reportQueued = reportQueued;
    }

    boolean tryTake(int bytes) {
        boolean taken = bytes == 0 || shared.tryTake(bytes);
        heldBytes += taken ? bytes : 0;
        return taken;
    }

    /** The callback may run inside this call, or inside any call on the budget. */
    void take(int bytes, Runnable granted) {
        Wait wait = new Wait();
        waits.add(wait);
        wait.ticket = shared.take(bytes, () -> {
            waits.remove(wait);
            heldBytes += bytes;
            granted.run();
        });
        watch();
    }

    int waitCount() {
        return waits.size();
    }

    /** Data that has its memory may still be queued behind other streams' data, on the network. */
    void expectData(boolean expecting) {
        expectingData = expecting;
        watch();
    }

    void giveBack(long bytes) {
        if (bytes > 0) {
            heldBytes -= bytes;
            returns++;
            shared.giveBack(bytes);
        }
    }

    /** The last is cancelled first, or the next would be granted in its place. */
    void stopWaiting() {
        expectingData = false;
        while (!waits.isEmpty()) {
            waits.removeLast().ticket.cancel();
        }
    }

    void giveBackAll() {
        giveBack(heldBytes);
    }

    private boolean isWaiting() {
        return expectingData || !waits.isEmpty();
    }

    private long progressOfOthers() {
        return shared.progress() - returns;
    }

    private void watch() {
        if (watching || !isWaiting()) {
            return;
        }
        watching = true;
        long before = progressOfOthers();
        loop.schedule(REPORT_INTERVAL, () -> {
            watching = false;
            if (isWaiting() && progressOfOthers() != before) {
                reportQueued.run();
            }
            watch();
        });
    }
}
