package io.stowage.volume.lock;

import static java.util.Objects.requireNonNull;

import io.stowage.loop.Countdown;
import io.stowage.loop.Invariant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Orders work on overlapping ranges, first come first served. Only reads share a range.
 *
 * <p>A write that finds every pool full <em>pauses</em>: it moves to a second set of locks. Later work that overlaps it queues
 * behind it there, so the order is kept. Only a snapshot's barrier passes it, and work that may bring room, such
 * as a rebuild onto another pool.
 */
public final class RangeLocks {
    /** Work on a range of whole blocks. */
    public abstract static class Claim {
        protected final long start;
        protected final long end;
        private final boolean exclusive;
        private IntervalTree.@Nullable Entry<Claim> entry;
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

        private boolean excludes(Claim overlapping) {
            return exclusive || overlapping.exclusive;
        }

        private long arrival() {
            return requireNonNull(entry).number();
        }
    }

    /** Stands for a claim among the paused ones. */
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
    private final IntervalTree<Claim> claims = new IntervalTree<>();
    private final List<Claim> overlaps = new ArrayList<>();
    private int blocked;
    private boolean granting;

    public void claim(Claim claim) {
        Invariant.check(claim.entry == null, "a claim is queued once at a time");
        claim.blockers = countConflicts(claim);
        claim.entry = claims.add(claim.start, claim.end, claim);
        if (claim.blockers == 0) {
            grant(claim);
        } else {
            blocked++;
        }
    }

    private int countConflicts(Claim claim) {
        claims.findOverlaps(claim.start, claim.end, overlaps);
        int count = 0;
        while (!overlaps.isEmpty()) {
            count += claim.excludes(overlaps.removeLast()) ? 1 : 0;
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

    /** Whether a claim that {@link Claim#passesPaused} has gone ahead of a write to its range. */
    public boolean passedPaused(Claim claim) {
        return paused != null && paused.countConflicts(claim) > 0;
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
        Invariant.check(claim.entry != null && claim.blockers == 0, "only a granted claim is released, and only once");
        claims.remove(requireNonNull(claim.entry));
        claim.entry = null;
        if (blocked > 0) {
            unblockAfter(claim);
        }
        List<Runnable> barriers = claim.barriers;
        if (barriers != null) {
            claim.barriers = null;
            barriers.forEach(Runnable::run);
        }
        grantWaiting();
    }

    /** All that conflict with a granted claim came after it. */
    private void unblockAfter(Claim claim) {
        claims.findOverlaps(claim.start, claim.end, overlaps);
        overlaps.removeIf(later -> !later.excludes(claim) || --later.blockers > 0);
        overlaps.sort(Comparator.comparingLong(Claim::arrival));
        blocked -= overlaps.size();
        grantable.addAll(overlaps);
        overlaps.clear();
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
        List<Claim> all = new ArrayList<>();
        claims.findOverlaps(Long.MIN_VALUE, Long.MAX_VALUE, all);
        for (Claim claim : all) {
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
