package io.stowage.volume;

import io.stowage.loop.Countdown;
import io.stowage.protocol.v1.ScrubResult;
import io.stowage.protocol.v1.Snapshot;
import io.stowage.replica.Request;
import java.util.function.Consumer;
import org.roaringbitmap.RoaringBitmap;

/**
 * Reads all data on every in-sync replica, checks it against its sums and the other copies, and repairs it. It starts
 * with the head and goes back through the snapshots, skipping what each shares with the layer before.
 */
final class Scrub {
    private final Incarnation incarnation;
    private final ScrubResult.Builder result;
    private final Consumer<ScrubResult> finished;
    private RoaringBitmap remaining = new RoaringBitmap();
    private long granulesInLayer;
    private int layersDone;

    Scrub(Incarnation incarnation, String request, Consumer<ScrubResult> finished) {
        this.incarnation = incarnation;
        this.result = ScrubResult.newBuilder().setRequest(request);
        this.finished = finished;
    }

    void start() {
        check(Request.HEAD, incarnation.target.sizeBytes(), Request.HEAD);
    }

    /** From 0 to 1. The head and each snapshot count alike. */
    double share() {
        double ofLayer = granulesInLayer == 0 ? 0 : 1 - (double) remaining.getLongCardinality() / granulesInLayer;
        return Math.min(
                1, (layersDone + ofLayer) / (1 + incarnation.snapshots.live().size()));
    }

    private void check(long layer, long sizeBytes, long checked) {
        incarnation.snapshots.pin(layer);
        RoaringBitmap granules = new RoaringBitmap();
        Walk walk = new Walk(
                incarnation,
                Pace.Kind.SCRUB,
                granules,
                sizeBytes,
                (start, end, done) -> checkRange(layer, start, end, done),
                () -> next(layer));
        Countdown answers = new Countdown(() -> {
            incarnation.snapshots.unpin(checked);
            remaining = granules;
            granulesInLayer = granules.getLongCardinality();
            incarnation.replicas.whenSettled(walk::start);
        });
        for (Link link : incarnation.replicas.healthy()) {
            Granules ofReplica = new Granules(link, sizeBytes);
            // The head moves on while it is checked, so it vouches for no snapshot.
            if (checked == Request.HEAD || !link.snapshots.contains(checked)) {
                ofReplica.allocated(layer, granules, answers.step());
            } else {
                ofReplica.changed(layer, checked, granules, answers.step());
            }
        }
        answers.start();
    }

    private void next(long checked) {
        layersDone++;
        granulesInLayer = 0;
        for (Snapshot snapshot : incarnation.snapshots.live().reversed()) {
            if (checked == Request.HEAD || snapshot.getSerial() < checked) {
                check(snapshot.getSerial(), snapshot.getSizeBytes(), checked);
                return;
            }
        }
        incarnation.snapshots.unpin(checked);
        finished.accept(result.build());
    }

    private void checkRange(long layer, long start, long end, Runnable done) {
        incarnation.locks.claim(RangeRepair.verifying(incarnation, layer, start, end, range -> {
            result.setCheckedBytes(result.getCheckedBytes() + end - start)
                    .setRepairedBlocks(result.getRepairedBlocks() + range.repairedBlocks())
                    .setUnrecoverableBlocks(result.getUnrecoverableBlocks() + range.unrecoverableBlocks());
            incarnation.target.upkeep.scrubbedBytes += end - start;
            incarnation.target.upkeep.count(range);
            done.run();
        }));
    }
}
