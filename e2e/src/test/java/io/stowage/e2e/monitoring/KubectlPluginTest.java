package io.stowage.e2e.monitoring;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Repo;
import io.stowage.e2e.fixture.Tags;
import io.stowage.e2e.fixture.TestCluster;
import io.stowage.e2e.fixture.Wait;
import io.stowage.e2e.support.Bundle;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The command as kubectl and the shell call it. */
@Tag(Tags.KUBERNETES)
class KubectlPluginTest {
    /** An API server proxies to no loopback address, so the test has a network namespace with this one. */
    private static final String POD_ADDRESS = "10.77.0.1";

    private static final String RUNNING =
            "{\"status\": {\"phase\": \"Running\", \"podIP\": \"ADDRESS\", \"podIPs\": [{\"ip\": \"ADDRESS\"}]}}"
                    .replace("ADDRESS", POD_ADDRESS);

    @TempDir
    Path dir;

    private Object[] entrance = {};

    @BeforeEach
    void link() throws IOException {
        Files.createSymbolicLink(dir.resolve("kubectl-stowage"), Repo.launcher());
        Files.createSymbolicLink(dir.resolve("kubectl_complete-stowage"), Repo.launcher());
    }

    @Test
    void kubectlAndBashCompleteIt() {
        assertThat(run("kubectl", "stowage", "top", "--help").ok()).startsWith("Usage: kubectl stowage top ");
        assertThat(run("kubectl", "__complete", "stowage", "volume", "de").ok().lines())
                .containsExactly("delete", "detach", ":4");

        String script = run(Repo.launcher(), "completion", "bash").ok();
        String press =
                "\nCOMP_LINE='stowage doc' COMP_WORDS=(stowage doc) COMP_CWORD=1; _complete_stowage; echo ${COMPREPLY[*]}";
        assertThat(Exec.of("bash").input(script + press).ok()).isEqualTo("doctor");
    }

    @Test
    @Tag(Tags.ROOT)
    @Tag(Tags.SLOW)
    void topAndDoctorReachAnAgentThroughTheApiServer() throws IOException {
        Path plane = dir.resolve("plane");
        try (TestCluster cluster = TestCluster.isolated(dir.resolve("cluster"), 1, "128Mi")) {
            entrance = cluster.entrance().toArray();
            run("ip", "address", "add", POD_ADDRESS, "dev", "lo").ok();
            cluster.call("volume", "create", "data", "--size=8Mi", "--replicas=1")
                    .ok();
            cluster.call("volume", "attach", "data", "--node=node-1").ok();
            run(Repo.tool("control-plane"), "start", plane).ok();
            try (var _ = restartAtPodAddress(cluster)) {
                run(
                                "helm",
                                "install",
                                "stowage",
                                Repo.root().resolve("charts/stowage"),
                                "-n",
                                "storage",
                                "--create-namespace")
                        .ok();
                run("kubectl", "apply", "-f", "-").input("""
                        apiVersion: v1
                        kind: Node
                        metadata: {name: node-1, labels: {kubernetes.io/os: linux}}
                        status: {capacity: {cpu: "8", memory: 8Gi, pods: "110"}}
                        """).ok();
                String pod = Wait.until(
                        "the node's pod",
                        () -> run(
                                        "kubectl",
                                        "get",
                                        "pods",
                                        "-n",
                                        "storage",
                                        "-o",
                                        "name",
                                        "-l",
                                        "app.kubernetes.io/component=node",
                                        "--field-selector=spec.nodeName=node-1")
                                .ok(),
                        name -> !name.isEmpty());
                run("kubectl", "patch", pod, "-n", "storage", "--subresource=status", "--type=merge", "-p", RUNNING)
                        .ok();
                Wait.until(
                        "the agent",
                        () -> run(
                                        "kubectl",
                                        "get",
                                        "--raw",
                                        "/api/v1/namespaces/storage/" + pod.replace("pod/", "pods/")
                                                + ":9463/proxy/metrics")
                                .run()
                                .out()
                                .contains("stowage_volume_paused"));

                Path other = Files.writeString(
                        dir.resolve("other"),
                        Exec.read(plane.resolve("kubeconfig"))
                                .replace("current-context: test", "current-context: wrong")
                                .replace(
                                        "contexts: [",
                                        "contexts: [{name: wrong, context: {cluster: closed, user: test}}, ")
                                .replace(
                                        "clusters:\n",
                                        "clusters:\n- {name: closed, cluster: {server: 'https://127.0.0.1:1'}}\n"));
                assertThat(run("kubectl", "stowage", "top", "--interval=100ms", "--kubeconfig", other, "--context=test")
                                .ok())
                        .containsPattern("VOLUME +NODE .*\ndata +node-1 ");
                assertThat(run("kubectl", "stowage", "status", "--kubeconfig", other, "--context=tset")
                                .run()
                                .refusal())
                        .contains("no context 'tset'", "wrong");
                Exec.Result doctor = run("kubectl", "stowage", "doctor").run();
                assertThat(doctor.refusal()).contains("checks failed");
                assertThat(doctor.out())
                        .containsPattern("node-1 .*kernel.*gateway")
                        .contains("FAIL operator on (cluster): 0 of", "FAIL plugin on node-1", "kubeletDir");

                Bundle bundle = Bundle.of(run("kubectl", "stowage", "support-bundle", "--file", dir)
                        .run());
                String page = "node-1_" + pod.replace("pod/", "") + ".txt";
                assertThat(bundle.text("metrics/" + page)).contains("stowage_volume_paused");
                assertThat(bundle.text("checks/" + page)).contains("kernel");
            } finally {
                run(Repo.tool("control-plane"), "stop", plane).ok();
            }
        }
    }

    private Exec.Running restartAtPodAddress(TestCluster cluster) {
        Object[] command = Arrays.stream(Exec.read(Path.of("/proc/" + cluster.pid("node-1") + "/cmdline"))
                        .split("\0"))
                .map(word -> word.startsWith("--metrics-listen=") ? "--metrics-listen=" + POD_ADDRESS + ":9463" : word)
                .toArray();
        cluster.kill("node-1");
        return run(command).in(cluster.dir().resolve("node-1")).start();
    }

    private Exec run(Object... command) {
        return Exec.of(entrance)
                .args("env")
                .args(command)
                .env("PATH", dir + ":" + System.getenv("PATH"))
                .env("KUBECONFIG", dir.resolve("plane/kubeconfig"))
                .env("KUBECACHEDIR", dir.resolve("cache"))
                .env("STOWAGE_LOCAL", null);
    }
}
