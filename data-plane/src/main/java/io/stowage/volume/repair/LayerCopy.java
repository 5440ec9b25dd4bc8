package io.stowage.volume.repair;

import static io.stowage.store.StoredReplica.GRANULE_BYTES;

import io.netty.buffer.Unpooled;
import io.stowage.loop.Countdown;
import io.stowage.replica.ChangeQuery;
import io.stowage.replica.Op;
import io.stowage.replica.Request;
import io.stowage.volume.link.Link;
import io.stowage.volume.link.ReplicaGranules;
import io.stowage.volume.link.ReplicaSet;
import io.stowage.volume.lock.RangeLocks;
import io.stowage.volume.membership.IncarnationContext;
import java.util.List;
import java.util.function.DoubleConsumer;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Makes a joiner's head equal to one layer of the in-sync replicas. A rebuild's first copy covers the granules where
 * either has data and either has a mark; a whole copy ignores the marks. A later copy has a {@link Base}, and covers
 * only those where the layer differs from it.
 *
 * <p>Where the joiner is known to hold the base, or holes, it gets just the blocks that the layer has changed since.
 * Elsewhere the two are compared. Either way no other block is written, so the joiner's layers keep sharing it.
 */
final class LayerCopy {
    /** The joiner's head equals this snapshot, outside these granules. */
    record Base(long serial, RoaringBitmap unmatched) {}

    interface Factory {
        LayerCopy create(Link joiner, long layer, long layerBytes, DoubleConsumer progress);
    }

    private final ReplicaSet replicas;
    private final RangeLocks locks;
    private final VolumeLayers layers;
    private final RangeRepairer repairs;
    private final RangeScanFactory scans;
    private final long layer;
    private final Link joiner;
    private final long layerBytes;
    private final long volumeBytes;
    private final DoubleConsumer progress;
    /** Granules in which the joiner has only holes, apart from the live writes. */
    private final RoaringBitmap joinerEmpty = new RoaringBitmap();

    private final RoaringBitmap unmatched = new RoaringBitmap();
    private @Nullable PacedRangeScan scan;
    private long matchedGranules;
    private boolean stopped;

    LayerCopy(
            IncarnationContext context,
            VolumeLayers layers,
            RangeRepairer repairs,
            RangeScanFactory scans,
            Link joiner,
            long layer,
            long layerBytes,
            DoubleConsumer progress) {
        this.replicas = context.replicas();
        this.locks = context.locks();
        this.layers = layers;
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
        List<Link> sources = replicas.sources();
        if (stopped || sources.isEmpty()) {
            return;
        }
        // The rebuild lets go of its layers when it stops this copy, but a request for them may still be on its way.
        long baseLayer = base == null ? Request.HEAD : base.serial();
        layers.pin(layer);
        layers.pin(baseLayer);
        List<ReplicaGranules> ofSources = sources.stream()
                .map(source -> new ReplicaGranules(source, volumeBytes, () -> !stopped))
                .toList();
        ReplicaGranules ofJoiner = new ReplicaGranules(joiner, volumeBytes, () -> !stopped);
        RoaringBitmap sourceMarks = new RoaringBitmap();
        Runnable listed = () -> {
            layers.unpin(layer);
            layers.unpin(baseLayer);
            if (sources.stream().anyMatch(Link::down)) {
                joiner.fail("its source failed");
            }
            // The joiner inherits the marks, since it may one day be the source for a member that is still away.
            if (layer == Request.HEAD && !stopped) {
                ofJoiner.addMarks(sourceMarks, () -> copy(base, done));
            } else {
                copy(base, done);
            }
        };
        RoaringBitmap joinerMarks = new RoaringBitmap();
        Countdown answers = new Countdown(() -> {
            if (base == null) {
                RoaringBitmap among = whole ? ofJoiner.all() : RoaringBitmap.or(sourceMarks, joinerMarks);
                listData(ofSources, ofJoiner, among, listed);
            } else {
                unmatched.or(base.unmatched());
                listHoles(ofJoiner, sources.getFirst().listsChanges() ? base.unmatched() : unmatched, listed);
            }
        });
        if (base == null || layer == Request.HEAD) {
            ofSources.forEach(source -> source.marks(sourceMarks, answers.step()));
        }
        if (base == null) {
            ofJoiner.marks(joinerMarks, answers.step());
        } else {
            ofSources.forEach(source -> source.changed(layer, base.serial(), unmatched, answers.step()));
        }
        answers.start();
    }

    /** Of the given granules, those in which either side has data are to be copied. */
    private void listData(
            List<ReplicaGranules> ofSources, ReplicaGranules ofJoiner, RoaringBitmap among, Runnable next) {
        Countdown answers = new Countdown(() -> {
            unmatched.or(RoaringBitmap.andNot(among, joinerEmpty));
            next.run();
        });
        ofSources.forEach(source -> source.allocatedAmong(layer, among, unmatched, answers.step()));
        listHoles(ofJoiner, among, answers.step());
        answers.start();
    }

    private void listHoles(ReplicaGranules ofJoiner, RoaringBitmap among, Runnable next) {
        RoaringBitmap allocated = new RoaringBitmap();
        ofJoiner.allocatedAmong(Request.HEAD, among, allocated, () -> {
            joinerEmpty.or(RoaringBitmap.andNot(among, allocated));
            next.run();
        });
    }

    private void copy(@Nullable Base base, Runnable done) {
        if (stopped || joiner.down()) {
            return;
        }
        long totalGranules = unmatched.getLongCardinality();
        PacedRangeScan.Step step = (start, end, next) -> copyRange(base, start, end, () -> {
            if (!stopped && joiner.up()) {
                long first = start / GRANULE_BYTES;
                long limit = Math.ceilDiv(end, GRANULE_BYTES);
                unmatched.remove(first, limit);
                matchedGranules += limit - first;
                progress.accept((double) matchedGranules / totalGranules);
                next.run();
            }
        });
        scan = scans.create(Pace.Kind.REBUILD, unmatched.clone(), volumeBytes, step, done);
        scan.start();
    }

    private void copyRange(@Nullable Base base, long start, long end, Runnable done) {
        long first = start / GRANULE_BYTES;
        long limit = Math.ceilDiv(end, GRANULE_BYTES);
        boolean empty = joinerEmpty.contains(first, limit);
        Countdown parts = new Countdown(done);
        long layerEnd = Math.clamp(layerBytes, start, end);
        if (start < layerEnd) {
            if (empty) {
                repairs.copyChanges(layer, ChangeQuery.NO_BASE, start, layerEnd, joiner, parts.step());
            } else if (base != null && !base.unmatched().intersects(first, limit)) {
                repairs.copyChanges(layer, base.serial(), start, layerEnd, joiner, parts.step());
            } else {
                repairs.catchUp(layer, start, layerEnd, joiner, parts.step());
            }
        }
        // The volume has grown since this snapshot.
        if (layerEnd < end && !empty) {
            joiner.require(
                    Op.UNMAP, Request.HEAD, layerEnd, (int) (end - layerEnd), Unpooled.EMPTY_BUFFER, parts.step());
        }
        parts.start();
    }
}
