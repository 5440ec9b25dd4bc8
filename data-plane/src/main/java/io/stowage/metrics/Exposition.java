package io.stowage.metrics;

import io.prometheus.metrics.config.EscapingScheme;
import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.prometheus.metrics.model.snapshots.ClassicHistogramBuckets;
import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.CounterSnapshot.CounterDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot.GaugeDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot.HistogramDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Readings in Prometheus's text format. Every series gets the label {@code node}. */
public final class Exposition {
    public static final String CONTENT_TYPE = PrometheusTextFormatWriter.CONTENT_TYPE;
    private static final String COUNTER_SUFFIX = "_total";

    private final String node;
    private final Readings readings;

    public Exposition(String node, Readings readings) {
        this.node = node;
        this.readings = readings;
    }

    public void writeTo(OutputStream out) throws IOException {
        List<MetricSnapshot> families = new ArrayList<>();
        for (Metric metric : Metric.values()) {
            families.add(family(metric));
        }
        for (Metric.Io level : Metric.Io.values()) {
            families.addAll(families(level));
        }
        PrometheusTextFormatWriter.create()
                .write(out, new MetricSnapshots(families), EscapingScheme.UNDERSCORE_ESCAPING);
    }

    /**
     * Two volumes can share a name for a while, as after a recovery. Only the first is shown: series must be unique.
     */
    private MetricSnapshot family(Metric metric) {
        Set<List<String>> seen = new HashSet<>();
        List<Readings.Value> values = readings.values.stream()
                .filter(value -> value.metric() == metric && seen.add(value.labels()))
                .toList();
        if (metric.exposedName().endsWith(COUNTER_SUFFIX)) {
            CounterSnapshot.Builder counter = counter(metric.exposedName(), metric.help);
            values.forEach(value -> counter.dataPoint(count(value.value(), labels(metric.labels, value.labels()))));
            return counter.build();
        }
        GaugeSnapshot.Builder gauge =
                GaugeSnapshot.builder().name(metric.exposedName()).help(metric.help);
        values.forEach(value -> gauge.dataPoint(GaugeDataPointSnapshot.builder()
                .labels(labels(metric.labels, value.labels()))
                .value(value.value())
                .build()));
        return gauge.build();
    }

    /** A kind of request appears with its first one, so that idle volumes cost few series. */
    private List<MetricSnapshot> families(Metric.Io level) {
        HistogramSnapshot.Builder times =
                HistogramSnapshot.builder().name(level.secondsName()).help("Time from a request to its answer.");
        CounterSnapshot.Builder bytes = counter(level.bytesName(), "Bytes that answered requests covered.");
        double[] bounds = IoMeter.boundsSeconds();
        Set<List<String>> seen = new HashSet<>();
        for (Readings.Traffic traffic : readings.traffic) {
            if (traffic.level() != level || !seen.add(traffic.labels())) {
                continue;
            }
            for (IoMeter.Kind kind : IoMeter.Kind.values()) {
                long[] buckets = traffic.meter().buckets(kind);
                if (Arrays.stream(buckets).anyMatch(count -> count > 0)) {
                    Labels labels = labels(level.labels, traffic.labels()).add("op", kind.label);
                    times.dataPoint(HistogramDataPointSnapshot.builder()
                            .labels(labels)
                            .classicHistogramBuckets(ClassicHistogramBuckets.of(bounds, buckets))
                            .sum(traffic.meter().seconds(kind))
                            .build());
                    bytes.dataPoint(count((double) traffic.meter().bytes(kind), labels));
                }
            }
        }
        return List.of(times.build(), bytes.build());
    }

    /** The library adds the suffix itself. */
    private static CounterSnapshot.Builder counter(String name, String help) {
        return CounterSnapshot.builder()
                .name(name.substring(0, name.length() - COUNTER_SUFFIX.length()))
                .help(help);
    }

    private static CounterDataPointSnapshot count(double value, Labels labels) {
        return CounterDataPointSnapshot.builder().labels(labels).value(value).build();
    }

    private Labels labels(String[] names, List<String> values) {
        return Labels.of(List.of(names), values).add("node", node);
    }
}
