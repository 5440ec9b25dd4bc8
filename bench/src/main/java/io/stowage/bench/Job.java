package io.stowage.bench;

import com.fasterxml.jackson.annotation.JsonValue;
import io.stowage.bench.initiator.Initiator;
import io.stowage.crds.Sizes;
import java.util.Locale;

/** The work that is measured, in fio's terms. */
public record Job(
        Pattern rw, long blockBytes, int depth, long sizeBytes, boolean fua, long seconds, long warmupSeconds) {
    private static final long IN_FLIGHT_BYTES_MAX = 256 << 20;
    private static final long SECONDS_MAX = 24 * 3600;

    /** The job for which OpenEBS published its figures. */
    public static final Job PUBLISHED = publishedPattern(800 << 20, 60, 0);

    public enum Pattern {
        RANDRW("random read/write", true, 50),
        RANDREAD("random read", true, 0),
        RANDWRITE("random write", true, 100),
        READ("sequential read", false, 0),
        WRITE("sequential write", false, 100);

        final String description;
        public final boolean random;
        public final int writePercent;

        Pattern(String description, boolean random, int writePercent) {
            this.description = description;
            this.random = random;
            this.writePercent = writePercent;
        }

        @JsonValue
        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    public Job {
        require(blockBytes >= 512 && blockBytes % 512 == 0, "--bs must be a multiple of 512 bytes");
        require(depth >= 1 && depth <= Initiator.DEPTH_MAX, "--depth must be 1 to " + Initiator.DEPTH_MAX);
        require(
                blockBytes <= IN_FLIGHT_BYTES_MAX / depth,
                "--bs times --depth may be at most " + Sizes.approximate(IN_FLIGHT_BYTES_MAX));
        require(
                sizeBytes >= blockBytes && sizeBytes % (1 << 20) == 0,
                "--size must be a multiple of 1Mi, and at least --bs");
        require(seconds >= 1 && seconds <= SECONDS_MAX, "--time must be 1s to 24h");
        require(warmupSeconds <= SECONDS_MAX, "--warmup may be at most 24h");
        require(!fua || rw.writePercent > 0, "--fua needs a pattern that writes");
    }

    private static void require(boolean condition, String message) {
        if (!condition) {
            throw new IllegalArgumentException(message);
        }
    }

    /** The requests of the published job, over any range and for any time. */
    public static Job publishedPattern(long sizeBytes, long seconds, long warmupSeconds) {
        return new Job(Pattern.RANDRW, 4096, 16, sizeBytes, false, seconds, warmupSeconds);
    }

    /** Whether it is the published job, for however long. */
    public boolean matchesPublished() {
        return equals(publishedPattern(PUBLISHED.sizeBytes, seconds, warmupSeconds));
    }

    public String describe() {
        return "%s %s%s at depth %d over %s, %d s%s"
                .formatted(
                        withUnit(blockBytes),
                        rw.description,
                        fua ? " with FUA" : "",
                        depth,
                        withUnit(sizeBytes),
                        seconds,
                        warmupSeconds > 0 ? " after " + warmupSeconds + " s of warm-up" : "");
    }

    private static String withUnit(long bytes) {
        return Sizes.approximate(bytes).replaceFirst("[\\d.]+", "$0 ") + "B";
    }
}
