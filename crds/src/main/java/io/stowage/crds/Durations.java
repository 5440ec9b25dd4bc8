package io.stowage.crds;

import java.time.Duration;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Lengths of time in a spec: a whole number with {@code s}, {@code m}, {@code h} or {@code d}, or {@code never}. */
public final class Durations {
    static final String PATTERN = "^([1-9][0-9]{0,5}[smhd]|never)$";

    /** Also weeks, and several units, as in Go's {@code 720h0m0s}. */
    static final String COMPOUND = "(0{1,6}[smhdw]){0,3}[1-9][0-9]{0,5}[smhdw]([0-9]{1,6}[smhdw]){0,3}";

    static final String COMPOUND_PATTERN = "^(" + COMPOUND + "|never)$";

    private static final Pattern PART = Pattern.compile("([0-9]+)([smhdw])");
    private static final Pattern DURATION = Pattern.compile(PATTERN);
    private static final Pattern COUNT_AND_UNIT = Pattern.compile("([0-9]{1,6})(ms|s|m|h|d|w|)");

    private Durations() {}

    /** Accepts empty text, which stands for the default. */
    public static void check(String field, String text) {
        if (!text.isEmpty() && !DURATION.matcher(text).matches()) {
            throw new IllegalArgumentException(
                    field + " must be a time such as 90s, 10m, 12h or 7d, or never, not '" + text + "'");
        }
    }

    /** Empty for {@code never}. */
    public static Optional<Duration> parse(String text, Duration ifUnset) {
        check("a duration", text);
        if (text.isEmpty()) {
            return Optional.of(ifUnset);
        }
        return text.equals("never") ? Optional.empty() : tryParse(text);
    }

    /**
     * The one parser, for specs and for the command's options. It takes more than {@link #check} lets into a spec:
     * zero, {@code ms}, and a bare number of seconds. The result is empty for anything else, {@code never} included.
     */
    public static Optional<Duration> tryParse(String text) {
        Matcher parts = COUNT_AND_UNIT.matcher(text);
        if (!parts.matches()) {
            return Optional.empty();
        }
        long count = Long.parseLong(parts.group(1));
        return Optional.of(
                switch (parts.group(2)) {
                    case "ms" -> Duration.ofMillis(count);
                    case "m" -> Duration.ofMinutes(count);
                    case "h" -> Duration.ofHours(count);
                    case "d" -> Duration.ofDays(count);
                    case "w" -> Duration.ofDays(7 * count);
                    default -> Duration.ofSeconds(count);
                });
    }

    /** The text must match {@link #COMPOUND_PATTERN}. Empty for {@code never}. */
    static Optional<Duration> parseCompound(String text) {
        return PART.matcher(text)
                .results()
                .flatMap(part -> tryParse(part.group()).stream())
                .reduce(Duration::plus);
    }
}
