package io.stowage.admin.text;

import java.time.Duration;
import java.time.Instant;

/** Lengths of time for people, rounded as kubectl rounds them. */
public final class Ages {
    private static final Duration SKEW_MAX = Duration.ofMinutes(5);

    private Ages() {}

    /**
     * The time since then, by this machine's clock. A time well in the future gives a negative age, so that a wrong
     * clock shows.
     */
    public static String since(Instant time) {
        Duration age = Duration.between(time, Instant.now());
        return age.plus(SKEW_MAX).isNegative() ? "-" + format(age.negated()) : format(age);
    }

    /** Rounds down to the largest unit that the duration has at least two of: 90s, 2m, 47h, 2d. */
    public static String format(Duration duration) {
        if (duration.toDays() >= 2) {
            return duration.toDays() + "d";
        }
        if (duration.toHours() >= 2) {
            return duration.toHours() + "h";
        }
        return duration.toMinutes() >= 2 ? duration.toMinutes() + "m" : Math.max(0, duration.toSeconds()) + "s";
    }
}
