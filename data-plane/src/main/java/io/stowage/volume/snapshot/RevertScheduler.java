package io.stowage.volume.snapshot;

import io.stowage.protocol.v1.CommitRequest;
import io.stowage.protocol.v1.Revert;
import io.stowage.protocol.v1.Snapshot;
import io.stowage.protocol.v1.VolumeRecord;
import io.stowage.volume.io.RequestQueue;
import io.stowage.volume.membership.IncarnationContext;
import io.stowage.volume.membership.Membership;
import io.stowage.volume.membership.WaitReason;
import io.stowage.volume.repair.RangeScanFactory;
import io.stowage.volume.repair.Sweep;
import io.stowage.volume.repair.VolumeLayers;
import org.jspecify.annotations.Nullable;

/** Starts the revert that the record asks for, and has its end committed. */
public final class RevertScheduler {
    private record Running(Revert revert, RevertCopy copy) {}

    private final WaitReason waitReason;
    private final Membership membership;
    private final VolumeLayers layers;
    private final Sweep sweep;
    private final RevertCopy.Factory copies;
    private @Nullable Running running;

    public RevertScheduler(
            IncarnationContext context,
            VolumeLayers layers,
            Sweep sweep,
            RangeScanFactory scans,
            RequestQueue requests) {
        this.waitReason = context.waitReason();
        this.membership = context.membership();
        this.layers = layers;
        this.sweep = sweep;
        this.copies = snapshot -> new RevertCopy(context, layers, scans, requests, snapshot);
    }

    /** Starts a revert that is due, or adds its end to the commit. Says whether the commit should be sent. */
    public boolean advance(CommitRequest.Builder commit) {
        if (!membership.record().hasRevert()) {
            running = null;
        } else if (running == null && sweep.finished() && !layers.snapshotPending()) {
            start(membership.record().getRevert());
        }
        commit.setReverted(running != null && running.copy().finished());
        return commit.getReverted();
    }

    private void start(Revert revert) {
        Snapshot snapshot = layers.liveSnapshot(revert.getSnapshotId());
        if (snapshot == null && !revert.getSnapshotId().isEmpty()) {
            waitReason.set("the snapshot to revert to is not on the in-sync replicas");
            return;
        }
        RevertCopy copy = copies.create(snapshot);
        running = new Running(revert, copy);
        copy.start();
        waitReason.set("");
    }

    /**
     * Whether the record cancels or redirects the running revert. That cannot be stopped, so the volume opens again.
     */
    public boolean changedBy(VolumeRecord newer) {
        if (running == null) {
            return false;
        }
        return newer.hasRevert()
                ? !newer.getRevert().equals(running.revert())
                : !running.copy().finished();
    }

    /** The commit that ends the revert was applied. A later revert, even to the same snapshot, starts afresh. */
    public void committed() {
        running = null;
    }
}
