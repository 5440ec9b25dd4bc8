package io.stowage.volume;

import static io.stowage.store.StoredReplica.GRANULE_BYTES;

import io.stowage.loop.Countdown;
import io.stowage.replica.Op;
import java.util.Map;
import org.roaringbitmap.RoaringBitmap;

/**
 * Makes the in-sync replicas equal where they were marked at opening. A request that touches such a range has it
 * reconciled first; the rest follows in the background.
 */
final class Sweep {
    private final Incarnation incarnation;
    private final RoaringBitmap suspect = new RoaringBitmap();
    private Map<Link, RoaringBitmap> marksByLink = Map.of();
    private boolean finished;

    Sweep(Incarnation incarnation) {
        this.incarnation = incarnation;
    }

    /** Continues when requests may start. Where every replica has a hole they are equal, whatever the marks say. */
    void begin(Map<Link, RoaringBitmap> marksAtOpening, Runnable begun) {
        // Without generations, a marked replica may itself be an earlier copy.
        if (marksAtOpening.keySet().stream().allMatch(Link::hasGenerations)) {
            marksByLink = marksAtOpening;
        }
        RoaringBitmap marks = RoaringBitmap.or(marksAtOpening.values().iterator());
        ReplicaSet replicas = incarnation.replicas;
        boolean sumsUnsure = replicas.inSync().stream().anyMatch(Link::sumsUnsure);
        Countdown answers = new Countdown(() -> replicas.whenSettled(() -> {
            suspect.and(marks);
            walk(sumsUnsure);
            begun.run();
        }));
        if (sumsUnsure || replicas.inSync().size() > 1) {
            for (Link link : replicas.inSync()) {
                new Granules(link, incarnation.target.sizeBytes()).allocatedNear(marks, suspect, answers.step());
            }
        }
        answers.start();
    }

    private void walk(boolean sumsUnsure) {
        ReplicaSet replicas = incarnation.replicas;
        Runnable finish = () -> {
            finished = true;
            marksByLink = Map.of();
            incarnation.poke();
        };
        Runnable walked = sumsUnsure ? () -> replicas.sendToAll(Op.CLEAR_SUMS_UNSURE, finish) : finish;
        // Ranges that requests took out of the walk may still be in work when it ends.
        new Walk(
                        incarnation,
                        Pace.Kind.SWEEP,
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

    boolean wasMarked(Link link, long offset) {
        RoaringBitmap marks = marksByLink.get(link);
        return marks != null && marks.contains((int) (offset / GRANULE_BYTES));
    }

    boolean finished() {
        return finished;
    }
}
