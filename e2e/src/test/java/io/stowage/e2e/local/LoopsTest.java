package io.stowage.e2e.local;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.cli.local.LocalCluster;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Lunload;
import io.stowage.e2e.fixture.MetricsPage;
import io.stowage.e2e.fixture.Repo;
import io.stowage.e2e.fixture.Tags;
import io.stowage.e2e.fixture.TestCluster;
import io.stowage.e2e.memory.Scrape;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Agents with several data loops, under libiscsi's checked load. */
@Tag(Tags.LIBISCSI)
class LoopsTest {
    private static final int VOLUMES = 4;

    @TempDir
    static Path dir;

    private static TestCluster cluster;

    @BeforeAll
    static void up() {
        cluster = TestCluster.upWith(
                Repo.launcher(),
                dir.resolve("cluster"),
                2,
                "512Mi",
                up -> up.args("--tls", "--loops=3", "--polling=always"));
    }

    @AfterAll
    static void destroy() {
        cluster.close();
    }

    @Test
    void loopsStartAsVolumesComeAndServeThemThroughAKillAndAChangeOfTheirNumber() throws IOException {
        assertThat(dataLoopsOf("node-1")).containsExactly("data-loop-0");
        List<String> urls = new ArrayList<>();
        List<Lunload> ledgers = new ArrayList<>();
        List<Lunload.Load> loads = new ArrayList<>();
        try {
            for (int i = 0; i < VOLUMES; i++) {
                cluster.create("v" + i, "16Mi", 2);
                urls.add(cluster.attach("v" + i, "node-1"));
                ledgers.add(new Lunload(dir.resolve("ledger-" + i), "16m"));
                loads.add(ledgers.get(i).verify(urls.get(i), "--rate", 1500));
            }
            assertThat(dataLoopsOf("node-1")).containsExactly("data-loop-0", "data-loop-1", "data-loop-2");
            assertThat(dataLoopsOf("node-2"))
                    .as("for the connections from those")
                    .hasSizeGreaterThan(1);
            assertThat(Exec.of("iscsi-ls", "iscsi://127.0.0.1:" + cluster.iscsiPort(1))
                            .ok()
                            .lines())
                    .hasSize(VOLUMES);
            MetricsPage metrics = metricsOf("node-1");
            for (int loop = 0; loop < 3; loop++) {
                String label = "loop=\"" + loop + "\"";
                assertThat(metrics.sum("stowage_agent_loop_busy_seconds_total", label))
                        .isPositive();
                assertThat(metrics.sum("stowage_agent_loop_polling_seconds_total", label))
                        .isPositive();
            }

            cluster.kill("node-1");
            cluster.start("node-1");
            loads.forEach(Lunload.Load::awaitWrites);

            cluster.stowage("local", "up", "--loops=1", "--polling=never", "--timeout=4m")
                    .ok();
            loads.forEach(Lunload.Load::awaitWrites);
            assertThat(dataLoopsOf("node-1")).containsExactly("data-loop-0");
            assertThat(metricsOf("node-1").sum("stowage_agent_loop_polling_seconds_total"))
                    .isZero();
            loads.forEach(Lunload.Load::finish);
        } finally {
            loads.forEach(Lunload.Load::close);
        }
        for (int i = 0; i < VOLUMES; i++) {
            assertThat(ledgers.get(i).check(urls.get(i)).reads()).isPositive();
            cluster.awaitPhase("v" + i, "Healthy");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "--loops=0, neither auto nor a number from 1 to 32",
        "--loops=33, neither auto nor a number from 1 to 32",
        "--loops=two, neither auto nor a number from 1 to 32",
        "--polling=sometimes, sometimes"
    })
    void aBadSettingIsNamedAndStopsNothing(String option, String message) {
        long pid = cluster.pid("node-1");

        assertThat(cluster.call("local", "up", option).err()).contains(option.split("=", -1)[0], message);
        assertThat(cluster.pid("node-1")).isEqualTo(pid);
        assertThat(ProcessHandle.of(pid)).isPresent();
    }

    private static List<String> dataLoopsOf(String node) {
        return Exec.of("ps", "-L", "-o", "comm=", "-p", cluster.pid(node))
                .ok()
                .lines()
                .filter(name -> name.startsWith("data-loop"))
                .distinct()
                .sorted()
                .toList();
    }

    private static MetricsPage metricsOf(String node) {
        try (LocalCluster local = cluster.open()) {
            return Scrape.of(local, node).page();
        }
    }
}
