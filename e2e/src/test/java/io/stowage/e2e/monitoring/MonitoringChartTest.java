package io.stowage.e2e.monitoring;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Repo;
import io.stowage.e2e.fixture.Tags;
import io.stowage.metrics.Metric;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The chart's files for monitoring, without a cluster. */
class MonitoringChartTest {
    private static final YAMLMapper YAML = new YAMLMapper();
    private static final Path RULES = Prometheus.CHART_FILES.resolve("rules.yaml");

    @Test
    @Tag(Tags.PROMETHEUS)
    void everyAlertFiresWhenItShouldAndNoSooner() throws IOException {
        Path cases = Repo.root().resolve("e2e/src/test/resources/monitoring/rules-test.yaml");

        assertThat(Exec.of("promtool", "test", "rules", cases).ok()).contains("SUCCESS");
        assertThat(YAML.readTree(cases.toFile()).findValuesAsText("alertname")).hasSameElementsAs(alerts());
    }

    @Test
    void theManualNamesEveryAlertAndMetric() throws IOException {
        assertThat(Exec.read(Repo.root().resolve("docs/operate/monitoring.md")))
                .contains(alerts())
                .contains(
                        Arrays.stream(Metric.values()).map(Metric::exposedName).toList());
    }

    @Test
    @Tag(Tags.KUBERNETES)
    void theChartInstallsThemOnRequest() throws IOException {
        assertThat(render())
                .extracting(object -> object.path("kind").asText())
                .doesNotContain("PodMonitor", "PrometheusRule");

        List<JsonNode> objects = render(
                "--set",
                "monitoring.podMonitor=true,monitoring.rules=true,monitoring.dashboard=true,monitoring.labels.release=mine");
        JsonNode monitor = one(objects, "PodMonitor", "stowage");
        JsonNode rules = one(objects, "PrometheusRule", "stowage");
        JsonNode dashboard = one(objects, "ConfigMap", "stowage-dashboard");
        assertThat(List.of(monitor, rules, dashboard))
                .extracting(object -> object.at("/metadata/labels/release").asText())
                .containsOnly("mine");
        assertThat(rules.get("spec")).isEqualTo(YAML.readTree(RULES.toFile()));
        assertThat(dashboard.at("/metadata/labels/grafana_dashboard").textValue())
                .isEqualTo("1");
        assertThat(dashboard.at("/data/stowage.json").asText())
                .isEqualTo(Exec.read(Prometheus.CHART_FILES.resolve("dashboard.json")));
        for (JsonNode workload :
                List.of(one(objects, "DaemonSet", "stowage-node"), one(objects, "Deployment", "stowage-operator"))) {
            JsonNode pod = workload.at("/spec/template");
            assertThat(pod.at("/metadata/labels").properties())
                    .containsAll(monitor.at("/spec/selector/matchLabels").properties());
            assertThat(monitor.at("/spec/selector/matchExpressions/0/values"))
                    .contains(pod.at("/metadata/labels").get("app.kubernetes.io/component"));
            assertThat(pod.at("/spec/containers/0/ports").findValues("name"))
                    .contains(monitor.at("/spec/podMetricsEndpoints/0/port"));
        }
    }

    private static List<String> alerts() throws IOException {
        return YAML.readTree(RULES.toFile()).findValuesAsText("alert");
    }

    private static List<JsonNode> render(Object... options) throws IOException {
        String text = Exec.of("helm", "template", "stowage", Repo.root().resolve("charts/stowage"))
                .args(options)
                .ok();
        return YAML.readerFor(JsonNode.class).<JsonNode>readValues(text).readAll();
    }

    private static JsonNode one(List<JsonNode> objects, String kind, String name) {
        return objects.stream()
                .filter(object -> object.path("kind").asText().equals(kind)
                        && object.at("/metadata/name").asText().equals(name))
                .findFirst()
                .orElseThrow(() -> new AssertionError("no " + kind + " " + name));
    }
}
