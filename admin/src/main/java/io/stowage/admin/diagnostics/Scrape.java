package io.stowage.admin.diagnostics;

import io.stowage.metrics.Metric;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;

/** One agent's metrics of volumes and pools at one moment, indexed by the volume or pool that each is about. */
final class Scrape {
    /** The subject is the name of a volume or a pool. */
    private record Series(String name, String subject, String op) {}

    private final long takenAtNanos;
    private final SortedSet<String> volumes = new TreeSet<>();
    private final SortedSet<String> pools = new TreeSet<>();
    private final Map<Series, Double> values = new HashMap<>();
    private final Map<Series, SortedMap<Double, Double>> buckets = new HashMap<>();

    Scrape(String page, long takenAtNanos) {
        this.takenAtNanos = takenAtNanos;
        for (MetricSample sample : MetricSample.parseAll(page)) {
            if (sample.name().startsWith("stowage_volume_")) {
                add(sample, sample.label("volume"), volumes);
            } else if (sample.name().startsWith("stowage_pool_")) {
                add(sample, sample.label("pool"), pools);
            }
        }
    }

    private void add(MetricSample sample, String subject, Set<String> subjects) {
        // The subject is printed, so a control character in it could drive the user's terminal.
        if (subject.chars().anyMatch(Character::isISOControl)
                || !Double.isFinite(sample.value())
                || sample.value() < 0) {
            return;
        }
        subjects.add(subject);
        Series series = new Series(sample.name(), subject, sample.label("op"));
        if (sample.label("le").isEmpty()) {
            values.put(series, sample.value());
        } else {
            MetricSample.parseNumber(sample.label("le"))
                    .ifPresent(bound -> buckets.computeIfAbsent(series, _ -> new TreeMap<>())
                            .put(bound, sample.value()));
        }
    }

    long takenAtNanos() {
        return takenAtNanos;
    }

    List<String> volumes() {
        return List.copyOf(volumes);
    }

    List<String> pools() {
        return List.copyOf(pools);
    }

    boolean has(Metric gauge, String subject) {
        return values.containsKey(new Series(gauge.exposedName(), subject, ""));
    }

    /** Zero if the agent does not report it. */
    double gauge(Metric gauge, String subject) {
        return value(gauge.exposedName(), subject, "");
    }

    /** Zero if the agent does not report it. */
    double value(String name, String subject, String op) {
        return values.getOrDefault(new Series(name, subject, op), 0.0);
    }

    /** A histogram's cumulative counts, by upper bound. */
    SortedMap<Double, Double> buckets(String name, String subject, String op) {
        return buckets.getOrDefault(new Series(name, subject, op), new TreeMap<>());
    }
}
