package io.stowage.admin.diagnostics;

import java.util.HashMap;
import java.util.Map;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The series of one agent's volumes and pools. Its label values are names of resources, so they need no unescaping. */
final class Scrape {
    private static final Pattern SAMPLE =
            Pattern.compile("(stowage_(volume|pool)_\\w+)\\{(.*)} (\\d+(?:\\.\\d+)?(?:E-?\\d+)?)");
    private static final Pattern LABEL = Pattern.compile("(\\w+)=\"([^\"\\p{Cntrl}]*)\"");
    private static final Pattern BOUND = Pattern.compile("\\d+(?:\\.\\d+)?(?:E-?\\d+)?");

    private record Series(String name, String subject, String op) {}

    final long nanos;
    final SortedSet<String> volumes = new TreeSet<>();
    final SortedSet<String> pools = new TreeSet<>();
    /** By upper bound; what is not a bucket has one value, at infinity. */
    private final Map<Series, SortedMap<Double, Double>> values = new HashMap<>();

    Scrape(String text, long nanos) {
        this.nanos = nanos;
        text.lines().map(SAMPLE::matcher).filter(Matcher::matches).forEach(this::add);
    }

    private void add(Matcher sample) {
        Map<String, String> labels = new HashMap<>();
        LABEL.matcher(sample.group(3)).results().forEach(label -> labels.put(label.group(1), label.group(2)));
        String subject = labels.getOrDefault(sample.group(2), "");
        (sample.group(2).equals("volume") ? volumes : pools).add(subject);
        String bound = labels.getOrDefault("le", "");
        values.computeIfAbsent(
                        new Series(sample.group(1), subject, labels.getOrDefault("op", "")), _ -> new TreeMap<>())
                .put(
                        BOUND.matcher(bound).matches() ? Double.parseDouble(bound) : Double.POSITIVE_INFINITY,
                        Double.parseDouble(sample.group(4)));
    }

    boolean has(String name, String subject) {
        return !buckets(name, subject, "").isEmpty();
    }

    /** Zero for a series that is not there. */
    double value(String name, String subject, String op) {
        return buckets(name, subject, op).getOrDefault(Double.POSITIVE_INFINITY, 0.0);
    }

    SortedMap<Double, Double> buckets(String name, String subject, String op) {
        return values.getOrDefault(new Series(name, subject, op), new TreeMap<>());
    }
}
