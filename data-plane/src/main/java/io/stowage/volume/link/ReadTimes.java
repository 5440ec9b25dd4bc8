package io.stowage.volume.link;

/** How long one replica has been taking for reads, and so how long it would take for the next. */
public final class ReadTimes {
    /** A read counts once, and once more for each so many bytes. */
    private static final int UNIT_BYTES = 64 << 10;

    /** A new answer moves the average by one part in this. */
    private static final int SMOOTHING = 8;

    /** One stall says little, so an answer counts as at most this many times the average. */
    private static final int OUTLIER_FACTOR = 4;

    /** A read in flight. {@code unitsAhead} is what the replica had unanswered, with this read. */
    public record Read(long startNanos, int units, int unitsAhead) {}

    private long nanosPerUnit;
    private int unansweredUnits;
    private long answers;
    private long lastStartNanos;
    private long waitingSinceNanos;

    public Read started(int bytes, long nowNanos) {
        if (unansweredUnits == 0) {
            waitingSinceNanos = nowNanos;
        }
        lastStartNanos = nowNanos;
        unansweredUnits += unitsOf(bytes);
        return new Read(nowNanos, unitsOf(bytes), unansweredUnits);
    }

    public void answered(Read read, long nowNanos) {
        long sample = Math.max(1, (nowNanos - read.startNanos) / read.unitsAhead);
        boolean first = answers++ == 0;
        // A replica that is seldom asked must be able to show in a few answers that it has recovered.
        if (first || sample < nanosPerUnit / OUTLIER_FACTOR) {
            nanosPerUnit = first ? sample : nanosPerUnit / 2;
        } else {
            nanosPerUnit += Math.ceilDiv(Math.min(sample, OUTLIER_FACTOR * nanosPerUnit) - nanosPerUnit, SMOOTHING);
        }
        unansweredUnits -= read.units;
        waitingSinceNanos = nowNanos;
    }

    /** By its queue, or by how long it has been silent if that is more. */
    long expectedNanos(int bytes, long nowNanos) {
        long silentNanos = unansweredUnits == 0 ? 0 : nowNanos - waitingSinceNanos;
        return Math.max(silentNanos, (unansweredUnits + unitsOf(bytes)) * nanosPerUnit);
    }

    long answers() {
        return answers;
    }

    /** Whether it has no read, and has had none for that long. */
    boolean unaskedFor(long nanos, long nowNanos) {
        return unansweredUnits == 0 && (answers == 0 || nowNanos - lastStartNanos >= nanos);
    }

    private static int unitsOf(int bytes) {
        return 1 + bytes / UNIT_BYTES;
    }
}
