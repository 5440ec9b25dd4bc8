package io.stowage.ui.live;

import io.stowage.admin.Cluster;
import io.stowage.admin.ErrorKind;
import io.stowage.admin.UserError;
import io.stowage.admin.diagnostics.AgentPages;
import io.stowage.admin.diagnostics.ClusterLoad;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The load of the last five minutes, as {@code stowage top} measures it. It is sampled while a page asks. Thread-safe. */
public final class LoadHistory {
    private static final Duration LOCAL_INTERVAL = Duration.ofMillis(1500);

    /** Longer, since each sample is a request through the API server to every agent. */
    private static final Duration KUBERNETES_INTERVAL = Duration.ofSeconds(5);

    private static final Duration KEPT = Duration.ofMinutes(5);

    /** A rate over a longer time would hide that nobody was looking. */
    private static final Duration SPAN_MAX = Duration.ofSeconds(30);

    /** Of each sample, only the busiest volumes are kept. The others count in the total, and look idle. */
    private static final int VOLUMES_MAX = 1000;

    private static final int BUSIEST_SHOWN = 5;
    private static final int SILENT_NODES_SHOWN = 3;

    /**
     * The history of the cluster, of a volume or of a pool.
     *
     * @param points oldest first
     * @param busiest the volumes with the most requests, for the whole cluster only
     * @param activity such as {@code scrub 40%}, for a volume only
     * @param gaps why figures are missing
     */
    public record Series(List<LoadPoint> points, List<BusyVolume> busiest, String activity, List<String> gaps) {}

    /** The claim is empty if it has none. */
    public record BusyVolume(String name, String claim) {}

    private record Sample(LoadPoint total, Map<String, LoadPoint> volumes, Map<String, LoadPoint> pools) {}

    private record Samples(List<Sample> all, ClusterLoad newest) {}

    private static final Samples NONE = new Samples(List.of(), new ClusterLoad(List.of(), List.of(), Map.of()));

    private final Supplier<Cluster> source;
    private final Refreshed<Samples> samples;

    // Only the reading that runs touches these.
    private final Deque<Sample> kept = new ArrayDeque<>();
    private List<AgentPages.Answer> lastAnswers = List.of();
    private long lastMillis;

    public LoadHistory(Supplier<Cluster> source, boolean local) {
        this.source = source;
        samples = new Refreshed<>(local ? LOCAL_INTERVAL : KUBERNETES_INTERVAL, SPAN_MAX, this::sample);
    }

    /** Takes a sample if one is due, so that the history also grows while no chart is shown. */
    public void keepSampling() {
        samples.startIfOld();
    }

    public Series ofCluster(Picture picture) {
        return series(
                Sample::total,
                load -> load.volumes().stream()
                        .filter(LoadHistory::isBusy)
                        .limit(BUSIEST_SHOWN)
                        .map(row -> new BusyVolume(row.name(), picture.claimOf(row.name())))
                        .toList(),
                _ -> "");
    }

    public Series ofVolume(String name) {
        return series(
                sample -> orIdle(sample, sample.volumes().get(name)),
                _ -> List.of(),
                load -> load.volumes().stream()
                        .filter(row -> row.name().equals(name))
                        .map(ClusterLoad.Row::note)
                        .findFirst()
                        .orElse(""));
    }

    public Series ofPool(String name) {
        return series(sample -> orIdle(sample, sample.pools().get(name)), _ -> List.of(), _ -> "");
    }

    private Series series(
            Function<Sample, LoadPoint> point,
            Function<ClusterLoad, List<BusyVolume>> busiest,
            Function<ClusterLoad, String> activity) {
        Refreshed.Reading<Samples> reading = samples.get();
        Samples now = reading.value().orElse(NONE);
        return new Series(
                now.all().stream().map(point).toList(),
                busiest.apply(now.newest()),
                activity.apply(now.newest()),
                reading.failure().isEmpty() ? gapsIn(now.newest()) : List.of("No figures: " + reading.failure()));
    }

    private static List<String> gapsIn(ClusterLoad load) {
        List<String> gaps = new ArrayList<>();
        load.unreachable().entrySet().stream()
                .limit(SILENT_NODES_SHOWN)
                .forEach(node -> gaps.add("No figures from " + node.getKey() + ": " + node.getValue()));
        if (load.unreachable().size() > gaps.size()) {
            gaps.add("No figures from " + (load.unreachable().size() - gaps.size()) + " more nodes");
        }
        return gaps;
    }

    private Samples sample() {
        List<AgentPages.Answer> before = lastAnswers;
        long beforeMillis = lastMillis;
        lastAnswers = AgentPages.ask(source.get(), "/metrics");
        long now = System.currentTimeMillis();
        lastMillis = now;
        if (lastAnswers.isEmpty()) {
            throw new UserError(ErrorKind.UNAVAILABLE, "no agent answers; run 'stowage doctor'");
        }
        kept.removeIf(sample ->
                sample.total().time() < now - KEPT.toMillis() || sample.total().time() >= now);
        if (now - beforeMillis > SPAN_MAX.toMillis()) {
            return new Samples(List.copyOf(kept), NONE.newest());
        }
        ClusterLoad load = ClusterLoad.between(before, lastAnswers);
        if (load.unreachable().size() < lastAnswers.size()) {
            kept.add(new Sample(
                    LoadPoint.of(now, load.volumes()), byName(now, load.volumes()), byName(now, load.pools())));
        }
        return new Samples(List.copyOf(kept), load);
    }

    private static Map<String, LoadPoint> byName(long time, List<ClusterLoad.Row> busiestFirst) {
        return busiestFirst.stream()
                .filter(LoadHistory::isBusy)
                .limit(VOLUMES_MAX)
                .collect(Collectors.groupingBy(
                        ClusterLoad.Row::name,
                        Collectors.collectingAndThen(Collectors.toList(), rows -> LoadPoint.of(time, rows))));
    }

    private static boolean isBusy(ClusterLoad.Row row) {
        return row.read().iops() + row.write().iops() > 0;
    }

    private static LoadPoint orIdle(Sample sample, @Nullable LoadPoint point) {
        return point == null ? LoadPoint.of(sample.total().time(), List.of()) : point;
    }
}
