package io.stowage.e2e.monitoring;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.stowage.cli.local.LocalCluster;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Lunload;
import io.stowage.e2e.fixture.Tags;
import io.stowage.e2e.fixture.TestCluster;
import io.stowage.e2e.fixture.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a cluster with TLS and JSON logs shows of itself. The volume "data" is attached; "cold" never is. */
@Tag(Tags.LIBISCSI)
class MonitoringTest {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final int SIZE_BYTES = 32 << 20;
    private static final String DATA = "volume=\"data\"";
    private static final String WRITE = "op=\"write\"";

    @TempDir
    static Path dir;

    private static TestCluster cluster;
    private static LocalCluster local;
    private static Lunload lunload;
    private static String url;
    /** From before any restart, which would not pass the log format on. */
    private static String firstLog;

    @BeforeAll
    static void start() {
        cluster = TestCluster.up(
                dir.resolve("cluster"), 3, "256Mi", up -> up.args("--tls").env("STOWAGE_LOG_FORMAT", "json"));
        local = cluster.open();
        cluster.call("volume", "create", "data", "--size", SIZE_BYTES, "--replicas", 3)
                .ok();
        cluster.call("volume", "create", "cold", "--size", SIZE_BYTES, "--replicas", 3)
                .ok();
        url = cluster.call("volume", "attach", "data", "--node", "node-1").ok();
        lunload = new Lunload(dir.resolve("ledger"), "32m");
        lunload.fill(url);
        firstLog = cluster.log("node-1");
    }

    @AfterAll
    static void stop() {
        try (var _ = cluster;
                var _ = local) {
            cluster = null;
        }
    }

    @BeforeEach
    void heal() {
        cluster.startStopped();
        cluster.awaitPhase("data", "Healthy");
        cluster.awaitPhase("cold", "Healthy");
    }

    @Test
    void countersMatchWhatTheInitiatorDid() {
        List<Http> before = local.nodes().stream().map(MonitoringTest::metrics).toList();
        lunload.fill(url);
        lunload.check(url);
        List<Http> after = local.nodes().stream().map(MonitoringTest::metrics).toList();

        for (String op : List.of(WRITE, "op=\"read\"")) {
            assertThat(growth(before.getFirst(), after.getFirst(), "stowage_volume_io_bytes_total", DATA, op))
                    .isEqualTo(SIZE_BYTES);
        }
        double writes = growth(before.getFirst(), after.getFirst(), "stowage_volume_io_seconds_count", DATA, WRITE);
        assertThat(writes).isPositive();
        for (int node = 0; node < 3; node++) {
            Http first = before.get(node);
            Http last = after.get(node);
            assertThat(growth(first, last, "stowage_replica_io_seconds_count", DATA, WRITE))
                    .isEqualTo(writes);
            assertThat(growth(first, last, "stowage_pool_io_bytes_total", WRITE))
                    .isEqualTo(SIZE_BYTES);
            assertThat(last.sum("stowage_replica_allocated_bytes", DATA)).isEqualTo(SIZE_BYTES);
        }
        assertThat(after.getFirst().sum("stowage_volume_io_in_flight", DATA)).isZero();
    }

    @Test
    void agentsRestartedInTurnUnderLoadGiveNoError() {
        try (Lunload.Load load = lunload.verify(url, "--rate", 1000)) {
            for (String node : List.of("node-2", "node-1", "node-3")) {
                cluster.signal(node, "TERM");
                Wait.until(node + " to stop", () -> local.pid(node).isEmpty());
                try (Exec.Running start =
                        cluster.stowage("local", "start", node, "--timeout=4m").start()) {
                    Wait.until(node + " to be ready", () -> readiness(node), answer -> answer.status() == 200);
                    assertThat(local.store().volumes().list())
                            .allSatisfy(volume -> assertThat(volume.status().members())
                                    .filteredOn(member -> member.node().equals(node))
                                    .singleElement()
                                    .matches(member -> member.inSync(), "in sync once " + node + " is ready"));
                    start.await().ok();
                }
            }
            load.awaitWrites();
            assertThat(load.finish().reconnects()).isPositive();
        }
        lunload.check(url);
    }

    @Test
    void aStoppedNodeIsExplainedAndAnAgentSaysWhatItWaitsFor() {
        cluster.kill("node-3");
        Wait.until("the drop", () -> status("data").members().stream().anyMatch(member -> !member.inSync()));
        Wait.until("the pool to be offline", () -> status("cold").inSyncReplicas() == 2);

        assertThat(cluster.call("status").ok())
                .startsWith("warning: process/node-3: Stopped\n  Next: run 'stowage local start node-3'")
                .containsPattern("volume/data: Degraded: 2 of 3 .*\n  Next: run 'stowage local start node-3'");
        Exec.Result doctor = cluster.call("doctor");
        assertThat(doctor.refusal()).contains("checks failed");
        assertThat(doctor.out()).contains("FAIL agent on node-3", "Fix: run 'stowage local start node-3'");
        assertThat(readiness("node-1").status())
                .as("a fault elsewhere changes nothing")
                .isEqualTo(200);

        // Only the target on node-1 can rebuild the replica.
        cluster.signal("node-1", "STOP");
        try (Exec.Running start =
                cluster.stowage("local", "start", "node-3", "--timeout=4m").start()) {
            try {
                Http waiting = Wait.until(
                        "the reason",
                        () -> readiness("node-3"),
                        answer -> answer.body().contains("replica of data is out of sync"));
                assertThat(waiting.status()).isEqualTo(503);
                assertThat(Http.get(local.healthAddress("node-3"), "/livez").status())
                        .isEqualTo(200);
            } finally {
                cluster.signal("node-1", "CONT");
            }
            start.await().ok();
        }
        Wait.until("node-3 to be ready", () -> readiness("node-3").status() == 200);
        Wait.until(
                "a clean bill", () -> cluster.call("status").ok(), text -> text.startsWith("Nothing needs attention."));
        assertThat(cluster.call("doctor").ok()).containsPattern("node-3 .*certificate, gateway, ready, pool");
    }

    @Test
    void topShowsTheLoad() {
        try (Lunload.Load load = lunload.verify(url, "--rate", 1000)) {
            JsonNode top = Wait.until(
                    "load",
                    () -> cluster.call("top", "--interval=1s", "-o", "json").json(),
                    view -> view.at("/volumes/0/write/iops").asDouble() > 0);
            assertThat(top.at("/volumes/0/name").asText()).isEqualTo("data");
            assertThat(top.at("/volumes/0/write/p99Seconds").asDouble()).isPositive();
            assertThat(top.get("pools")).hasSize(3);
            assertThat(cluster.call("top", "--interval=100ms").ok()).containsPattern("VOLUME +NODE .*\ndata +node-1 ");
            load.finish();
        }
    }

    @Test
    void logsAreJsonWithTheVolumesName() throws IOException {
        assertThat(JSON.readerFor(JsonNode.class).<JsonNode>readValues(firstLog).readAll())
                .hasSize((int) firstLog.lines().count())
                .anyMatch(event -> event.path("volume").asText().equals("data")
                        && event.get("message").asText().contains("open at epoch"));
    }

    @Test
    @Tag(Tags.PROMETHEUS)
    void everyQueryOfTheDashboardAndTheRulesFindsData() throws IOException {
        try (Prometheus prometheus = new Prometheus(dir, local);
                Lunload.Load load = lunload.verify(url, "--rate", 1000)) {
            cluster.call(
                            "backup",
                            "policy",
                            "create",
                            "daily",
                            "--volume",
                            "cold",
                            "--schedule",
                            "0 3 * * *",
                            "--to",
                            Files.createDirectory(dir.resolve("backups")),
                            "--verify-schedule=1d")
                    .ok();
            cluster.call("backup", "run", "daily", "--timeout=4m").ok();
            cluster.call("volume", "create", "coded", "--size", SIZE_BYTES, "--parity", "2+1")
                    .ok();
            cluster.attach("coded", "node-2");
            cluster.call("volume", "create", "shared", "--size", SIZE_BYTES, "--shared")
                    .ok();
            cluster.attach("shared", "node-1");
            Wait.until(
                    "a scrape after the verification",
                    () -> !prometheus.graph("stowage_backup_damaged").isEmpty());
            // Progress is there only while the work lasts, which may be less than the time between scrapes.
            Wait.until("a scrape during a scrub", () -> {
                cluster.call("volume", "scrub", "data").ok();
                return !prometheus.graph("stowage_volume_scrub_progress_ratio").isEmpty();
            });
            Wait.until("a scrape during a rebuild", () -> {
                cluster.call("volume", "set", "data", "--replicas", 2).ok();
                cluster.call("volume", "set", "data", "--replicas", 3).ok();
                return !prometheus
                        .graph("stowage_volume_rebuild_progress_ratio")
                        .isEmpty();
            });

            JsonNode dashboard = JSON.readTree(
                    Prometheus.CHART_FILES.resolve("dashboard.json").toFile());
            assertThat(dashboard.findValuesAsText("expr")).isNotEmpty();
            for (String query : dashboard.findValuesAsText("expr")) {
                String filled = query.replace("$__rate_interval", "30s")
                        .replace("$volume", ".*")
                        .replace("$node", ".*");
                Wait.until(
                        filled,
                        () -> prometheus.graph(filled).findValues("values").stream()
                                .flatMap(JsonNode::valueStream)
                                .anyMatch(point -> Double.isFinite(point.get(1).asDouble(Double.NaN))));
            }
            for (JsonNode variable : dashboard.at("/templating/list")) {
                for (MatchResult query : Pattern.compile("label_values\\((\\w+), (\\w+)\\)")
                        .matcher(variable.get("query").asText())
                        .results()
                        .toList()) {
                    assertThat(prometheus.api("label/" + query.group(2) + "/values?match%5B%5D=" + query.group(1)))
                            .isNotEmpty();
                }
            }
            // Only Kubernetes has NFS servers, so SharedClaimsTest looks for that metric.
            String rules =
                    Exec.read(Prometheus.CHART_FILES.resolve("rules.yaml")).replace("stowage_volume_nfs_ready", "");
            for (MatchResult selector : Pattern.compile("(stowage_\\w+|up(?=\\{))(\\{[^}]*})?")
                    .matcher(rules)
                    .results()
                    .toList()) {
                assertThat(prometheus.graph(selector.group()))
                        .as(selector.group())
                        .isNotEmpty();
            }
            assertThat(prometheus.api("rules").findValuesAsText("health"))
                    .isNotEmpty()
                    .doesNotContain("err");
            assertThat(prometheus.graph("ALERTS{alertstate=\"firing\"}")).isEmpty();
            load.finish();
        }
        Exec.of("promtool", "check", "metrics").input(metrics("node-1").body()).ok();
        Exec.of("promtool", "check", "metrics").input(metrics("node-2").body()).ok();
        cluster.remove("coded");
        cluster.remove("shared");
    }

    private static BlockVolumeStatus status(String volume) {
        return local.store().volumes().get(volume).orElseThrow().status();
    }

    private static Http readiness(String node) {
        return Http.get(local.healthAddress(node), "/readyz");
    }

    private static Http metrics(String node) {
        return Http.get(local.metricsAddress(node), "/metrics");
    }

    private static double growth(Http before, Http after, String name, String... labels) {
        return after.sum(name, labels) - before.sum(name, labels);
    }
}
