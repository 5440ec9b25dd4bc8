package io.stowage.volume.lock;

import io.stowage.loop.Countdown;
import io.stowage.loop.Invariant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Orders work on overlapping ranges, first come first served. Only reads share a range. A list is enough, since a front
 * end keeps few requests in flight.
 *
 * <p>A write that finds every pool full <em>pauses</em>: it moves to a second list. Later work that overlaps it queues
 * behind it there, so the order is kept. Only a snapshot's barrier passes it, and work that may bring room, such
 * as a rebuild onto another pool.
 */
public final class RangeLocks {
    /** Work on a range of whole blocks. */
    public abstract static class Claim {
        protected final long start;
        protected final long end;
        private final boolean exclusive;
        private @Nullable Claim previous;
        private @Nullable Claim next;
        private boolean listed;
        private int blockers;
        private @Nullable List<Runnable> barriers;
        private @Nullable Placeholder placeholder;

        protected Claim(long start, long end, boolean exclusive) {
            this.start = start;
            this.end = end;
            this.exclusive = exclusive;
        }

        /** The range is this claim's until it is released. */
        protected abstract void granted();

        /** Whether this work goes ahead of a paused write that it overlaps. */
        protected boolean passesPaused() {
            return false;
        }

        private boolean conflicts(Claim other) {
            return start < other.end && other.start < end && (exclusive || other.exclusive);
        }
    }

    /** Stands for a claim in the list of paused ones. */
    private static final class Placeholder extends Claim {
        private final Runnable atTheFront;

        Placeholder(Claim claim, Runnable atTheFront) {
            super(claim.start, claim.end, claim.exclusive);
            this.atTheFront = atTheFront;
        }

        @Override
        protected void granted() {
            atTheFront.run();
        }
    }

    private @Nullable RangeLocks paused;
    private final Queue<Claim> grantable = new ArrayDeque<>();
    private @Nullable Claim last;
    private int blocked;
    private boolean granting;

    public void claim(Claim claim) {
        Invariant.check(!claim.listed, "a claim is queued once at a time");
        claim.listed = true;
        claim.blockers = countConflicts(claim);
        claim.previous = last;
        claim.next = null;
        if (last != null) {
            last.next = claim;
        }
        last = claim;
        if (claim.blockers == 0) {
            grant(claim);
        } else {
            blocked++;
        }
    }

    private int countConflicts(Claim claim) {
        int count = 0;
        for (Claim earlier = last; earlier != null; earlier = earlier.previous) {
            count += claim.conflicts(earlier) ? 1 : 0;
        }
        return count;
    }

    private void grant(Claim claim) {
        if (paused != null && claim.placeholder == null && !claim.passesPaused() && paused.countConflicts(claim) > 0) {
            pause(claim, () -> claim(claim));
        } else {
            claim.granted();
        }
    }

    /** Pauses a granted claim. To resume it, pass it to {@link #claim} again. */
    public void pause(Claim claim) {
        pause(claim, () -> {});
    }

    private void pause(Claim claim, Runnable atTheFront) {
        if (paused == null) {
            paused = new RangeLocks();
        }
        if (claim.placeholder == null) {
            claim.placeholder = new Placeholder(claim, atTheFront);
            paused.claim(claim.placeholder);
        }
        leave(claim);
    }

    public void release(Claim claim) {
        if (paused != null && claim.placeholder != null) {
            paused.release(claim.placeholder);
        }
        leave(claim);
    }

    private void leave(Claim claim) {
        Invariant.check(claim.listed && claim.blockers == 0, "only a granted claim is released, and only once");
        claim.listed = false;
        for (Claim later = claim.next; later != null && blocked > 0; later = later.next) {
            if (later.conflicts(claim) && --later.blockers == 0) {
                blocked--;
                grantable.add(later);
            }
        }
        if (claim.previous != null) {
            claim.previous.next = claim.next;
        }
        if (claim.next != null) {
            claim.next.previous = claim.previous;
        } else {
            last = claim.previous;
        }
        List<Runnable> barriers = claim.barriers;
        if (barriers != null) {
            claim.barriers = null;
            barriers.forEach(Runnable::run);
        }
        grantWaiting();
    }

    /** A loop, not recursion: a claim may be released inside its own grant. */
    private void grantWaiting() {
        if (granting) {
            return;
        }
        granting = true;
        while (!grantable.isEmpty()) {
            grant(grantable.remove());
        }
        granting = false;
    }

    /** Continues when every exclusive claim that exists now has been released, the paused ones too. */
    public void afterCurrentChanges(Runnable next) {
        afterRunningChanges(() -> {
            if (paused == null) {
                next.run();
            } else {
                paused.afterRunningChanges(next);
            }
        });
    }

    /** Continues when every exclusive claim that exists now has been released, or has paused. */
    public void afterRunningChanges(Runnable next) {
        Countdown barrier = new Countdown(next);
        for (Claim claim = last; claim != null; claim = claim.previous) {
            if (claim.exclusive) {
                if (claim.barriers == null) {
                    claim.barriers = new ArrayList<>(1);
                }
                claim.barriers.add(barrier.step());
            }
        }
        barrier.start();
    }
}
