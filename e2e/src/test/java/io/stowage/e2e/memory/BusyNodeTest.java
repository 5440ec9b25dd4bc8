package io.stowage.e2e.memory;

import static io.stowage.e2e.memory.Loads.NODE;
import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.cli.local.LocalCluster;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Lunload;
import io.stowage.e2e.fixture.Tags;
import io.stowage.e2e.fixture.TestCluster;
import io.stowage.e2e.fixture.Wait;
import io.stowage.memory.AgentMemory;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** An agent with the chart's memory, and more load than that could hold. */
@Tag(Tags.LIBISCSI)
class BusyNodeTest {
    @TempDir
    static Path dir;

    private static TestCluster cluster;
    private static LocalCluster local;

    @BeforeAll
    static void up() {
        cluster = TestCluster.up(dir.resolve("cluster"), 2, "320Mi");
        local = cluster.open();
    }

    @AfterAll
    static void down() {
        try (var _ = cluster;
                var _ = local) {
            // Either may be null after a failed start.
        }
    }

    @Test
    void aLocalAgentHasTheChartsLimitsAndTheBudgetThatFollowsFromThem() throws IOException {
        ChartLimits chart = ChartLimits.read();
        String[] command =
                Exec.read(Path.of("/proc/" + cluster.pid(NODE) + "/cmdline")).split("\0", -1);

        assertThat(command)
                .filteredOn(word -> word.matches("-Xm[sx].*|-XX:MaxDirectMemorySize=.*"))
                .containsExactlyElementsOf(chart.javaOptions());
        AgentMemory inAPod = AgentMemory.within(chart.directBytes(), chart.heapBytes(), chart.containerBytes());
        Scrape metrics = Scrape.of(local, NODE);
        inAPod.forEach((use, budget) ->
                assertThat(metrics.sum("agent_budget_limit_bytes", use)).isEqualTo(budget.limitBytes()));
        assertThat(metrics.sum("agent_budget_limit_bytes")).isEqualTo(AgentMemory.DEFAULT_BYTES);
        // The budget is rounded down to whole pages.
        assertThat(inAPod.cacheBytes() - metrics.sum("agent_cache_limit_bytes")).matches(gap -> gap >= 0 && gap < 4096);
    }

    @Test
    void manyFullQueuesOnlySlowTheNodeDown() {
        List<String> volumes = Loads.attach(local, "busy", 24, BlockVolumeSpec.of(8 << 20, 2));
        String checked = Loads.attach(local, "checked", 1, BlockVolumeSpec.of(32 << 20, 2))
                .getFirst();
        Lunload lunload = new Lunload(dir.resolve("ledger"), "32m");

        try (Loads loads = Loads.start(local, volumes, "256k")) {
            Wait.until("commands to wait", () -> Scrape.of(local, NODE).sum("agent_budget_waiting") > 24 * 100);
            try (Lunload.Load load = lunload.verify(Loads.url(local, checked), "--depth", 128)) {
                Wait.until(
                        "every volume to get beyond its first share",
                        () -> Scrape.of(local, NODE),
                        metrics -> volumes.stream().allMatch(volume -> metrics.writtenBytes(volume) > 17 << 20));
                assertThat(load.finish().reconnects()).isZero();
            }
            assertThat(loads.finish())
                    .allMatch(report -> report.get("reconnects").asInt() == 0);
        }

        lunload.check(Loads.url(local, checked));
        for (String node : local.nodes()) {
            Wait.until(node + " to hold nothing", () -> Scrape.of(local, node).sum("agent_budget_used_bytes") == 0);
        }
    }
}
