package io.stowage.e2e.kubernetes;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Ports;
import io.stowage.e2e.fixture.Repo;
import io.stowage.resources.kubernetes.KubernetesStore;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A real etcd, API server, controller manager and scheduler on loopback. See e2e/tools/control-plane. */
final class ControlPlane implements AutoCloseable {
    static final String NAMESPACE = "stowage";
    static final Path CHART = Repo.root().resolve("charts/stowage");

    private final Path dir;
    private final List<Object> entrance;
    private final int port = Ports.free(3);
    private final KubernetesStore store;

    ControlPlane(Path dir) {
        this(dir, List.of());
    }

    /** The entrance is a command that leads into a network namespace. The caller forwards {@link #port} into it. */
    ControlPlane(Path dir, List<Object> entrance) {
        this(dir, entrance, "50s");
    }

    /** Its nodes stay ready without heartbeats. */
    static ControlPlane trustingItsNodes(Path dir) {
        return new ControlPlane(dir, List.of(), "24h");
    }

    /** For a test that binds volumes anew many times, and would wait 15 s for each. */
    static ControlPlane bindingQuickly(Path dir) {
        return new ControlPlane(dir, List.of("env", "CONTROL_PLANE_BINDER_PERIOD=1s"));
    }

    private ControlPlane(Path dir, List<Object> entrance, String nodeGrace) {
        this.dir = dir;
        this.entrance = entrance;
        Exec.of(entrance.toArray())
                .args(Repo.tool("control-plane"), "start", dir)
                .env("CONTROL_PLANE_PORT", port)
                .env("CONTROL_PLANE_NODE_GRACE", nodeGrace)
                // Its state is thrown away, and tests are short of time rather than memory.
                .env("ETCD_UNSAFE_NO_FSYNC", true)
                .env("GOGC", 300)
                .ok();
        store = connect(kubeconfig());
    }

    static KubernetesStore connect(Path kubeconfig) {
        return KubernetesStore.connect(Config.fromKubeconfig(kubeconfig.toFile()));
    }

    Path dir() {
        return dir;
    }

    List<Object> entrance() {
        return entrance;
    }

    int port() {
        return port;
    }

    Path kubeconfig() {
        return dir.resolve("kubeconfig");
    }

    /** With every right. */
    KubernetesStore store() {
        return store;
    }

    KubernetesClient client() {
        return store.client();
    }

    /** The chart's pods of one component, such as node or drain-guard. */
    List<Pod> pods(String component) {
        return client().pods()
                .inNamespace(NAMESPACE)
                .withLabel("app.kubernetes.io/component", component)
                .list()
                .getItems();
    }

    Exec kubectl(Object... args) {
        return asAdmin("kubectl").args("--cache-dir", dir.resolve("cache")).args(args);
    }

    void apply(String manifests) {
        kubectl("apply", "-f", "-").input(manifests).ok();
    }

    Exec helm(Object... args) {
        return asAdmin("helm").args("--namespace", NAMESPACE).args(args);
    }

    Exec helmInstall(Object... args) {
        return helm("install", "stowage", CHART, "--create-namespace").args(args);
    }

    Exec stowage(Object... args) {
        return asAdmin(Repo.launcher()).args(args);
    }

    void awaitDefinitions() {
        kubectl("wait", "--for=condition=Established", "--timeout=2m", "crd", "--all")
                .ok();
    }

    /** Writes a kubeconfig with a token of one of the chart's service accounts. */
    Path kubeconfigOf(String account) {
        return kubeconfigOf(account, "127.0.0.1:" + port);
    }

    Path kubeconfigOf(String account, String server) {
        String token = kubectl("create", "token", account, "-n", NAMESPACE, "--duration=6h")
                .ok();
        String text = """
                apiVersion: v1
                kind: Config
                current-context: test
                contexts: [{name: test, context: {cluster: test, user: test}}]
                clusters: [{name: test, cluster: {server: "https://%s", certificate-authority: ca.crt}}]
                users: [{name: test, user: {token: %s}}]
                """.formatted(server, token);
        try {
            return Files.writeString(Files.createTempFile(dir, account, ".conf"), text);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Starts another API server over the same etcd, and returns its port. */
    int startSecondApiServer() {
        int second = Ports.free(1);
        Exec.of(entrance.toArray())
                .args(Repo.tool("control-plane"), "second", dir, second)
                .env("GOGC", 300)
                .ok();
        return second;
    }

    /** Sends a signal such as STOP or CONT to the API server. */
    void signalApiServer(String signal) {
        HostProcess.signal(
                Long.parseLong(Exec.read(dir.resolve("kube-apiserver.pid")).strip()), signal);
    }

    private Exec asAdmin(Object program) {
        return Exec.of(program).env("KUBECONFIG", kubeconfig()).env("STOWAGE_LOCAL", null);
    }

    @Override
    public void close() {
        try {
            store.close();
        } finally {
            Exec.of(Repo.tool("control-plane"), "stop", dir).ok();
        }
    }
}
