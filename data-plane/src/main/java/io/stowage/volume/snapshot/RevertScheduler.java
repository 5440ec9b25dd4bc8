package io.stowage.volume.snapshot;

import io.stowage.loop.Countdown;
import io.stowage.protocol.v1.CommitRequest;
import io.stowage.protocol.v1.LastRevert;
import io.stowage.protocol.v1.Revert;
import io.stowage.protocol.v1.Snapshot;
import io.stowage.protocol.v1.VolumeRecord;
import io.stowage.volume.io.RequestQueue;
import io.stowage.volume.io.VolumeLayout;
import io.stowage.volume.link.Link;
import io.stowage.volume.link.MemberSets;
import io.stowage.volume.membership.IncarnationContext;
import io.stowage.volume.membership.Membership;
import io.stowage.volume.membership.WaitReason;
import io.stowage.volume.repair.RangeScanFactory;
import io.stowage.volume.repair.VolumeLayers;
import java.util.function.BooleanSupplier;

/**
 * Carries out the revert that an incarnation's opening record asks for, and has its end committed. Any other revert
 * makes the volume open again, which stops the rebuilds and scrubs that it would disturb.
 */
public final class RevertScheduler {
    private sealed interface State {
        record None() implements State {}

        record Due(Revert revert) implements State {}

        /** Instant, or a copy. */
        record Running(Revert revert) implements State {}

        /** Every in-sync replica has the new content, durably. */
        record Done(Revert revert) implements State {}
    }

    private final WaitReason waitReason;
    private final MemberSets members;
    private final Membership membership;
    private final Runnable scheduleAdvance;
    private final VolumeLayers layers;
    private final BooleanSupplier swept;
    private final RequestQueue requests;
    private final RevertCopy.Factory copies;
    private State state;

    public RevertScheduler(
            IncarnationContext context,
            VolumeLayers layers,
            VolumeLayout layout,
            BooleanSupplier swept,
            RangeScanFactory scans,
            RequestQueue requests) {
        this.waitReason = context.waitReason();
        this.members = context.members();
        this.membership = context.membership();
        this.scheduleAdvance = context.scheduleAdvance();
        this.layers = layers;
        this.swept = swept;
        this.requests = requests;
        this.copies = snapshot -> new RevertCopy(context, layers, layout, scans, requests, snapshot);
        VolumeRecord record = membership.record();
        this.state = record.hasRevert() ? new State.Due(record.getRevert()) : new State.None();
    }

    /**
     * Has each in-sync replica take on its copy of the snapshot, whatever it holds now. Call before the volume serves.
     * Returns false, and does nothing, unless a revert is due that all of them can do.
     */
    public boolean tryInstantRevert(Runnable reverted) {
        if (!(state instanceof State.Due(Revert revert))) {
            return false;
        }
        Snapshot snapshot = layers.liveSnapshot(revert.getSnapshotId());
        if (snapshot == null || !members.inSync().stream().allMatch(Link::canRevert)) {
            return false;
        }
        state = new State.Running(revert);
        LastRevert order = LastRevert.newBuilder()
                .setSerial(snapshot.getSerial())
                .setTargetCommits(membership.record().getTargetCommits())
                .build();
        Countdown answers = new Countdown(() -> members.whenSettled(() -> {
            // Unanswered changes, such as an earlier copy's, would otherwise start again on top of the revert.
            requests.abandonChanges();
            finish(revert);
            reverted.run();
        }));
        members.inSync().forEach(link -> link.revert(order, answers.step()));
        answers.start();
        return true;
    }

    /** Starts a copy that is due, or adds the revert's end to the commit. Says whether the commit should be sent. */
    public boolean advance(CommitRequest.Builder commit) {
        if (!membership.record().hasRevert()) {
            state = new State.None();
        } else if (state instanceof State.Due(Revert revert) && swept.getAsBoolean()) {
            startCopy(revert);
        }
        // The commit acknowledges the revert, so it waits for minReplicas as a write does.
        commit.setReverted(state instanceof State.Done && swept.getAsBoolean() && requests.enoughReplicas());
        return commit.getReverted();
    }

    private void startCopy(Revert revert) {
        Snapshot snapshot = layers.liveSnapshot(revert.getSnapshotId());
        if (snapshot == null && !revert.getSnapshotId().isEmpty()) {
            waitReason.set("the snapshot to revert to is not on the in-sync replicas");
            return;
        }
        state = new State.Running(revert);
        copies.create(snapshot).start(() -> finish(revert));
        waitReason.set("");
    }

    private void finish(Revert revert) {
        state = new State.Done(revert);
        scheduleAdvance.run();
    }

    /** Whether the record asks for another revert than this incarnation's, or cancels one that is not done. */
    public boolean changedBy(VolumeRecord newer) {
        return switch (state) {
            case State.None _ -> newer.hasRevert();
            case State.Due(Revert revert) -> !asksFor(newer, revert);
            case State.Running(Revert revert) -> !asksFor(newer, revert);
            case State.Done(Revert revert) -> newer.hasRevert() && !asksFor(newer, revert);
        };
    }

    private static boolean asksFor(VolumeRecord record, Revert revert) {
        return record.hasRevert() && record.getRevert().equals(revert);
    }

    /** The commit that ends the revert was applied. A later revert, even to the same snapshot, starts afresh. */
    public void committed() {
        state = new State.None();
    }
}
