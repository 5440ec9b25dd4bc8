package io.stowage.volume;

import static io.stowage.store.StoredReplica.GRANULE_BYTES;

import io.netty.buffer.Unpooled;
import io.stowage.loop.Countdown;
import io.stowage.replica.Op;
import io.stowage.replica.Request;
import java.util.function.DoubleConsumer;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Makes a joiner's head equal to one layer of the in-sync replicas. The first time, they are compared wherever either has
 * data and, unless the copy is whole, either has a mark. After that, wherever the layer differs from the one before.
 */
final class LayerCopy {
    /** The joiner's head equals this snapshot, outside these granules. */
    record Base(long serial, RoaringBitmap unmatched) {}

    final long layer;
    private final Incarnation incarnation;
    private final Link joiner;
    private final long layerBytes;
    private final long volumeBytes;
    private final DoubleConsumer progress;
    private final RoaringBitmap joinerAllocated = new RoaringBitmap();
    private final RoaringBitmap unmatched = new RoaringBitmap();
    private @Nullable Walk walk;
    private long totalGranules;
    private boolean stopped;

    LayerCopy(Incarnation incarnation, Link joiner, long layer, long layerBytes, DoubleConsumer progress) {
        this.incarnation = incarnation;
        this.joiner = joiner;
        this.layer = layer;
        this.layerBytes = layerBytes;
        this.volumeBytes = incarnation.target.sizeBytes();
        this.progress = progress;
    }

    /** The source is asked after the joiner starts to take writes and the earlier ones have ended, so none is missed. */
    void start(@Nullable Base base, boolean whole, Runnable done) {
        if (layer == Request.HEAD) {
            incarnation.replicas.startJoining(joiner);
        }
        incarnation.locks.afterRunningChanges(() -> survey(base, whole, done));
    }

    void stop() {
        stopped = true;
        if (walk != null) {
            walk.stop();
        }
    }

    /** Where the joiner may still differ; null while that is not known. */
    @Nullable
    RoaringBitmap unmatched() {
        return walk == null ? null : unmatched.clone();
    }

    private void survey(@Nullable Base base, boolean whole, Runnable done) {
        Link source = incarnation.replicas.reader();
        if (stopped || source == null) {
            return;
        }
        Granules ofSource = new Granules(source, volumeBytes);
        Granules ofJoiner = new Granules(joiner, volumeBytes);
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
        walk = new Walk(incarnation, Pace.Kind.REBUILD, unmatched.clone(), volumeBytes, this::copyRange, done);
        walk.start();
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
            Runnable copied = parts.step();
            incarnation.locks.claim(
                    RangeRepair.rebuilding(incarnation, layer, start, layerEnd, joiner, empty, result -> copied.run()));
        }
        // The volume has grown since this snapshot.
        if (layerEnd < end && !empty) {
            joiner.require(
                    Op.UNMAP, Request.HEAD, layerEnd, (int) (end - layerEnd), Unpooled.EMPTY_BUFFER, parts.step());
        }
        parts.start();
    }
}
