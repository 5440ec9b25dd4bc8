package io.stowage.volume.repair;

import static io.stowage.store.StoredReplica.GRANULE_BYTES;

import io.netty.buffer.Unpooled;
import io.stowage.loop.Countdown;
import io.stowage.replica.Op;
import io.stowage.replica.Request;
import io.stowage.volume.link.Link;
import io.stowage.volume.link.ReplicaGranules;
import io.stowage.volume.link.ReplicaSet;
import io.stowage.volume.lock.RangeLocks;
import io.stowage.volume.membership.IncarnationContext;
import java.util.function.DoubleConsumer;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Makes a joiner's head equal to one layer of the in-sync replicas. A rebuild's first copy compares them wherever
 * either has data and either has a mark; a whole copy ignores the marks. A later copy has a {@link Base}, and compares
 * them only where the layer differs from it.
 */
final class LayerCopy {
    /** The joiner's head equals this snapshot, outside these granules. */
    record Base(long serial, RoaringBitmap unmatched) {}

    interface Factory {
        LayerCopy create(Link joiner, long layer, long layerBytes, DoubleConsumer progress);
    }

    private final ReplicaSet replicas;
    private final RangeLocks locks;
    private final RangeRepairer repairs;
    private final RangeScanFactory scans;
    private final long layer;
    private final Link joiner;
    private final long layerBytes;
    private final long volumeBytes;
    private final DoubleConsumer progress;
    private final RoaringBitmap joinerAllocated = new RoaringBitmap();
    private final RoaringBitmap unmatched = new RoaringBitmap();
    private @Nullable PacedRangeScan scan;
    private long totalGranules;
    private boolean stopped;

    LayerCopy(
            IncarnationContext context,
            RangeRepairer repairs,
            RangeScanFactory scans,
            Link joiner,
            long layer,
            long layerBytes,
            DoubleConsumer progress) {
        this.replicas = context.replicas();
        this.locks = context.locks();
        this.repairs = repairs;
        this.scans = scans;
        this.joiner = joiner;
        this.layer = layer;
        this.layerBytes = layerBytes;
        this.volumeBytes = context.volume().sizeBytes();
        this.progress = progress;
    }

    /**
     * Writes that are already in flight do not reach the joiner. The ranges to copy are listed only after those have
     * ended, so that the list includes them.
     */
    void start(@Nullable Base base, boolean whole, Runnable done) {
        if (layer == Request.HEAD) {
            replicas.startJoining(joiner);
        }
        locks.afterRunningChanges(() -> listRanges(base, whole, done));
    }

    long layer() {
        return layer;
    }

    void stop() {
        stopped = true;
        if (scan != null) {
            scan.stop();
        }
    }

    /** Where the joiner may still differ; null while that is not known. */
    @Nullable
    RoaringBitmap unmatched() {
        return scan == null ? null : unmatched.clone();
    }

    private void listRanges(@Nullable Base base, boolean whole, Runnable done) {
        Link source = replicas.reader();
        if (stopped || source == null) {
            return;
        }
        ReplicaGranules ofSource = new ReplicaGranules(source, volumeBytes);
        ReplicaGranules ofJoiner = new ReplicaGranules(joiner, volumeBytes);
        RoaringBitmap sourceMarks = new RoaringBitmap();
        RoaringBitmap joinerMarks = new RoaringBitmap();
        Countdown answers = new Countdown(() -> {
            if (source.down()) {
                joiner.fail("its source failed");
            }
            if (base != null) {
                unmatched.or(base.unmatched());
            } else {
                unmatched.or(joinerAllocated);
                if (!whole) {
                    unmatched.and(RoaringBitmap.or(sourceMarks, joinerMarks));
                }
            }
            // The joiner inherits the marks, since it may one day be the source for a member that is still away.
            ofJoiner.addMarks(layer == Request.HEAD ? sourceMarks : new RoaringBitmap(), () -> copy(done));
        });
        ofSource.marks(sourceMarks, answers.step());
        ofJoiner.allocated(Request.HEAD, joinerAllocated, answers.step());
        if (base != null) {
            ofSource.changed(layer, base.serial(), unmatched, answers.step());
        } else {
            ofSource.allocated(layer, unmatched, answers.step());
            ofJoiner.marks(joinerMarks, answers.step());
        }
        answers.start();
    }

    private void copy(Runnable done) {
        if (stopped || joiner.down()) {
            return;
        }
        totalGranules = unmatched.getLongCardinality();
        scan = scans.create(Pace.Kind.REBUILD, unmatched.clone(), volumeBytes, this::copyRange, done);
        scan.start();
    }

    private void copyRange(long start, long end, Runnable done) {
        long first = start / GRANULE_BYTES;
        long limit = Math.ceilDiv(end, GRANULE_BYTES);
        boolean empty = !joinerAllocated.intersects(first, limit);
        Countdown parts = new Countdown(() -> {
            if (!stopped && joiner.up()) {
                unmatched.remove(first, limit);
                progress.accept(1 - (double) unmatched.getLongCardinality() / totalGranules);
                done.run();
            }
        });
        long layerEnd = Math.clamp(layerBytes, start, end);
        if (start < layerEnd) {
            repairs.copyToJoiner(layer, start, layerEnd, joiner, empty, parts.step());
        }
        // The volume has grown since this snapshot.
        if (layerEnd < end && !empty) {
            joiner.require(
                    Op.UNMAP, Request.HEAD, layerEnd, (int) (end - layerEnd), Unpooled.EMPTY_BUFFER, parts.step());
        }
        parts.start();
    }
}
