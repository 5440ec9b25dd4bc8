package io.stowage.volume;

import io.stowage.loop.Countdown;
import io.stowage.replica.Op;
import java.time.Duration;

/**
 * Runs a round about once a second while there are changes: a flush, and a new generation. It clears the dirty marks
 * that this makes needless.
 *
 * <p>A mark may clear when its range is reconciled, flushed on every member of the volume, and unwritten since. A copy
 * of a replica that lacks the change must also be known as an earlier one, since no mark will say what it lacks. So the
 * order is: open a window on the replicas, and wait for the changes from before it; run a round; run another, which tells
 * each replica that the others have had the first; and clear what is outside the window.
 */
final class MarkCleaner {
    private static final Duration PERIOD = Duration.ofSeconds(1);

    private enum Window {
        NONE,
        DRAINING,
        DRAINED,
        /** All members have flushed the changes from before it, and have a later generation. */
        RAISED
    }

    private final Incarnation incarnation;
    private Window window = Window.NONE;
    private long windowCommits;
    /** A change needs two rounds, also while no mark can clear. */
    private int roundsOwed;

    private boolean markedSinceWindow = true;
    private boolean running;
    private boolean closing;

    MarkCleaner(Incarnation incarnation) {
        this.incarnation = incarnation;
    }

    /** A change has reached the replicas. */
    void changed() {
        roundsOwed = 2;
        markedSinceWindow = true;
        wake();
    }

    void wake() {
        if (!running && (roundsOwed > 0 || (mayClear() && (markedSinceWindow || window != Window.NONE)))) {
            running = true;
            incarnation.scope.schedule(PERIOD, this::tick);
        }
    }

    private boolean mayClear() {
        return incarnation.membership.whole() && incarnation.sweep.finished();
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

    /** The two are sent together, so that a replica needs one commit for both. */
    private void round(Runnable next) {
        ReplicaSet replicas = incarnation.replicas;
        Countdown answers = new Countdown(() -> replicas.whenSettled(next));
        replicas.sendToAll(Op.FLUSH, answers.step());
        incarnation.membership.raiseGeneration(replicas.healthy(), answers.step());
        answers.start();
    }

    private void openWindowIfDue() {
        if (window == Window.NONE && markedSinceWindow && mayClear()) {
            openWindow(() -> {});
        }
    }

    private void openWindow(Runnable drained) {
        window = Window.DRAINING;
        windowCommits = incarnation.record().getTargetCommits();
        markedSinceWindow = false;
        incarnation.replicas.sendToAll(Op.OPEN_MARK_WINDOW, () -> {});
        incarnation.locks.afterCurrentChanges(() -> {
            window = Window.DRAINED;
            drained.run();
        });
    }

    private void clear() {
        window = Window.NONE;
        if (mayClear() && windowCommits == incarnation.record().getTargetCommits()) {
            incarnation.replicas.sendToAll(Op.CLEAR_MARKS, () -> {});
        } else {
            markedSinceWindow = true;
        }
    }

    /** The last two rounds, without waiting for the period. */
    void cleanNow(Runnable next) {
        closing = true;
        if (mayClear()) {
            openWindow(() -> round(() -> round(() -> incarnation.replicas.sendToAll(Op.CLEAR_MARKS, next))));
        } else {
            round(() -> round(next));
        }
    }
}
