package io.stowage.e2e.memory;

import static io.stowage.e2e.memory.Loads.NODE;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.stowage.cli.local.LocalCluster;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Tags;
import io.stowage.e2e.fixture.TestCluster;
import io.stowage.e2e.fixture.Wait;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** 64 volumes of three replicas on one node write at depth 128, while a replica's node is frozen and thawed. */
@Tag(Tags.BENCHMARK)
@Tag(Tags.LIBISCSI)
class BusyNodeBenchmark {
    private static final String FROZEN = "node-3";
    private static final int VOLUMES = 64;
    private static final Duration PHASE = Duration.ofSeconds(10);
    /** Linux's time-out for a command. */
    private static final int STALL_SECONDS_MAX = 30;

    @TempDir
    Path dir;

    private final Map<String, Long> peaks = new HashMap<>();

    @Test
    void survivesWithinTheChartsLimits() throws IOException, InterruptedException {
        long containerBytes = ChartLimits.read().containerBytes();
        try (TestCluster cluster = TestCluster.up(dir.resolve("cluster"), 3, "1536Mi");
                LocalCluster local = cluster.open()) {
            List<String> volumes = Loads.attach(local, "busy", VOLUMES, BlockVolumeSpec.of(16 << 20, 3));
            for (String requestSize : List.of("4k", "256k", "1m")) {
                run(cluster, local, volumes, requestSize);
                volumes.forEach(volume -> cluster.awaitPhase(volume, "Healthy"));
            }

            for (String node : local.nodes()) {
                long residentBytes = peakResidentBytes(cluster.pid(node));
                System.out.printf(
                        "%s at its peaks: %d MiB resident, %d MiB of heap, %d MiB direct, %d MiB of the budget%n",
                        node,
                        residentBytes >> 20,
                        peaks.get(node + "agent_heap_bytes") >> 20,
                        peaks.get(node + "agent_direct_bytes") >> 20,
                        peaks.get(node + "agent_budget_used_bytes") >> 20);
                assertThat(residentBytes).isLessThan(containerBytes);
            }
            assertThat(cluster.log(NODE).lines())
                    .as("drops of a replica that was only busy")
                    .noneMatch(line -> line.contains("did not answer") && !line.contains(FROZEN));
        }
    }

    private void run(TestCluster cluster, LocalCluster local, List<String> volumes, String requestSize)
            throws InterruptedException {
        Scrape idle = Scrape.of(local, NODE);
        try (Loads loads = Loads.start(local, volumes, requestSize)) {
            Scrape before = Wait.until(
                    "every volume to write",
                    () -> Scrape.of(local, NODE),
                    now -> volumes.stream().allMatch(volume -> now.writtenBytes(volume) > idle.writtenBytes(volume)));
            long startNanos = System.nanoTime();
            watchMemory(local, local.nodes());
            cluster.signal(FROZEN, "STOP");
            try {
                watchMemory(local, List.of(NODE, "node-2"));
            } finally {
                cluster.signal(FROZEN, "CONT");
            }
            watchMemory(local, local.nodes());
            Scrape after = Scrape.of(local, NODE);
            double seconds = (System.nanoTime() - startNanos) / 1e9;

            List<JsonNode> reports = loads.finish();
            LongSummaryStatistics written = volumes.stream()
                    .mapToLong(volume -> after.writtenBytes(volume) - before.writtenBytes(volume))
                    .summaryStatistics();
            double stallSeconds = reports.stream()
                    .mapToDouble(report -> report.get("longest_stall_s").asDouble())
                    .max()
                    .orElseThrow();
            System.out.printf(
                    "%s writes: %.0f MB/s in all; the slowest volume got %.0f%% of the mean; the longest pause was %.1f s%n",
                    requestSize,
                    written.getSum() / seconds / 1e6,
                    100 * written.getMin() / written.getAverage(),
                    stallSeconds);
            assertThat(reports).allMatch(report -> report.get("reconnects").asInt() == 0);
            assertThat((double) written.getMin()).isGreaterThan(written.getAverage() / 4);
            assertThat(stallSeconds).isLessThan(STALL_SECONDS_MAX);
        }
    }

    private void watchMemory(LocalCluster local, List<String> nodes) throws InterruptedException {
        for (long end = System.nanoTime() + PHASE.toNanos(); System.nanoTime() - end < 0; Thread.sleep(500)) {
            for (String node : nodes) {
                Scrape metrics = Scrape.of(local, node);
                for (String name : List.of("agent_heap_bytes", "agent_direct_bytes", "agent_budget_used_bytes")) {
                    peaks.merge(node + name, metrics.sum(name), Math::max);
                }
            }
        }
    }

    private static long peakResidentBytes(long pid) {
        return Pattern.compile("VmHWM:\\s+(\\d+)")
                .matcher(Exec.read(Path.of("/proc/" + pid + "/status")))
                .results()
                .mapToLong(match -> Long.parseLong(match.group(1)) << 10)
                .sum();
    }
}
