package io.stowage.volume.repair;

import io.netty.buffer.Unpooled;
import io.stowage.loop.Invariant;
import io.stowage.protocol.v1.LastRevert;
import io.stowage.protocol.v1.ReplicaLabel;
import io.stowage.protocol.v1.Snapshot;
import io.stowage.replica.Op;
import io.stowage.replica.Request;
import io.stowage.volume.link.Link;
import io.stowage.volume.link.ReplicaSet;
import io.stowage.volume.lock.RangeLocks;
import io.stowage.volume.membership.IncarnationContext;
import io.stowage.volume.membership.Membership;
import io.stowage.volume.membership.VolumeView;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Brings one out-of-sync replica, the <em>joiner</em>, up to date. Any failure takes its link down, which ends the
 * rebuild.
 *
 * <p>For each snapshot that the joiner lacks, oldest first, its head is made equal to that snapshot and then
 * snapshotted. So its snapshots share blocks as the source's do. Last, its head is made equal to the volume's while it
 * takes the live writes, and it is admitted. If it has missed a revert, it does that in its place among these steps.
 */
final class ReplicaRebuild {
    interface Factory {
        /** {@code wentBack} says that the joiner is an earlier copy of itself. */
        ReplicaRebuild create(Link joiner, boolean wentBack);
    }

    private final VolumeView volume;
    private final ReplicaSet replicas;
    private final Membership membership;
    private final RangeLocks locks;
    private final VolumeLayers layers;
    private final MarkCleaner cleaner;
    private final RepairHistory history;
    private final LayerCopy.Factory copies;
    private final Link joiner;
    private final boolean wentBack;
    private RebuildState state = new RebuildState.Preparing();
    private LayerCopy.@Nullable Base base;
    private int layersDone;
    private double share;

    ReplicaRebuild(
            IncarnationContext context,
            VolumeLayers layers,
            MarkCleaner cleaner,
            RepairHistory history,
            LayerCopy.Factory copies,
            Link joiner,
            boolean wentBack) {
        this.volume = context.volume();
        this.replicas = context.replicas();
        this.membership = context.membership();
        this.locks = context.locks();
        this.layers = layers;
        this.cleaner = cleaner;
        this.history = history;
        this.copies = copies;
        this.joiner = joiner;
        this.wentBack = wentBack;
    }

    void start() {
        reportProgress(0, 1);
        prepare();
    }

    /** Goes on if the snapshot that the rebuild waited for has been committed or given up. */
    void resume() {
        if (layers.snapshotPending()) {
            return;
        }
        switch (state) {
            case RebuildState.WaitingToPrepare _ -> prepare();
            case RebuildState.WaitingToJoin(LayerCopy head) -> join(head);
            case RebuildState.Preparing _,
                    RebuildState.Copying _,
                    RebuildState.AwaitingAdmission _,
                    RebuildState.Stopped _ -> {}
        }
    }

    void stop() {
        endCopy(new RebuildState.Stopped());
        setBase(null);
    }

    /**
     * The in-sync replicas have taken a snapshot without the joiner. A copy of the head stops, so that the new snapshot
     * is copied first. What it has copied so far is part of that snapshot, and is not copied again.
     */
    void snapshotTaken(long serial) {
        if (state instanceof RebuildState.WithCopy current && current.copy().layer() == Request.HEAD) {
            RoaringBitmap unmatched = current.copy().unmatched();
            // The joiner has taken live writes since, so it no longer equals an earlier base.
            setBase(unmatched == null ? null : new LayerCopy.Base(serial, unmatched));
            endCopy(new RebuildState.WaitingToPrepare());
        }
    }

    private void prepare() {
        if (joiner.down()) {
            return;
        }
        if (layers.snapshotPending()) {
            state = new RebuildState.WaitingToPrepare();
            return;
        }
        state = new RebuildState.Preparing();
        ReplicaLabel label = membership.label();
        layers.prune(joiner, () -> joiner.storeLabel(label, () -> prepared(label)));
    }

    private void prepared(ReplicaLabel stored) {
        if (joiner.up() && !layers.snapshotPending() && stored.equals(membership.label())) {
            copyNextLayer();
        } else {
            prepare();
        }
    }

    private void copyNextLayer() {
        Invariant.check(state instanceof RebuildState.Preparing, "a rebuild copies one layer at a time");
        List<Snapshot> missing = layers.liveSnapshots().stream()
                .filter(snapshot -> !joiner.hasSnapshot(snapshot.getSerial()))
                .toList();
        long layer = missing.isEmpty() ? Request.HEAD : missing.getFirst().getSerial();
        if (revertsBefore(layer)) {
            return;
        }
        long layerBytes =
                missing.isEmpty() ? volume.sizeBytes() : missing.getFirst().getSizeBytes();
        LayerCopy copy = copies.create(joiner, layer, layerBytes, done -> reportProgress(done, missing.size() + 1));
        state = new RebuildState.Copying(copy);
        layers.pin(layer);
        copy.start(base, needsWholeCopy(), layer == Request.HEAD ? () -> flush(copy) : () -> keepAsSnapshot(layer));
    }

    /**
     * Reverts the joiner, if it has missed the last revert and that came before this layer. The layer is then copied
     * only where it differs from the revert's snapshot. A joiner that cannot revert gets the same content by the marks.
     */
    private boolean revertsBefore(long layer) {
        LastRevert last = replicas.inSync().stream()
                .map(Link::lastRevert)
                .max(Comparator.comparingLong(LastRevert::getTargetCommits))
                .orElseThrow();
        long serial = last.getSerial();
        boolean due = last.getTargetCommits() > joiner.lastRevert().getTargetCommits()
                && (layer == Request.HEAD || layer > last.getTargetCommits());
        boolean possible = joiner.canRevert()
                && joiner.hasSnapshot(serial)
                && layers.liveSnapshots().stream().anyMatch(snapshot -> snapshot.getSerial() == serial);
        if (!due || !possible) {
            return false;
        }
        setBase(new LayerCopy.Base(serial, new RoaringBitmap()));
        // Ranges of a copy that a snapshot has stopped may still be on their way to the joiner.
        locks.afterRunningChanges(() -> joiner.revert(last, this::prepare));
        return true;
    }

    /**
     * Marks say what a member missed while it was away. They do not say what a new replica or an earlier copy lacks.
     */
    private boolean needsWholeCopy() {
        return wentBack
                || membership.record().getMembersList().stream()
                        .anyMatch(member -> member.getReplicaId().equals(joiner.replicaId()) && member.getBlank());
    }

    /**
     * A replica refuses a snapshot while a power cut has left its checksums unsure. The copy has rewritten every such
     * block, so clear that flag first.
     */
    private void keepAsSnapshot(long serial) {
        joiner.require(Op.CLEAR_SUMS_UNSURE, () -> takeSnapshot(serial));
    }

    private void takeSnapshot(long serial) {
        joiner.require(Op.TAKE_SNAPSHOT, serial, 0, 0, Unpooled.EMPTY_BUFFER, () -> {
            if (joiner.up()) {
                joiner.snapshotTaken(serial);
                layersDone++;
                setBase(new LayerCopy.Base(serial, new RoaringBitmap()));
                endCopy(new RebuildState.Preparing());
                prepare();
            }
        });
    }

    /** After this flush the joiner has every acknowledged write, so the flags of an earlier power cut are cleared. */
    private void flush(LayerCopy head) {
        cleaner.changed();
        Runnable raise = () -> membership.raiseGeneration(List.of(joiner), () -> join(head));
        Runnable clearLostCache = () -> joiner.require(Op.CLEAR_LOST_CACHE, raise);
        joiner.require(Op.FLUSH, () -> joiner.require(Op.CLEAR_SUMS_UNSURE, clearLostCache));
    }

    private void join(LayerCopy head) {
        // A snapshot may have ended this copy while the joiner flushed.
        boolean isCurrent =
                state instanceof RebuildState.WithCopy current && current.copy().equals(head);
        if (joiner.down() || !isCurrent) {
            return;
        }
        if (layers.snapshotPending()) {
            state = new RebuildState.WaitingToJoin(head);
        } else {
            state = new RebuildState.AwaitingAdmission(head);
            membership.admit(joiner);
        }
    }

    private void endCopy(RebuildState next) {
        if (state instanceof RebuildState.WithCopy current) {
            current.copy().stop();
            layers.unpin(current.copy().layer());
        }
        state = next;
    }

    private void setBase(LayerCopy.@Nullable Base next) {
        if (next != null) {
            layers.pin(next.serial());
        }
        if (base != null) {
            layers.unpin(base.serial());
        }
        base = next;
    }

    private void reportProgress(double shareOfLayer, int layersLeft) {
        share = Math.max(share, (layersDone + shareOfLayer) / (layersDone + layersLeft));
        history.rebuildReached(joiner.replicaId(), share);
    }
}
