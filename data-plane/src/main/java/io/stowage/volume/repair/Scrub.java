package io.stowage.volume.repair;

import io.stowage.loop.Countdown;
import io.stowage.protocol.v1.ScrubResult;
import io.stowage.protocol.v1.Snapshot;
import io.stowage.replica.Request;
import io.stowage.volume.link.Link;
import io.stowage.volume.link.ReplicaGranules;
import io.stowage.volume.link.ReplicaSet;
import io.stowage.volume.membership.IncarnationContext;
import io.stowage.volume.membership.VolumeView;
import java.util.function.Consumer;
import org.roaringbitmap.RoaringBitmap;

/**
 * Reads all data on every in-sync replica, checks it against its checksums and the other copies, and repairs it. It
 * starts with the head and goes back through the snapshots, skipping what each shares with the snapshot checked before
 * it.
 */
final class Scrub {
    interface Factory {
        /** The scrub adds its figures to those that it is given. */
        Scrub create(ScrubResult before, Consumer<ScrubResult> finished);
    }

    private final VolumeView volume;
    private final ReplicaSet replicas;
    private final VolumeLayers layers;
    private final RangeRepairer repairs;
    private final RangeScanFactory scans;
    private final RepairCounters counters;
    private final ScrubResult.Builder result;
    private final Consumer<ScrubResult> finished;
    private RoaringBitmap remaining = new RoaringBitmap();
    private long granulesInLayer;
    private int layersDone;

    Scrub(
            IncarnationContext context,
            VolumeLayers layers,
            RangeRepairer repairs,
            RangeScanFactory scans,
            RepairCounters counters,
            ScrubResult before,
            Consumer<ScrubResult> finished) {
        this.volume = context.volume();
        this.replicas = context.replicas();
        this.layers = layers;
        this.repairs = repairs;
        this.scans = scans;
        this.counters = counters;
        this.result = before.toBuilder();
        this.finished = finished;
    }

    void start() {
        check(Request.HEAD, volume.sizeBytes(), Request.HEAD);
    }

    /** From 0 to 1. The head and each snapshot count alike. */
    double share() {
        double ofLayer = granulesInLayer == 0 ? 0 : 1 - (double) remaining.getLongCardinality() / granulesInLayer;
        return Math.min(1, (layersDone + ofLayer) / (1 + layers.liveSnapshots().size()));
    }

    private void check(long layer, long sizeBytes, long previousLayer) {
        layers.pin(layer);
        RoaringBitmap granules = new RoaringBitmap();
        PacedRangeScan scan = scans.create(
                Pace.Kind.SCRUB,
                granules,
                sizeBytes,
                (start, end, done) -> checkRange(layer, start, end, done),
                () -> next(layer));
        Countdown answers = new Countdown(() -> {
            layers.unpin(previousLayer);
            remaining = granules;
            granulesInLayer = granules.getLongCardinality();
            replicas.whenSettled(scan::start);
        });
        for (Link link : replicas.inSyncAndUp()) {
            ReplicaGranules ofReplica = new ReplicaGranules(link, sizeBytes);
            // The head changes while it is checked, so its check does not cover what a snapshot shares with it.
            if (previousLayer == Request.HEAD || !link.hasSnapshot(previousLayer)) {
                ofReplica.allocated(layer, granules, answers.step());
            } else {
                ofReplica.changed(layer, previousLayer, granules, answers.step());
            }
        }
        answers.start();
    }

    private void next(long previousLayer) {
        layersDone++;
        granulesInLayer = 0;
        for (Snapshot snapshot : layers.liveSnapshots().reversed()) {
            if (previousLayer == Request.HEAD || snapshot.getSerial() < previousLayer) {
                check(snapshot.getSerial(), snapshot.getSizeBytes(), previousLayer);
                return;
            }
        }
        layers.unpin(previousLayer);
        finished.accept(result.build());
    }

    private void checkRange(long layer, long start, long end, Runnable done) {
        repairs.verify(layer, start, end, range -> {
            long bytes = (end - start) * replicas.redundancy().needed();
            result.setCheckedBytes(result.getCheckedBytes() + bytes)
                    .setRepairedBlocks(result.getRepairedBlocks() + range.repairedBlocks())
                    .setUnrecoverableBlocks(result.getUnrecoverableBlocks() + range.unrecoverableBlocks());
            counters.addScrubbed(bytes);
            counters.add(range);
            done.run();
        });
    }
}
