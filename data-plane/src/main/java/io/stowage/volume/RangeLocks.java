package io.stowage.volume;

import io.stowage.loop.Countdown;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Orders work on overlapping ranges, first come first served; only reads share. A list is enough, since a front end
 * keeps few requests in flight.
 *
 * <p>A write that waits for room <em>pauses</em>: it leaves the list, and keeps a place in a second one. Work that
 * overlaps it follows it there, in order, unless it is the kind of work that may bring the room.
 */
final class RangeLocks {
    /** Work on a range of whole blocks. */
    abstract static class Claim {
        final long start;
        final long end;
        private final boolean exclusive;
        private @Nullable Claim previous;
        private @Nullable Claim next;
        private int blockers;
        private @Nullable List<Runnable> barriers;
        private @Nullable Place place;

        Claim(long start, long end, boolean exclusive) {
            this.start = start;
            this.end = end;
            this.exclusive = exclusive;
        }

        /** The range is this claim's until it is released. */
        abstract void granted();

        boolean passesPaused() {
            return false;
        }

        private boolean conflicts(Claim other) {
            return start < other.end && other.start < end && (exclusive || other.exclusive);
        }
    }

    /** A claim's place among the paused ones. */
    private static final class Place extends Claim {
        private final Runnable atTheFront;

        Place(Claim claim, Runnable atTheFront) {
            super(claim.start, claim.end, claim.exclusive);
            this.atTheFront = atTheFront;
        }

        @Override
        void granted() {
            atTheFront.run();
        }
    }

    private @Nullable RangeLocks paused;
    private final Queue<Claim> grantable = new ArrayDeque<>();
    private @Nullable Claim last;
    private int blocked;
    private boolean granting;

    void claim(Claim claim) {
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
        if (paused != null && claim.place == null && !claim.passesPaused() && paused.countConflicts(claim) > 0) {
            pause(claim, () -> claim(claim));
        } else {
            claim.granted();
        }
    }

    /** For a granted claim, which goes on when it is claimed again. */
    void pause(Claim claim) {
        pause(claim, () -> {});
    }

    private void pause(Claim claim, Runnable atTheFront) {
        if (paused == null) {
            paused = new RangeLocks();
        }
        if (claim.place == null) {
            claim.place = new Place(claim, atTheFront);
            paused.claim(claim.place);
        }
        leave(claim);
    }

    void release(Claim claim) {
        if (paused != null && claim.place != null) {
            paused.release(claim.place);
        }
        leave(claim);
    }

    private void leave(Claim claim) {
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

    /** Continues when every exclusive claim that exists now has been released. */
    void afterCurrentChanges(Runnable next) {
        afterRunningChanges(() -> {
            if (paused == null) {
                next.run();
            } else {
                paused.afterRunningChanges(next);
            }
        });
    }

    /** Continues when every exclusive claim that exists now has been released, or has paused. */
    void afterRunningChanges(Runnable next) {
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
