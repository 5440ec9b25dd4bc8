package io.stowage.metrics;

import java.util.Arrays;
import java.util.Locale;

/** Counts requests, their bytes and their times. Only the data loop touches it; other threads get a {@link #copy}. */
public final class IoMeter {
    /** A last bucket takes what is slower than all of these. */
    private static final long[] BOUNDS_MICROS = {
        50,
        100,
        250,
        500,
        1_000,
        2_500,
        5_000,
        10_000,
        25_000,
        50_000,
        100_000,
        250_000,
        1_000_000,
        5_000_000,
        30_000_000
    };

    private static final int BUCKETS = BOUNDS_MICROS.length + 1;
    private static final int NANOS = BUCKETS;
    private static final int BYTES = BUCKETS + 1;
    private static final int CELLS_PER_KIND = BUCKETS + 2;

    public enum Kind {
        READ,
        WRITE,
        FLUSH,
        UNMAP;

        final String label = name().toLowerCase(Locale.ROOT);

        @SuppressWarnings("EnumOrdinal") // It never leaves the process.
        private final int firstCell = ordinal() * CELLS_PER_KIND;
    }

    private final long[] cells;

    public IoMeter() {
        this(new long[Kind.values().length * CELLS_PER_KIND]);
    }

    private IoMeter(long[] cells) {
        this.cells = cells;
    }

    public void record(Kind kind, int bytes, long nanos) {
        int bucket = 0;
        while (bucket < BOUNDS_MICROS.length && nanos > BOUNDS_MICROS[bucket] * 1000) {
            bucket++;
        }
        cells[kind.firstCell + bucket]++;
        cells[kind.firstCell + NANOS] += nanos;
        cells[kind.firstCell + BYTES] += bytes;
    }

    /** Adds all that the other meter has counted. */
    public void add(IoMeter other) {
        Arrays.setAll(cells, cell -> cells[cell] + other.cells[cell]);
    }

    IoMeter copy() {
        return new IoMeter(cells.clone());
    }

    long[] buckets(Kind kind) {
        return Arrays.copyOfRange(cells, kind.firstCell, kind.firstCell + BUCKETS);
    }

    double seconds(Kind kind) {
        return cells[kind.firstCell + NANOS] / 1e9;
    }

    long bytes(Kind kind) {
        return cells[kind.firstCell + BYTES];
    }

    static double[] boundsSeconds() {
        double[] bounds = new double[BUCKETS];
        Arrays.setAll(bounds, at -> at < BOUNDS_MICROS.length ? BOUNDS_MICROS[at] / 1e6 : Double.POSITIVE_INFINITY);
        return bounds;
    }
}
