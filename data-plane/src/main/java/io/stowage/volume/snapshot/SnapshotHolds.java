package io.stowage.volume.snapshot;

import io.stowage.loop.Loop;
import io.stowage.loop.Scope;
import io.stowage.protocol.v1.Snapshot;
import io.stowage.protocol.v1.SnapshotOutcome;
import io.stowage.protocol.v1.SnapshotTerms;
import io.stowage.protocol.v1.TargetReport;
import io.stowage.volume.lock.RangeLocks;
import io.stowage.volume.membership.IncarnationContext;
import io.stowage.volume.membership.VolumeView;
import java.time.Duration;

/** Keeps the barrier of a group's member until the record releases it, and ends the holds and freezes that nothing needs. */
public final class SnapshotHolds {
    /** Whatever the terms say. */
    private static final int HOLD_SECONDS_MAX = 30;

    private final Scope scope;
    private final VolumeView volume;
    private final RangeLocks locks;
    private final Runnable scheduleAdvance;
    private final SnapshotCatalog catalog;
    private boolean closing;

    public SnapshotHolds(IncarnationContext context, SnapshotCatalog catalog) {
        this.scope = context.scope();
        this.volume = context.volume();
        this.locks = context.locks();
        this.scheduleAdvance = context.scheduleAdvance();
        this.catalog = catalog;
    }

    /** Takes the barrier of a snapshot that every in-sync replica now has, if it must stay. Says whether it did. */
    boolean hold(Snapshot snapshot, Freeze freeze, RangeLocks.Claim barrier) {
        if (snapshot.getTerms().getHoldSeconds() == 0 || closing) {
            return false;
        }
        Loop.Timer limit = scope.schedule(holdLimit(snapshot.getTerms()), () -> endHold(""));
        catalog.enter(new SnapshotState.Holding(snapshot, freeze, barrier, limit));
        scheduleAdvance.run();
        return true;
    }

    static SnapshotOutcome outcome(SnapshotState.Uncommitted done) {
        SnapshotTerms terms = done.snapshot().getTerms();
        String problem = done.freeze().problem();
        boolean frozen = terms.getFreeze() && problem.isEmpty();
        if (problem.isEmpty() && terms.getHoldSeconds() != 0 && done.round().isEmpty()) {
            problem = "its volume held writes for " + holdLimit(terms).toSeconds()
                    + " s, and did not hear that all the others did";
        }
        return SnapshotOutcome.newBuilder()
                .setRound(done.round())
                .setFrozen(frozen)
                .setProblem(problem)
                .build();
    }

    private static Duration holdLimit(SnapshotTerms terms) {
        return Duration.ofSeconds(Math.min(HOLD_SECONDS_MAX, Integer.toUnsignedLong(terms.getHoldSeconds())));
    }

    /**
     * Ends a hold or a freeze that is no longer needed. It reads the newest record, and needs no commit, so that writes do
     * not wait for a change of membership too.
     */
    public void followRecord() {
        if (!(catalog.state() instanceof SnapshotState.Pending pending)
                || !pending.snapshot().hasTerms()) {
            return;
        }
        Snapshot entry = volume.newestRecord().getSnapshotsList().stream()
                .filter(each -> each.getId().equals(pending.snapshot().getId()))
                .findFirst()
                .orElse(null);
        if (entry == null || entry.getDeleting()) {
            pending.freeze().fail("the snapshot was deleted");
            endHold("");
        } else if (!pending.freeze().problem().isEmpty()) {
            endHold("");
        } else if (entry.getTerms().getReleasedSerial() == pending.snapshot().getSerial()) {
            endHold(entry.getTerms().getRound());
        }
    }

    private void endHold(String round) {
        if (catalog.state() instanceof SnapshotState.Holding hold) {
            hold.limit().cancel();
            catalog.enter(new SnapshotState.Uncommitted(hold.snapshot(), hold.freeze(), round));
            locks.release(hold.barrier());
            hold.freeze().thaw();
            scheduleAdvance.run();
        }
    }

    /** The last flush waits for the changes behind the barrier, so they must not be held. */
    public void close() {
        closing = true;
        endHold("");
        if (catalog.state() instanceof SnapshotState.Pending pending) {
            pending.freeze().fail("the volume was detached");
        }
    }

    /** A hold is reported until its commit, so that the planner knows its serial at all times, for the other members. */
    public void report(TargetReport.Builder report) {
        if (catalog.state() instanceof SnapshotState.Pending pending
                && pending.snapshot().getSerial() != 0
                && pending.snapshot().getTerms().getHoldSeconds() != 0) {
            report.getHoldBuilder()
                    .setSnapshotId(pending.snapshot().getId())
                    .setSerial(pending.snapshot().getSerial());
        }
    }
}
