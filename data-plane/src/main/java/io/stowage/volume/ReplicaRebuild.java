package io.stowage.volume;

import io.netty.buffer.Unpooled;
import io.stowage.protocol.v1.Rebuild;
import io.stowage.protocol.v1.ReplicaLabel;
import io.stowage.protocol.v1.Snapshot;
import io.stowage.replica.Op;
import io.stowage.replica.Request;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Brings one replica up to date. Its head is made equal to each snapshot that it lacks, oldest first, and kept as that
 * snapshot, which gives it the source's sharing; and last to the volume itself, while it takes the live writes. Any
 * failure takes its link down, which ends the rebuild.
 */
final class ReplicaRebuild {
    private static final int PERCENT_STEP = 10;

    private final Incarnation incarnation;
    private final Snapshots snapshots;
    private final Link joiner;
    private final boolean wentBack;
    private LayerCopy.@Nullable Base base;
    private @Nullable LayerCopy copy;
    /** What goes on when no snapshot is between its barrier and its commit. */
    private @Nullable Runnable paused;

    private int layersDone;
    private double share;

    ReplicaRebuild(Incarnation incarnation, Link joiner, boolean wentBack) {
        this.wentBack = wentBack;
        this.incarnation = incarnation;
        this.snapshots = incarnation.snapshots;
        this.joiner = joiner;
    }

    void start() {
        reportProgress(0, 1);
        prepare();
    }

    void resume() {
        Runnable next = paused;
        if (next != null && !snapshots.busy()) {
            paused = null;
            next.run();
        }
    }

    void stop() {
        paused = null;
        endCopy();
        setBase(null);
    }

    /** The joiner could not take this snapshot, so it turns to it first. What it has matched so far is not lost. */
    void snapshotTaken(long serial) {
        if (copy != null && copy.layer == Request.HEAD) {
            RoaringBitmap unmatched = copy.unmatched();
            if (unmatched != null) {
                setBase(new LayerCopy.Base(serial, unmatched));
            }
            endCopy();
            paused = this::prepare;
        }
    }

    /** Gives the joiner the volume's present size and record, and frees its dead snapshots, before the next layer. */
    private void prepare() {
        if (joiner.down()) {
            return;
        }
        if (snapshots.busy()) {
            paused = this::prepare;
            return;
        }
        ReplicaLabel label = incarnation.membership.label();
        snapshots.prune(
                joiner,
                () -> joiner.store(label, () -> {
                    if (joiner.up() && !snapshots.busy() && label.equals(incarnation.membership.label())) {
                        copyNextLayer();
                    } else {
                        prepare();
                    }
                }));
    }

    private void copyNextLayer() {
        List<Snapshot> missing = snapshots.live().stream()
                .filter(snapshot -> !joiner.snapshots.contains(snapshot.getSerial()))
                .toList();
        long layer = missing.isEmpty() ? Request.HEAD : missing.getFirst().getSerial();
        long layerBytes = missing.isEmpty()
                ? incarnation.target.sizeBytes()
                : missing.getFirst().getSizeBytes();
        LayerCopy next =
                new LayerCopy(incarnation, joiner, layer, layerBytes, done -> reportProgress(done, missing.size() + 1));
        copy = next;
        snapshots.pin(layer);
        next.start(base, needsWholeCopy(), layer == Request.HEAD ? () -> finish(next) : () -> keepAsSnapshot(layer));
    }

    /** Marks do not say what a new replica lacks, or an earlier copy. */
    private boolean needsWholeCopy() {
        return wentBack
                || incarnation.record().getMembersList().stream()
                        .anyMatch(member -> member.getReplicaId().equals(joiner.replicaId()) && member.getBlank());
    }

    /** A snapshot needs sure sums. The copy has rewritten every block that a power cut left in doubt. */
    private void keepAsSnapshot(long serial) {
        joiner.require(Op.CLEAR_SUMS_UNSURE, () -> take(serial));
    }

    private void take(long serial) {
        joiner.require(Op.TAKE_SNAPSHOT, serial, 0, 0, Unpooled.EMPTY_BUFFER, () -> {
            if (joiner.up()) {
                joiner.snapshots.add(serial);
                layersDone++;
                setBase(new LayerCopy.Base(serial, new RoaringBitmap()));
                endCopy();
                prepare();
            }
        });
    }

    /** From its flush on, the joiner has all that an in-sync replica must have. */
    private void finish(LayerCopy last) {
        incarnation.cleaner.changed();
        Runnable raise = () -> incarnation.membership.raiseGeneration(List.of(joiner), () -> admit(last));
        Runnable clearLostCache = () -> joiner.require(Op.CLEAR_LOST_CACHE, raise);
        joiner.require(Op.FLUSH, () -> joiner.require(Op.CLEAR_SUMS_UNSURE, clearLostCache));
    }

    private void admit(LayerCopy last) {
        if (joiner.down() || !last.equals(copy)) {
            return;
        }
        if (snapshots.busy()) {
            paused = () -> admit(last);
        } else {
            incarnation.membership.admit(joiner);
        }
    }

    private void endCopy() {
        if (copy != null) {
            copy.stop();
            snapshots.unpin(copy.layer);
            copy = null;
        }
    }

    private void setBase(LayerCopy.@Nullable Base next) {
        if (next != null) {
            snapshots.pin(next.serial());
        }
        if (base != null) {
            snapshots.unpin(base.serial());
        }
        base = next;
    }

    private void reportProgress(double shareOfLayer, int layersLeft) {
        share = Math.max(share, (layersDone + shareOfLayer) / (layersDone + layersLeft));
        incarnation.target.upkeep.rebuiltShare = share;
        incarnation.target.setbacks.rebuildReached(joiner.replicaId(), share);
        int percent = (int) (100 * share);
        incarnation.target.rebuilding(Rebuild.newBuilder()
                .setReplicaId(joiner.replicaId())
                .setPercent(percent - percent % PERCENT_STEP)
                .build());
    }
}
