package io.stowage.volume.repair;

import io.stowage.loop.Countdown;
import io.stowage.loop.Scope;
import io.stowage.replica.Op;
import io.stowage.volume.link.ReplicaSet;
import io.stowage.volume.lock.RangeLocks;
import io.stowage.volume.membership.IncarnationContext;
import io.stowage.volume.membership.Membership;
import java.time.Duration;
import java.util.function.BooleanSupplier;

/**
 * Clears the dirty marks that are no longer needed. While there are changes it runs a <em>round</em> about once a
 * second: every replica flushes, and gets a new generation.
 *
 * <p>A mark may clear when its range is reconciled, flushed on every member of the volume, and unwritten since. Once it
 * is gone, nothing says what an earlier copy of a replica lacks, so only its lower generation can reveal such a copy.
 * Hence:
 *
 * <ol>
 *   <li>Open a <em>window</em> on the replicas: from now on they note which ranges are written.
 *   <li>Wait for the changes that began before the window.
 *   <li>Run a round.
 *   <li>Run another, which tells each replica that the others have had the first.
 *   <li>Clear the marks of the ranges that were not written in the window.
 * </ol>
 */
public final class MarkCleaner {
    private static final Duration PERIOD = Duration.ofSeconds(1);

    private enum Window {
        NONE,
        /** Changes from before the window are still in flight. */
        DRAINING,
        DRAINED,
        /** All members have flushed the changes from before it, and have a later generation. */
        RAISED
    }

    private final Scope scope;
    private final ReplicaSet replicas;
    private final RangeLocks locks;
    private final Membership membership;
    private final BooleanSupplier sweepFinished;
    private Window window = Window.NONE;
    /** The record's count of commits when the window opened. After another commit, a member may have missed a round. */
    private long windowCommits;

    /** A change needs two rounds, also while no mark can clear. */
    private int roundsOwed;

    private boolean markedSinceWindow = true;
    private boolean running;
    private boolean closing;

    MarkCleaner(IncarnationContext context, BooleanSupplier sweepFinished) {
        this.scope = context.scope();
        this.replicas = context.replicas();
        this.locks = context.locks();
        this.membership = context.membership();
        this.sweepFinished = sweepFinished;
    }

    /** A change has reached the replicas. */
    public void changed() {
        roundsOwed = 2;
        markedSinceWindow = true;
        wake();
    }

    void wake() {
        // A write that waits for space may keep the window draining for hours.
        boolean windowAdvances = window == Window.NONE ? markedSinceWindow : window != Window.DRAINING;
        if (!running && (roundsOwed > 0 || (windowAdvances && mayClear()))) {
            running = true;
            scope.schedule(PERIOD, this::tick);
        }
    }

    private boolean mayClear() {
        return membership.allInSync(replicas) && sweepFinished.getAsBoolean();
    }

    private void tick() {
        if (closing) {
            return;
        }
        openWindowIfDue();
        Window before = window;
        roundsOwed = Math.max(0, roundsOwed - 1);
        round(() -> {
            if (closing) {
                return;
            }
            if (before == Window.DRAINED) {
                window = Window.RAISED;
            } else if (before == Window.RAISED) {
                clear();
            }
            openWindowIfDue();
            running = false;
            wake();
        });
    }

    /** The flush and the generation are sent together, so that one flush of the journal serves both. */
    private void round(Runnable next) {
        Countdown answers = new Countdown(() -> replicas.whenSettled(next));
        replicas.sendToAll(Op.FLUSH, answers.step());
        membership.raiseGeneration(replicas.inSyncAndUp(), answers.step());
        answers.start();
    }

    private void openWindowIfDue() {
        if (window == Window.NONE && markedSinceWindow && mayClear()) {
            openWindow(this::wake);
        }
    }

    private void openWindow(Runnable drained) {
        window = Window.DRAINING;
        windowCommits = membership.record().getTargetCommits();
        markedSinceWindow = false;
        replicas.sendToAll(Op.OPEN_MARK_WINDOW, () -> {});
        locks.afterCurrentChanges(() -> {
            window = Window.DRAINED;
            drained.run();
        });
    }

    private void clear() {
        window = Window.NONE;
        if (mayClear() && windowCommits == membership.record().getTargetCommits()) {
            replicas.sendToAll(Op.CLEAR_MARKS, () -> {});
        } else {
            markedSinceWindow = true;
        }
    }

    /** For a volume that does not serve yet: runs two rounds at once, and then clears the marks if it may. */
    public void clearBeforeServing(Runnable next) {
        openWindow(() -> round(() -> round(() -> {
            clear();
            next.run();
        })));
    }

    /** For a target that is closing: runs the last two rounds at once, and none after them. */
    public void flushAndClearMarks(Runnable next) {
        closing = true;
        if (mayClear()) {
            openWindow(() -> round(() -> round(() -> replicas.sendToAll(Op.CLEAR_MARKS, next))));
        } else {
            round(() -> round(next));
        }
    }
}
