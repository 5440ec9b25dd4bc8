package io.stowage.admin.diagnostics;

import io.stowage.metrics.Metric;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** What volumes and pools did between two scrapes of the agents, busiest first. */
public record ClusterLoad(List<Row> volumes, List<Row> pools, Map<String, String> unreachable) {
    private static final double PERCENTILE = 0.99;
    private static final Comparator<Row> BUSIEST_FIRST = Comparator.comparingDouble(
                    (Row row) -> -(row.read().iops() + row.write().iops()))
            .thenComparing(Row::name);

    /**
     * {@code p99Seconds} is the upper bound of the histogram bucket that holds the percentile, or the highest finite
     * bound.
     */
    public record Rate(double iops, double bytesPerSecond, double meanSeconds, double p99Seconds) {}

    public record Row(String name, String node, Rate read, Rate write, String note) {}

    public static ClusterLoad between(List<AgentPages.Answer> before, List<AgentPages.Answer> after) {
        Map<String, AgentPages.Answer> earlier = before.stream()
                .filter(answer -> answer.problem().isEmpty())
                .collect(Collectors.toMap(AgentPages.Answer::node, answer -> answer, (first, _) -> first));
        ClusterLoad load = new ClusterLoad(new ArrayList<>(), new ArrayList<>(), new TreeMap<>());
        for (AgentPages.Answer answer : after) {
            AgentPages.Answer first = earlier.get(answer.node());
            if (!answer.problem().isEmpty()) {
                load.unreachable.put(answer.node(), answer.problem());
            } else if (first == null) {
                load.unreachable.put(answer.node(), "it has only just answered");
            } else {
                load.add(
                        answer.node(),
                        new Scrape(first.body(), first.nanos()),
                        new Scrape(answer.body(), answer.nanos()));
            }
        }
        load.volumes.sort(BUSIEST_FIRST);
        load.pools.sort(BUSIEST_FIRST);
        return load;
    }

    private void add(String node, Scrape before, Scrape after) {
        for (String volume : after.volumes()) {
            Interval interval = new Interval(before, after, Metric.Io.VOLUME, volume);
            volumes.add(new Row(volume, node, interval.rate("read"), interval.rate("write"), activity(after, volume)));
        }
        for (String pool : after.pools()) {
            Interval interval = new Interval(before, after, Metric.Io.POOL, pool);
            double used = after.gauge(Metric.POOL_USED_BYTES, pool)
                    / Math.max(1, after.gauge(Metric.POOL_CAPACITY_BYTES, pool));
            pools.add(new Row(pool, node, interval.rate("read"), interval.rate("write"), percent(used) + " used"));
        }
    }

    private static String activity(Scrape scrape, String volume) {
        List<String> notes = new ArrayList<>();
        if (scrape.gauge(Metric.VOLUME_FAILED, volume) > 0) {
            notes.add("failed");
        }
        if (scrape.gauge(Metric.VOLUME_PAUSED, volume) > 0) {
            notes.add("paused");
        }
        if (scrape.has(Metric.VOLUME_REBUILD_PROGRESS_RATIO, volume)) {
            notes.add("rebuild " + percent(scrape.gauge(Metric.VOLUME_REBUILD_PROGRESS_RATIO, volume)));
        }
        if (scrape.has(Metric.VOLUME_SCRUB_PROGRESS_RATIO, volume)) {
            notes.add("scrub " + percent(scrape.gauge(Metric.VOLUME_SCRUB_PROGRESS_RATIO, volume)));
        }
        return String.join(", ", notes);
    }

    private static String percent(double ratio) {
        return (int) (100 * ratio) + "%";
    }

    private record Interval(Scrape before, Scrape after, Metric.Io level, String subject) {
        Rate rate(String op) {
            String count = level.secondsName() + "_count";
            // A restart or a new attachment starts the counters again.
            Scrape base =
                    after.value(count, subject, op) < before.value(count, subject, op) ? new Scrape("", 0) : before;
            double requests = growth(base, count, op);
            if (requests == 0) {
                return new Rate(0, 0, 0, 0);
            }
            double seconds = (after.takenAtNanos() - before.takenAtNanos()) / 1e9;
            return new Rate(
                    requests / seconds,
                    growth(base, level.bytesName(), op) / seconds,
                    growth(base, level.secondsName() + "_sum", op) / requests,
                    percentile(base, op, requests));
        }

        private double growth(Scrape base, String name, String op) {
            return Math.max(0, after.value(name, subject, op) - base.value(name, subject, op));
        }

        private double percentile(Scrape base, String op, double requests) {
            String name = level.secondsName() + "_bucket";
            SortedMap<Double, Double> earlier = base.buckets(name, subject, op);
            double bound = 0;
            for (var bucket : after.buckets(name, subject, op)
                    .headMap(Double.POSITIVE_INFINITY)
                    .entrySet()) {
                bound = bucket.getKey();
                if (bucket.getValue() - earlier.getOrDefault(bound, 0.0) >= PERCENTILE * requests) {
                    break;
                }
            }
            return bound;
        }
    }
}
