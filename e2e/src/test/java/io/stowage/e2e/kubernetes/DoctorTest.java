package io.stowage.e2e.kubernetes;

import static io.stowage.e2e.kubernetes.ControlPlane.NAMESPACE;
import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.e2e.fixture.InProcess;
import io.stowage.e2e.fixture.Tags;
import io.stowage.e2e.fixture.Wait;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What doctor and status find in an installation that does not come up, with a real API server and no kubelet. */
@Tag(Tags.KUBERNETES)
class DoctorTest {
    private static final Pattern KUBECTL = Pattern.compile("'kubectl ([^']+)'");

    @TempDir
    static Path dir;

    private static ControlPlane plane;

    @BeforeAll
    static void start() {
        plane = new ControlPlane(dir.resolve("plane"));
        plane.kubectl("create", "namespace", NAMESPACE).ok();
        plane.kubectl("label", "namespace", NAMESPACE, "pod-security.kubernetes.io/enforce=baseline")
                .ok();
        plane.apply("""
                apiVersion: v1
                kind: Node
                metadata: {name: node-1, labels: {kubernetes.io/os: linux}}
                status: {capacity: {cpu: "8", memory: 8Gi, pods: "110"}}
                """);
        plane.helmInstall().ok();
        plane.awaitDefinitions();
    }

    @AfterAll
    static void stop() {
        plane.close();
    }

    @Test
    void aNodesPodIsFollowedFromItsRefusalToItsRegistration() {
        String refusal = "Pod Security refuses the pods of stowage-node";
        String report = Wait.until("the refusal", DoctorTest::doctor, text -> text.contains(refusal));
        String fix = report.substring(report.indexOf(refusal)).lines().toList().get(1);
        KUBECTL.matcher(fix)
                .results()
                .forEach(command ->
                        plane.kubectl((Object[]) command.group(1).split(" ")).ok());

        report = Wait.until(
                "a pod", DoctorTest::doctor, text -> text.contains(" is Pending") && !text.contains(refusal));
        assertThat(report).contains("FAIL pod on node-1").doesNotContain("kubeletDir");

        // Without an address, the API server's proxy refuses the pod and dials nothing.
        report = Wait.until("a running pod", DoctorTest::runNodePod, text -> text.contains("FAIL plugin on node-1"));
        assertThat(report)
                .contains("kubeletDir", "no answer: address not allowed")
                .doesNotContain("Status(");
        assertThat(status()).contains("warning: node/node-1: the node plugin has not registered");

        plane.apply("""
                apiVersion: storage.k8s.io/v1
                kind: CSINode
                metadata: {name: node-1}
                spec: {drivers: [{name: csi.stowage.io, nodeID: node-1}]}
                """);
        assertThat(status()).doesNotContain("node plugin");
    }

    @Test
    void aDefaultDenyPolicyIsNamedUntilTheChartAllowsItsTraffic() {
        assertThat(doctor()).doesNotContain("network-policy");
        plane.apply("""
                apiVersion: networking.k8s.io/v1
                kind: NetworkPolicy
                metadata: {name: deny, namespace: stowage}
                spec:
                  podSelector: {}
                  policyTypes: [Ingress, Egress]
                  ingress: [{from: [{podSelector: {}}]}]
                  egress: [{ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]}]
                """);
        assertThat(doctor())
                .contains(
                        "(deny) keep stowage-operator from reaching the API server",
                        "(deny) keep stowage-controller from reaching the API server",
                        "(deny) keep the agents from reaching stowage-operator",
                        "--reuse-values --set networkPolicies.enabled=true");

        plane.helm("upgrade", "stowage", ControlPlane.CHART, "--no-hooks")
                .args("--reuse-values", "--set", "networkPolicies.enabled=true")
                .ok();

        assertThat(doctor()).doesNotContain("network-policy");
    }

    /** The restart of the DaemonSet may replace its first pod, so this is repeated. */
    private static String runNodePod() {
        List<String> pods = plane.kubectl(
                        "get",
                        "pods",
                        "-n",
                        NAMESPACE,
                        "-o",
                        "name",
                        "--field-selector=spec.nodeName=node-1",
                        "-l",
                        "app.kubernetes.io/component=node")
                .ok()
                .lines()
                .toList();
        for (String pod : pods) {
            plane.kubectl("patch", pod, "-n", NAMESPACE, "--subresource=status", "--type=merge")
                    .args("-p", "{\"status\": {\"phase\": \"Running\"}}")
                    .run();
        }
        return doctor();
    }

    private static String doctor() {
        return InProcess.onKubernetes(plane.kubeconfig(), "doctor").out();
    }

    private static String status() {
        return InProcess.onKubernetes(plane.kubeconfig(), "status").ok();
    }
}
