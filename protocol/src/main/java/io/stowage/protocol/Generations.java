package io.stowage.protocol;

import io.stowage.protocol.v1.ReplicaLabel;

/**
 * A replica's generation is a number in its label that only rises. Others remember it, so a replica that shows a lower
 * one has gone back in time. It is the record's count of target commits times a billion, plus a count of raises since.
 */
public final class Generations {
    private static final long PER_COMMIT = 1_000_000_000;

    private Generations() {}

    /** The generation to issue after {@code last}. It is above all that were issued under earlier commits. */
    public static long next(long last, long targetCommits) {
        return Math.max(last, targetCommits * PER_COMMIT) + 1;
    }

    /** An agent without the feature stores no generation. Then the label's record says how recent the replica is. */
    public static long of(ReplicaLabel label) {
        return label.getGeneration() != 0
                ? label.getGeneration()
                : label.getRecord().getTargetCommits() * PER_COMMIT;
    }

    /**
     * Whether a target issued {@code seen} after {@code last}, under a record with at most {@code targetCommits}
     * commits. A generation from beyond that shows that the record itself went back in time, which needs a recovery.
     * False if {@code last} is zero.
     */
    public static boolean issuedAfter(long seen, long last, long targetCommits) {
        // A whole number of billions was never issued: it is what of() returns for a label without a generation.
        return last != 0 && seen > last && seen % PER_COMMIT != 0 && seen / PER_COMMIT <= targetCommits;
    }
}
