package io.stowage.agent.transport;

import io.stowage.loop.Invariant;
import io.stowage.loop.Loop;
import io.stowage.memory.Budget;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.SequencedSet;

/**
 * One stream's part of an account that it shares with others. While the stream waits and the others make progress, it
 * reports that, so that the target does not blame the wait on the replica and drop it.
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
    private boolean reportScheduled;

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

    /** The callback may run inside this call. */
    void take(int bytes, Runnable granted) {
        Wait wait = new Wait();
        waits.add(wait);
        wait.ticket = shared.take(bytes, loop, () -> {
            waits.remove(wait);
            heldBytes += bytes;
            granted.run();
        });
        scheduleReport();
    }

    int waitCount() {
        return waits.size();
    }

    /** While reserved data has not arrived, the stream counts as waiting: the data may be queued on the network. */
    void expectData(boolean expecting) {
        expectingData = expecting;
        scheduleReport();
    }

    void giveBack(long bytes) {
        if (bytes > 0) {
            Invariant.check(bytes <= heldBytes, "a stream gave back more memory than it held");
            heldBytes -= bytes;
            returns++;
            shared.giveBack(bytes);
        }
    }

    /** Cancels from the back, since cancelling the first wait could get the second granted. */
    void stopWaiting() {
        expectingData = false;
        while (!waits.isEmpty()) {
            waits.removeLast().ticket.cancel();
        }
    }

    void giveBackAllBut(long keptBytes) {
        giveBack(heldBytes - keptBytes);
    }

    private boolean isWaiting() {
        return expectingData || !waits.isEmpty();
    }

    private long progressOfOthers() {
        return shared.progress() - returns;
    }

    private void scheduleReport() {
        if (reportScheduled || !isWaiting()) {
            return;
        }
        reportScheduled = true;
        long before = progressOfOthers();
        loop.schedule(REPORT_INTERVAL, () -> {
            reportScheduled = false;
            if (isWaiting() && progressOfOthers() != before) {
                reportQueued.run();
            }
            scheduleReport();
        });
    }
}
