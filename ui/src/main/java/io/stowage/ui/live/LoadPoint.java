package io.stowage.ui.live;

import io.stowage.admin.diagnostics.ClusterLoad;
import java.util.List;

/** The load during one interval. The time is in milliseconds since 1970, and latencies are means, in seconds. */
public record LoadPoint(
        long time,
        double readIops,
        double writeIops,
        double readBytes,
        double writeBytes,
        double readLatency,
        double writeLatency) {

    /** The sum of the rows, with each one's latency weighted by its requests. */
    static LoadPoint of(long time, List<ClusterLoad.Row> rows) {
        List<ClusterLoad.Rate> reads = rows.stream().map(ClusterLoad.Row::read).toList();
        List<ClusterLoad.Rate> writes =
                rows.stream().map(ClusterLoad.Row::write).toList();
        return new LoadPoint(
                time, iops(reads), iops(writes), bytes(reads), bytes(writes), latency(reads), latency(writes));
    }

    private static double iops(List<ClusterLoad.Rate> rates) {
        return rates.stream().mapToDouble(ClusterLoad.Rate::iops).sum();
    }

    private static double bytes(List<ClusterLoad.Rate> rates) {
        return rates.stream().mapToDouble(ClusterLoad.Rate::bytesPerSecond).sum();
    }

    private static double latency(List<ClusterLoad.Rate> rates) {
        double iops = iops(rates);
        return iops == 0
                ? 0
                : rates.stream()
                                .mapToDouble(rate -> rate.iops() * rate.meanSeconds())
                                .sum()
                        / iops;
    }
}
