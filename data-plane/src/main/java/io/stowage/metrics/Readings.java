package io.stowage.metrics;

import java.util.ArrayList;
import java.util.List;

/** The metrics of one moment. A loop only copies numbers here; another thread formats them. */
public final class Readings {
    record Value(Metric metric, double value, List<String> labels) {}

    record Traffic(Metric.Io level, IoMeter meter, List<String> labels) {}

    final List<Value> values = new ArrayList<>();
    final List<Traffic> traffic = new ArrayList<>();

    public void add(Metric metric, double value, String... labels) {
        values.add(new Value(metric, value, List.of(labels)));
    }

    public void add(Metric metric, boolean value, String... labels) {
        add(metric, value ? 1 : 0, labels);
    }

    public void addAll(Readings other) {
        values.addAll(other.values);
        traffic.addAll(other.traffic);
    }

    public void add(Metric.Io level, IoMeter meter, String... labels) {
        traffic.add(new Traffic(level, meter.copy(), List.of(labels)));
    }
}
