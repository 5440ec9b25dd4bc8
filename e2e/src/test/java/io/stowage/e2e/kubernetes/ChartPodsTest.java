package io.stowage.e2e.kubernetes;

import static io.stowage.e2e.kubernetes.Manifests.YAML;
import static io.stowage.e2e.kubernetes.Manifests.objects;
import static io.stowage.e2e.kubernetes.Manifests.render;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Tags;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The values that change the chart's pods, and what those pods need on restricted clusters. */
@Tag(Tags.KUBERNETES)
class ChartPodsTest {
    private static final String AWKWARD = "a: 'b' {{ c }}\n#d";
    private static final String POD_VALUES = """
            tolerations: [{key: storage, operator: Exists}]
            podLabels: {team: db, app.kubernetes.io/name: other}
            podAnnotations: {example.com/note: "a: 'b' {{ c }}\\n#d"}
            podSecurityContext: {runAsUser: 7, fsGroup: null}
            """;
    private static final String SCHEDULED_POD_VALUES = """
            affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: []}}
            extraVolumes: [{name: extra, emptyDir: {}}]
            """;
    private static final String CONTAINER_VALUES = """
            securityContext: {readOnlyRootFilesystem: false}
            extraEnv: [{name: EXTRA, value: "a: 'b' {{ c }}\\n#d"}]
            extraVolumeMounts: [{name: extra, mountPath: /extra}]
            """;

    @ParameterizedTest
    @ValueSource(strings = {"node", "operator", "controller", "test"})
    void everyPodAndContainerTakesTheUsualValues(String component) throws IOException {
        ObjectNode values = (ObjectNode) YAML.readTree(POD_VALUES + SCHEDULED_POD_VALUES);
        ObjectNode container = (ObjectNode) YAML.readTree(CONTAINER_VALUES);
        List<String> named = switch (component) {
            case "node" -> List.of("agent", "plugin");
            case "controller" -> List.of("provisioner", "attacher", "resizer", "snapshotter");
            default -> List.of();
        };
        named.forEach(name -> values.set(name, container));
        if (!component.equals("node")) {
            values.setAll(container);
        }

        JsonNode pod = pods(render("{snapshots: {enabled: true}, %s: %s}".formatted(component, values)))
                .get(component);

        assertHasPodValues(pod);
        assertThat(pod.at("/spec/affinity")).isEqualTo(values.get("affinity"));
        assertThat(pod.at("/spec/volumes")).contains(values.at("/extraVolumes/0"));
        assertThat(pod.at("/spec/containers")).allSatisfy(each -> {
            assertThat(each.get("env")).contains(container.at("/extraEnv/0"));
            assertThat(each.get("volumeMounts")).contains(container.at("/extraVolumeMounts/0"));
            assertThat(each.at("/securityContext/readOnlyRootFilesystem")).hasToString("false");
            assertThat(each.get("securityContext").size()).as("ours stay").isGreaterThan(1);
        });
    }

    @Test
    void theAgentGetsItsLoopsAndPollingAndDoesNotPollUnderACpuLimit() throws IOException {
        assertThat(agentWith("{}")).doesNotContain("--loops", "--polling");
        assertThat(agentWith("{loops: 4, polling: always}")).contains("\"--loops=4\"", "\"--polling=always\"");
        assertThat(agentWith("{resources: {limits: {cpu: 2}}}")).contains("\"--polling=never\"");
        assertThat(render("node: {agent: {loops: 0}}").run().refusal()).contains("loops");
        assertThat(render("node: {agent: {polling: true}}").run().refusal()).contains("polling");
    }

    private String agentWith(String values) throws IOException {
        return pods(render("node: {agent: " + values + "}")).get("node").toString();
    }

    @Test
    void theGuardTakesThoseThatItsPolicyAllows() throws IOException {
        assertHasPodValues(pods(render("guard: " + YAML.readTree(POD_VALUES))).get("drain-guard"));
        assertThat(render("guard: {extraVolumes: [{name: a}]}").run().refusal()).contains("'extraVolumes' not allowed");
    }

    private static void assertHasPodValues(JsonNode pod) {
        assertThat(pod.at("/metadata/labels/team").asText()).isEqualTo("db");
        assertThat(pod.at("/metadata/labels/app.kubernetes.io~1name").asText()).isEqualTo("stowage");
        assertThat(pod.at("/metadata/annotations/example.com~1note").asText()).isEqualTo(AWKWARD);
        assertThat(pod.at("/spec/tolerations").findValuesAsText("key")).contains("storage");
        assertThat(pod.at("/spec/securityContext/runAsUser").asInt()).isEqualTo(7);
        assertThat(pod.at("/spec/securityContext").hasNonNull("fsGroup")).isFalse();
    }

    @Test
    void controlPodsLeaveADeadNodeSoonUnlessTheUserSaysOtherwise() throws IOException {
        String patient = "{key: node.kubernetes.io/unreachable, operator: Exists, tolerationSeconds: 90}";

        Map<String, JsonNode> pods = pods(render("controller: {tolerations: [" + patient + "]}"));

        assertThat(pods.get("operator").findValuesAsText("tolerationSeconds")).containsExactly("5", "5");
        assertThat(pods.get("controller").findValuesAsText("tolerationSeconds")).containsExactly("5", "90");
    }

    @Test
    void onOpenShiftNoPodNamesItsUserAndOnlyTheNodePodsArePrivileged() throws IOException {
        Exec onOpenShift = render("").args("--api-versions", "security.openshift.io/v1");

        assertThat(pods(onOpenShift).values())
                .allSatisfy(pod -> assertThat(pod.toString()).doesNotContain("runAsUser", "runAsGroup", "fsGroup"));
        assertThat(objects("openShift: true", "Role"))
                .filteredOn(role -> role.toString().contains("securitycontextconstraints"))
                .map(role -> role.at("/metadata/name").asText())
                .containsExactly("stowage-node");
        assertThat(render("").ok()).contains("runAsUser").doesNotContain("securitycontextconstraints");
    }

    @Test
    void theNetworkPoliciesOpenThePortsThatThePodsServe() throws IOException {
        String values = "networkPolicies: {enabled: true, nodeCidrs: [10.0.0.0/8, 'fd00::/64']}";
        Map<String, JsonNode> pods = pods(render(values));
        Stream<JsonNode> ports = Stream.of("operator", "nfs")
                .flatMap(name -> pods.get(name).at("/spec/containers/0/ports").valueStream());

        List<JsonNode> rules = objects(values, "NetworkPolicy").stream()
                .flatMap(policy -> policy.at("/spec/ingress").valueStream())
                .toList();

        assertThat(rules)
                .map(rule -> rule.at("/ports/0/port"))
                .containsExactlyElementsOf(
                        ports.filter(port -> !port.get("name").asText().equals("health"))
                                .map(port -> port.get("containerPort"))
                                .toList());
        assertThat(rules.getFirst().findValuesAsText("cidr")).containsExactly("10.0.0.0/8", "fd00::/64");
        assertThat(objects("", "NetworkPolicy")).isEmpty();
    }

    /** As "helm upgrade --reuse-values" renders it. */
    @Test
    void theValuesOfTheFirstReleaseAreEnough(@TempDir Path dir) throws IOException {
        Path chart = dir.resolve("stowage");
        Exec.of("cp", "-r", ControlPlane.CHART, chart).ok();
        Exec.of("cp", "src/test/resources/chart/values-0.1.0.yaml", chart.resolve("values.yaml"))
                .ok();

        Map<String, JsonNode> pods = pods(Exec.of("helm", "template", "stowage", chart));

        assertThat(pods).containsKeys("node", "operator", "controller", "drain-guard", "test");
        assertThat(pods.get("node").at("/spec/tolerations")).hasToString("[{\"operator\":\"Exists\"}]");
        assertThat(pods.toString()).doesNotContain("<nil>", "<no value>");
    }

    /** Each pod or template of one, by its component. */
    private static Map<String, JsonNode> pods(Exec helm) throws IOException {
        Map<String, JsonNode> pods = new TreeMap<>();
        for (JsonNode object : Manifests.parse(helm.ok())) {
            for (JsonNode pod : List.of(object, object.path("template"), object.at("/spec/template"))) {
                if (pod.path("spec").has("containers")) {
                    pods.put(
                            pod.at("/metadata/labels/app.kubernetes.io~1component")
                                    .asText(),
                            pod);
                }
            }
        }
        return pods;
    }
}
