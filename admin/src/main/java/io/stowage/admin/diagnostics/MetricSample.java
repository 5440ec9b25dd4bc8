package io.stowage.admin.diagnostics;

import java.nio.CharBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;

/**
 * One line of a page in Prometheus's text format, which is all that agents since 0.1.0 have in common. Prometheus's
 * Java client writes the format but cannot read it, so this is the project's one parser for it.
 */
public record MetricSample(String name, Map<String, String> labels, double value) {
    /** Skips comments, and any line that is malformed. */
    public static List<MetricSample> parseAll(String page) {
        return page.lines()
                .filter(line -> !line.isBlank() && !line.startsWith("#"))
                .flatMap(line -> parse(line).stream())
                .toList();
    }

    /** Empty if the sample has no such label. */
    public String label(String key) {
        return labels.getOrDefault(key, "");
    }

    /** A value or a bucket's bound, in which the format spells infinity {@code Inf}. */
    static OptionalDouble parseNumber(String text) {
        try {
            return OptionalDouble.of(Double.parseDouble(text.endsWith("Inf") ? text + "inity" : text));
        } catch (NumberFormatException _) {
            return OptionalDouble.empty();
        }
    }

    /** Reads {@code name{key="value",...} number}. The labels are optional, and a timestamp at the end is ignored. */
    private static Optional<MetricSample> parse(String line) {
        CharBuffer rest = CharBuffer.wrap(line);
        String name = readUntil(rest, "{ ");
        Map<String, String> labels = new HashMap<>();
        if (skip(rest, '{')) {
            while (!skip(rest, '}')) {
                String key = readUntil(rest, "=");
                if (!skip(rest, '=') || !skip(rest, '"')) {
                    return Optional.empty();
                }
                labels.put(key, readLabelValue(rest));
                skip(rest, ',');
            }
        }
        OptionalDouble value = skip(rest, ' ') ? parseNumber(readUntil(rest, " ")) : OptionalDouble.empty();
        return value.isPresent()
                ? Optional.of(new MetricSample(name, Map.copyOf(labels), value.getAsDouble()))
                : Optional.empty();
    }

    /** Reads up to and including the closing quote, and undoes the escapes. */
    private static String readLabelValue(CharBuffer rest) {
        StringBuilder value = new StringBuilder();
        while (rest.hasRemaining() && !skip(rest, '"')) {
            char next = rest.get();
            if (next == '\\' && rest.hasRemaining()) {
                next = skip(rest, 'n') ? '\n' : rest.get();
            }
            value.append(next);
        }
        return value.toString();
    }

    private static String readUntil(CharBuffer rest, String stops) {
        StringBuilder text = new StringBuilder();
        while (rest.hasRemaining() && stops.indexOf(rest.charAt(0)) < 0) {
            text.append(rest.get());
        }
        return text.toString();
    }

    /** Consumes the next character if it is the expected one. */
    private static boolean skip(CharBuffer rest, char expected) {
        boolean found = rest.hasRemaining() && rest.charAt(0) == expected;
        if (found) {
            rest.get();
        }
        return found;
    }
}
