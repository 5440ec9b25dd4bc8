package io.stowage.cli.output;

import java.time.Duration;
import java.time.Instant;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Durations as kubectl writes them. Also the converter for an option that takes one. */
public final class Durations implements ITypeConverter<Duration> {
    private static final Pattern DURATION = Pattern.compile("(\\d{1,6})(ms|s|m|h|)");
    private static final Duration SKEW_MAX = Duration.ofMinutes(5);

    /** A bare number counts seconds. */
    @Override
    public Duration convert(String text) {
        Matcher duration = DURATION.matcher(text);
        if (!duration.matches()) {
            throw new TypeConversionException("'" + text + "' is not a duration; write it like 90s, 5m or 1h");
        }
        long amount = Long.parseLong(duration.group(1));
        return switch (duration.group(2)) {
            case "ms" -> Duration.ofMillis(amount);
            case "m" -> Duration.ofMinutes(amount);
            case "h" -> Duration.ofHours(amount);
            default -> Duration.ofSeconds(amount);
        };
    }

    /** An age by this machine's clock. A date well in the future gives a negative one, so that a wrong clock shows. */
    public static String since(Instant time) {
        Duration age = Duration.between(time, Instant.now());
        return age.plus(SKEW_MAX).isNegative() ? "-" + format(age.negated()) : format(age);
    }

    /** In the largest unit that there are at least two of. */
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
