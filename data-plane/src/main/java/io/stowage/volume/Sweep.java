package io.stowage.volume;

import static io.stowage.store.StoredReplica.GRANULE_BYTES;

import io.stowage.replica.Op;
import org.roaringbitmap.RoaringBitmap;

/**
 * Makes the in-sync replicas equal where they were marked at opening. A request that touches such a range has it
 * reconciled first; the rest follows in the background.
 */
final class Sweep {
    private final Incarnation incarnation;
    private RoaringBitmap suspect = new RoaringBitmap();
    private boolean finished;

    Sweep(Incarnation incarnation) {
        this.incarnation = incarnation;
    }

    void begin(RoaringBitmap marks) {
        ReplicaSet replicas = incarnation.replicas;
        boolean sumsUnsure = replicas.inSync().stream().anyMatch(Link::sumsUnsure);
        if (sumsUnsure || replicas.inSync().size() > 1) {
            suspect = marks;
        }
        Runnable finish = () -> {
            finished = true;
            incarnation.poke();
        };
        Runnable walked = sumsUnsure ? () -> replicas.sendToAll(Op.CLEAR_SUMS_UNSURE, finish) : finish;
        // Ranges that requests took out of the walk may still be in work when it ends.
        new Walk(
                        incarnation,
                        suspect,
                        incarnation.target.sizeBytes(),
                        this::reconcile,
                        () -> incarnation.locks.afterRunningChanges(walked))
                .start();
    }

    /** Queues the reconciling of what is suspect in the range, so that a claim made next waits for it. */
    void reconcileAhead(long start, long end) {
        if (finished) {
            return;
        }
        long limit = Math.ceilDiv(end, GRANULE_BYTES);
        long first = suspect.nextValue((int) (start / GRANULE_BYTES));
        while (first >= 0 && first < limit) {
            long runEnd = Walk.takeRun(suspect, first, limit);
            reconcile(
                    first * GRANULE_BYTES, Math.min(runEnd * GRANULE_BYTES, incarnation.target.sizeBytes()), () -> {});
            first = suspect.nextValue((int) runEnd);
        }
    }

    private void reconcile(long start, long end, Runnable done) {
        incarnation.locks.claim(RangeRepair.reconciling(incarnation, start, end, result -> done.run()));
    }

    boolean finished() {
        return finished;
    }
}
