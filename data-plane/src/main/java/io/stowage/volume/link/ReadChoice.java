package io.stowage.volume.link;

import java.time.Duration;
import java.util.List;

/**
 * Picks the replica for a read. The first one, which is local if any is, gets it unless another is expected to answer in
 * half the time. A remote read also costs the network and two nodes' processors.
 */
final class ReadChoice {
    /** No network and remote disk beat this by enough to be worth asking. */
    private static final long QUICK_NANOS = 500_000;

    private static final int FIRST_PREFERENCE = 2;

    /** A replica's first answers, from cold caches, say little. */
    private static final int ANSWERS_TO_JUDGE = 32;

    /** A replica that is passed over still gets a read this often, to see whether it has changed. */
    private static final long PROBE_NANOS_MIN = Duration.ofMillis(100).toNanos();

    /** Less often if it is slow, so that waiting for it takes at most one part in this of a reader's time. */
    private static final int PROBE_FACTOR = 20;

    private ReadChoice() {}

    /** Returns an index. */
    static int among(List<ReadTimes> replicas, int bytes, long nowNanos) {
        long firstNanos = replicas.getFirst().expectedNanos(bytes, nowNanos);
        if (firstNanos <= QUICK_NANOS || replicas.getFirst().answers() < ANSWERS_TO_JUDGE) {
            return 0;
        }
        int best = 0;
        long bestNanos = firstNanos / FIRST_PREFERENCE;
        for (int i = 0; i < replicas.size(); i++) {
            ReadTimes replica = replicas.get(i);
            long nanos = replica.expectedNanos(bytes, nowNanos);
            if (replica.unaskedFor(Math.max(PROBE_NANOS_MIN, PROBE_FACTOR * nanos), nowNanos)) {
                return i;
            }
            if (replica.answers() > 0 && nanos < bestNanos) {
                best = i;
                bestNanos = nanos;
            }
        }
        return best;
    }
}
