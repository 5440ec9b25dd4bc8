package io.stowage.e2e.kubernetes;

import static io.stowage.e2e.kubernetes.ControlPlane.NAMESPACE;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.client.Config;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.InProcess;
import io.stowage.e2e.fixture.Ports;
import io.stowage.e2e.fixture.Repo;
import io.stowage.e2e.fixture.Tags;
import io.stowage.e2e.fixture.Wait;
import io.stowage.e2e.support.Bundle;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Support bundles from a real API server, with a secret in every place where Kubernetes or the chart has room for one. */
@Tag(Tags.KUBERNETES)
class SupportBundleTest {
    private static final Pattern PLACEHOLDER = Pattern.compile("<<(.+?)>>");
    private static final Map<String, String> SECRETS = new TreeMap<>();

    /** More than a page of a list. */
    private static final int VOLUMES = 510;

    @TempDir
    static Path dir;

    private static ControlPlane plane;
    private static KubeletLogs kubelet;
    private static Path reader;
    private static String pod;

    @BeforeAll
    static void start() throws IOException, GeneralSecurityException {
        plane = ControlPlane.trustingItsNodes(dir.resolve("plane"));
        kubelet = new KubeletLogs(plane);
        plane.helmInstall("--values", "-").input(plant(resource("values.yaml"))).ok();
        plane.awaitDefinitions();
        plane.kubectl("patch", "daemonset/stowage-node", "-n", NAMESPACE, "-p", plant("""
                spec: {template: {spec: {containers: [{name: injected, image: mesh, args: ["<<a sidecar's argument>>"]}]}}}
                """))
                .ok();
        plane.kubectl("wait", "--for=create", "serviceaccount/default", "-n", NAMESPACE)
                .ok();
        plane.apply(plant(resource("objects.yaml")).replace("KUBELET_PORT", Integer.toString(kubelet.port())));
        for (int i = 1; i < VOLUMES; i++) {
            plane.store().volumes().create(BlockVolume.of("v" + i, BlockVolumeSpec.of(1 << 20, 1)));
        }
        plantInReplica();
        runNodePod();
        reader = plane.kubeconfigOf("reader");
        plantInLogs();
    }

    /** The status of a halted volume has what its replicas store, in base64. That includes the volume's labels. */
    private static void plantInReplica() {
        String label = Base64.getEncoder()
                .encodeToString(plant("<<a label in a replica>>").getBytes(StandardCharsets.UTF_8));
        plane.kubectl("patch", "blockvolume/data", "--subresource=status", "--type=merge")
                .args("-p", "status: {replicas: [{id: one, node: node-1, label: '" + label + "'}]}")
                .ok();
    }

    /** Without an address, the API server's proxy refuses the pod and dials nothing. */
    private static void runNodePod() {
        pod = Wait.until(
                        "the node's pod",
                        () -> plane.pods("node"),
                        pods -> pods.size() == 1 && pods.getFirst().getSpec().getNodeName() != null)
                .getFirst()
                .getMetadata()
                .getName();
        plane.kubectl("patch", "pod", pod, "-n", NAMESPACE, "--subresource=status", "--type=merge", "-p", plant("""
                status:
                  phase: Running
                  containerStatuses:
                    - {name: agent, restartCount: 1, lastState: {terminated: {exitCode: 70, message: "bad <<a variable>>"}}}
                    - {name: injected, lastState: {terminated: {exitCode: 1, message: "<<a sidecar's last words>>"}}}
                """))
                .ok();
    }

    /** Stowage logs no secret, so these lines stand for bugs and for talkative libraries. */
    private static void plantInLogs() throws IOException {
        SECRETS.put("the user's token", Config.fromKubeconfig(reader.toFile()).getAutoOAuthToken());
        SECRETS.put(
                "the user's key",
                Config.fromKubeconfig(plane.kubeconfig().toFile()).getClientKeyData());
        String key = Files.readString(plane.dir().resolve("ca.key"));
        SECRETS.put("a private key", key.lines().toList().get(1));
        SECRETS.put(
                "Helm's release",
                plane.kubectl("get", "secret", "-n", NAMESPACE, "-l", "owner=helm", "-o", "jsonpath={..data.release}")
                        .ok()
                        .substring(100, 200));
        kubelet.put(
                "agent",
                "old\n".repeat(20_000)
                        + key
                        + plant("""
                started with <<a variable>>, <<a Java option>> and <<a variable of the operator>>
                the proxy refuses <<the proxy's password>>
                sent %s and %s
                the last line
                """).formatted(SECRETS.get("the user's token"), SECRETS.get("the user's key")));
        kubelet.put("agent.previous", "a broken invariant\n");
        SECRETS.put("an agent's token", Installation.tokenOf(plane, "stowage-node", "node-1", "stowage.io"));
        kubelet.put("plugin", plant("""
                request {"secrets":{"passphrase":"<<a volume's passphrase>>"}}
                request {"secrets":{"previousPassphrase-2026":"<<a previous passphrase>>"}}
                request {CRYPTO_KEY_VALUE=<<Longhorn's passphrase>>}
                refused %s
                """).formatted(SECRETS.get("an agent's token")));
        kubelet.put("copy", "progress: 4096\n");
        kubelet.put("injected", plant("<<a sidecar's log>>\n"));
    }

    @AfterAll
    static void stop() {
        try (var _ = plane) {
            kubelet.close();
        }
    }

    @Test
    void anAdministratorGetsEveryPartAndNoSecret() throws IOException {
        Bundle bundle = Bundle.of(run(plane.kubeconfig()));
        bundle.assertHoldsNone(SECRETS);

        assertThat(bundle.text("versions.json"))
                .contains("\"kubernetes\": \"v1.", "6.12.0", "csi-provisioner", "chart");
        assertThat(bundle.names("blockvolumes")).hasSize(VOLUMES).doesNotHaveDuplicates();
        assertThat(bundle.names("persistentvolumes")).containsExactly("ours");
        assertThat(bundle.names("persistentvolumeclaims")).containsExactly("orders");
        assertThat(bundle.names("storageclasses")).contains("encrypted", "stowage-3");
        assertThat(bundle.names("pods")).contains(pod, "stowage-migrate-1-copy").doesNotContain("database");
        assertThat(bundle.text("resources/blockvolumes.json")).contains("default/orders", "unfinished");
        assertThat(bundle.text("resources/blocksnapshots.json")).contains("the bucket is full");
        assertThat(bundle.text("migrations.json"))
                .contains("\"COPY\"", "\"moving\"", "other.example.com", "its record is damaged");
        assertThat(bundle.text("logs/stowage-migrate-1-copy/copy.log")).isEqualTo("progress: 4096\n");
        assertThat(bundle.text("resources/backuppolicies.json"))
                .contains("s3://backups@eu-west-1/east", "stowage-backup");
        assertThat(bundle.text("resources/nodes.json")).contains("\"disk\": \"nvme\"");
        assertThat(bundle.text("resources/daemonsets.json"))
                .contains("-Xmx256m (removed)", "HTTPS_PROXY", "--iscsi-port=3260");
        assertThat(bundle.text("events.json"))
                .contains("FailedMount", "FailedPostStartHook", "failed container agent")
                .doesNotContain("Unhealthy");
        assertThat(bundle.text("doctor.json")).contains("\"operator\"", "FAIL");
        assertThat(bundle.text("status.json")).contains("node/node-1");
        assertThat(bundle.text(log("agent"))).endsWith("the last line\n");
        assertThat(bundle.text(log("agent.previous"))).isEqualTo("a broken invariant\n");
        assertThat(bundle.text("missing.txt").lines())
                .contains(
                        "shortened " + log("agent") + ": only its last 10000 lines",
                        "missing metrics/node-1_" + pod + ".txt: address not allowed")
                .anyMatch(line -> line.matches("missing logs/stowage-operator-.*: the pod has no node"))
                .noneMatch(line -> line.contains("resources/"));
    }

    /** Fails when the chart gets a container whose arguments and log the bundle would leave out. */
    @Test
    void everyContainerOfTheChartCountsAsStowages() throws IOException {
        String namespace = "kube-public";
        List<JsonNode> templates = Manifests.parse(Manifests.render(
                                "snapshots: {enabled: true, metadata: {enabled: true, caCert: '-----BEGIN CERTIFICATE-----'}}")
                        .ok())
                .stream()
                .map(object -> Objects.requireNonNullElse(object.findValue("template"), object))
                .filter(template -> template.at("/spec/containers").isArray())
                .toList();
        List<String> containers = new ArrayList<>();
        for (JsonNode template : templates) {
            List<String> names = template.at("/spec/containers")
                    .valueStream()
                    .map(container -> container.path("name").asText())
                    .toList();
            containers.addAll(names);
            plane.apply("""
                    apiVersion: v1
                    kind: Pod
                    metadata: {name: %s, namespace: %s, labels: %s}
                    spec: {schedulerName: none, containers: %s}
                    """.formatted(
                            names.getFirst(),
                            namespace,
                            template.at("/metadata/labels"),
                            names.stream()
                                    .map(name -> "{name: %s, image: any, args: [%s]}".formatted(name, name))
                                    .toList()));
        }
        try {
            Bundle bundle = Bundle.of(run(plane.kubeconfig(), "--stowage-namespace=" + namespace));
            assertThat(bundle.json("resources/pods.json").findValues("args"))
                    .map(args -> args.path(0).asText())
                    .contains("nfs", "snapshot-metadata", "wait")
                    .containsExactlyInAnyOrderElementsOf(containers);
        } finally {
            plane.kubectl("delete", "pods", "--all", "-n", namespace).ok();
        }
    }

    @Test
    void aUserWithFewRightsGetsWhatThoseAllowAndIsToldTheRest() throws IOException {
        Exec.Result command = run(reader);
        Bundle bundle = Bundle.of(command);
        bundle.assertHoldsNone(SECRETS);

        assertThat(bundle.names("pods")).contains(pod);
        assertThat(bundle.text(log("agent"))).endsWith("the last line\n");
        assertThat(bundle.text("missing.txt"))
                .contains(
                        "missing resources/blockvolumes: blockvolumes.stowage.io is forbidden",
                        "missing events of other namespaces: events is forbidden",
                        "cannot get resource \"pods/proxy\"",
                        "missing doctor.json: ");
        assertThat(command.err()).contains("warning: missing ", "missing.txt in the archive lists all");
    }

    @Test
    void aSilentKubeletCostsOnlyTheTimeOut() throws IOException {
        kubelet.setSilent(true);
        try {
            Bundle bundle = Bundle.of(run(plane.kubeconfig(), "--timeout=2s"));
            assertThat(bundle.files()).containsKey("versions.json").doesNotContainKey(log("agent"));
            assertThat(bundle.text("missing.txt")).contains("the time ran out");
        } finally {
            kubelet.setSilent(false);
        }
    }

    @Test
    void aWrongNamespaceOrNodeIsNamed() throws IOException {
        assertThat(Bundle.of(run(plane.kubeconfig(), "--stowage-namespace=default", "--node=node-9"))
                        .text("missing.txt"))
                .contains("the namespace default has no pod of Stowage's", "missing logs and metrics of node-9");
    }

    @Test
    void withoutAnApiServerTheBundleSaysSo() throws IOException {
        Bundle bundle = Bundle.of(run(plane.kubeconfigOf("reader", "127.0.0.1:" + Ports.free(1))));
        assertThat(bundle.files()).containsOnlyKeys("versions.json", "missing.txt");
        assertThat(bundle.text("missing.txt"))
                .contains("cannot use the Kubernetes API at https://127.0.0.1", "refused");
    }

    private static Exec.Result run(Path kubeconfig, String... options) {
        return InProcess.onKubernetes(
                kubeconfig,
                Stream.concat(Stream.of("support-bundle", "--file=" + dir), Stream.of(options))
                        .toArray(String[]::new));
    }

    private static String log(String container) {
        return "logs/node-1_" + pod + "/" + container + ".log";
    }

    private static String resource(String name) throws IOException {
        return Files.readString(
                Repo.root().resolve("e2e/src/test/resources/support").resolve(name));
    }

    /** Puts a random secret in place of each placeholder, the same for the same name. */
    private static String plant(String text) {
        return PLACEHOLDER
                .matcher(text)
                .replaceAll(name -> SECRETS.computeIfAbsent(
                        name.group(1), _ -> UUID.randomUUID().toString()));
    }
}
