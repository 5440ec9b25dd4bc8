package io.stowage.e2e.kubernetes;

import static io.stowage.e2e.kubernetes.ControlPlane.NAMESPACE;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.net.HostAndPort;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.stowage.admin.AgentClient;
import io.stowage.crds.StoragePool;
import io.stowage.e2e.fixture.Lunload;
import io.stowage.e2e.fixture.Ports;
import io.stowage.e2e.fixture.Repo;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.ToIntFunction;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * The chart on a control plane, with its containers as processes of this machine, under its service accounts. The
 * nodes are node-1, node-2, and so on; agents take turns among the operators' gateways.
 *
 * <p>{@code -Dsidecars=DIR} runs the real sidecars from that folder (csi-provisioner, csi-attacher and so on), instead of the stand-in. Without csi-provisioner there, the stand-in provisions and attaches, beside those that are. */
final class Installation implements AutoCloseable {
    static final String SIDECARS_DIR = System.getProperty("sidecars", "");
    // Replication, iSCSI, health and metrics.
    private static final int PORTS_PER_AGENT = 4;

    private final ControlPlane plane;
    private final Path dir;
    private final Path logs;
    private final List<String> nodes;
    private final int operatorCount;
    private final int gatewayPorts;
    private final int agentPorts;
    private final FakeKubelets kubelets;
    private final List<HostProcess> operators = new ArrayList<>();
    private final List<HostProcess> agents = new ArrayList<>();
    private final List<HostProcess> processes = new ArrayList<>();
    private String javaOptions = "-XX:TieredStopAtLevel=1";
    private Path sourceTree = Repo.root();
    private String host = "127.0.0.1";
    private String operatorHost = host;
    private UnaryOperator<String> apiServerOfProcess;
    private UnaryOperator<String> gatewayOfNode;
    private Container agentContainer;
    private HostProcess controller;
    private StandInSidecars standIn;
    private ScheduledExecutorService restarter;

    Installation(ControlPlane plane, Path dir, int nodeCount, int operatorCount) {
        this.plane = plane;
        this.dir = dir;
        this.operatorCount = operatorCount;
        logs = Repo.root().resolve("e2e/target/logs/kubernetes-" + plane.port());
        nodes = IntStream.rangeClosed(1, nodeCount).mapToObj(n -> "node-" + n).toList();
        gatewayPorts = Ports.free(3 * operatorCount); // Gateways, then metrics, then health.
        apiServerOfProcess = _ -> loopback(plane.port());
        gatewayOfNode = node -> loopback(gatewayPorts + nodes.indexOf(node) % operatorCount);
        agentPorts = Ports.free(PORTS_PER_AGENT * nodeCount);
        kubelets = new FakeKubelets(plane);
        nodes.forEach(kubelets::add);
    }

    /** Short tests do without the optimizing compiler, which a benchmark must keep. */
    void useTheChartsJavaOptions() {
        javaOptions = "";
    }

    /** Takes the chart and the program from the source tree of another version, until {@link #upgrade}. */
    void useRelease(Path tree) {
        sourceTree = tree;
    }

    /**
     * Gives the processes addresses on ::1, written as the chart's variables expand. Operators listen on every address,
     * as in the chart. Relays on ::1 lead to the API, for operator-N and the controller, and to the gateways.
     */
    void useIpv6(ToIntFunction<String> apiPortOfProcess, int gatewayPort) {
        host = "::1";
        operatorHost = "0.0.0.0";
        apiServerOfProcess = process -> "[::1]:" + apiPortOfProcess.applyAsInt(process);
        gatewayOfNode = _ -> loopback(gatewayPort);
    }

    /** Returns when this machine's pools are ready. The arguments go to Helm. */
    void install(String poolSize, Object... helmArgs) {
        installWithoutAgents(poolSize, helmArgs);
        startAgents();
    }

    void installWithoutAgents(String poolSize, Object... helmArgs) {
        // The nodes share one filesystem, so each needs a rule, and thus a file, of its own.
        List<String> rules = plane.store().nodes().stream()
                .map(node ->
                        """
                        {"name": "NODE", "nodeSelector": {"kubernetes.io/hostname": "NODE"}, "file": {"size": "%s"}}
                        """.formatted(poolSize).replace("NODE", node.name()).strip())
                .toList();
        plane.helm("install", "stowage", sourceTree.resolve("charts/stowage"), "--create-namespace")
                .args("--set-json", "pools=" + rules, "--set", "node.poolDir=" + dir)
                .args(helmArgs)
                .ok();
        plane.awaitDefinitions();
        startOperators();
        startController();
        agentContainer = container(nodePod(), "agent");
        publishAuthority();
    }

    void startAgents() {
        nodes.forEach(this::startAgent);
        awaitPools();
    }

    /** Upgrades the chart, the operators and the controller to this version. The arguments go to Helm. */
    void upgrade(Duration patience, Object... helmArgs) {
        sourceTree = Repo.root();
        plane.helm("upgrade", "stowage", ControlPlane.CHART, "--timeout", patience.toSeconds() + "s")
                .args(helmArgs)
                .timeout(patience)
                .ok();
        stopSidecars();
        end(processes.stream().filter(process -> !agents.contains(process)).toList());
        startOperators();
        startController();
    }

    /** Replaces all agents of this machine at once, with those of the chart as it is now. */
    void replaceAgents() {
        end(List.copyOf(agents));
        agentContainer = container(nodePod(), "agent");
        nodes.forEach(this::startAgent);
    }

    /** Replaces one agent with that of the chart as it is now. */
    void replaceAgent(String node) {
        end(List.of(agent(node)));
        agentContainer = container(nodePod(), "agent");
        startAgent(node);
    }

    private void end(List<HostProcess> ending) {
        assertNothingWasForbidden();
        ending.reversed().forEach(HostProcess::stop);
        List.of(processes, operators, agents).forEach(list -> list.removeAll(ending));
    }

    /** Ends the processes as the deletion of their pods would. */
    void uninstall() {
        assertNothingWasForbidden();
        plane.helm("uninstall", "stowage").ok();
        stopSidecars();
        processes.reversed().forEach(HostProcess::stop);
        endProcesses();
    }

    void awaitPools() {
        Wait.on("ready pools")
                .until(
                        () -> plane.store().pools().list(),
                        pools -> pools.stream()
                                .filter(StoragePool::ready)
                                .map(pool -> pool.getSpec().node())
                                .toList()
                                .containsAll(nodes));
    }

    /** Starts again whatever a test has ended. */
    void restartEnded() {
        processes.forEach(HostProcess::start);
    }

    Path logs() {
        return logs;
    }

    FakeKubelets kubelets() {
        return kubelets;
    }

    void assertNothingWasForbidden() {
        assertThat(processes.stream().flatMap(process -> process.log().lines()))
                .as("the chart grants all that is needed")
                .noneMatch(line -> line.contains("is forbidden"));
    }

    List<HostProcess> operators() {
        return operators;
    }

    HostProcess leader() {
        String holder = Wait.on("a leader")
                .ignoreExceptions()
                .until(
                        () -> plane.client()
                                .leases()
                                .inNamespace(NAMESPACE)
                                .withName("stowage-operator")
                                .require()
                                .getSpec()
                                .getHolderIdentity(),
                        identity -> identity.startsWith("operator-"));
        return operators.get(holder.charAt("operator-".length()) - '0');
    }

    HostProcess controller() {
        return controller;
    }

    HostProcess agent(String node) {
        return agents.get(nodes.indexOf(node));
    }

    int gatewayPort() {
        return gatewayPorts;
    }

    int replicationPort(String node) {
        return agentPorts + PORTS_PER_AGENT * nodes.indexOf(node);
    }

    /** The HTTP status with which the agent answers the chart's liveness probe. */
    int liveness(String node) throws IOException, InterruptedException {
        return get(
                        replicationPort(node) + 2,
                        agentContainer.getLivenessProbe().getHttpGet().getPath())
                .statusCode();
    }

    int readiness(String node) throws IOException, InterruptedException {
        return get(replicationPort(node) + 2, "/readyz").statusCode();
    }

    int operatorReadiness(int index) throws IOException, InterruptedException {
        return get(gatewayPorts + 2 * operatorCount + index, "/readyz").statusCode();
    }

    /** The lines that {@code stowage doctor} would get about the node's paths. */
    List<String> paths(String node) throws IOException, InterruptedException {
        return get(replicationPort(node) + 3, "/paths").body().lines().toList();
    }

    /** The lines that Prometheus would get from all operators. */
    List<String> metrics() throws IOException, InterruptedException {
        List<String> lines = new ArrayList<>();
        for (int index = 0; index < operatorCount; index++) {
            get(gatewayPorts + operatorCount + index, "/metrics").body().lines().forEach(lines::add);
        }
        return lines;
    }

    private HttpResponse<String> get(int port, String path) throws IOException, InterruptedException {
        URI page = URI.create("http://" + HostAndPort.fromParts(host, port) + path);
        try (HttpClient http = HttpClient.newHttpClient()) {
            return http.send(HttpRequest.newBuilder(page).build(), BodyHandlers.ofString());
        }
    }

    /** Waits until guard pods run on exactly these nodes, each with its budget. */
    void awaitGuards(String... expected) {
        Wait.on("the drain guards").untilAsserted(() -> {
            List<Pod> guards = plane.client()
                    .pods()
                    .inNamespace(NAMESPACE)
                    .withLabel("stowage.io/guard")
                    .list()
                    .getItems();
            assertThat(guards).map(pod -> pod.getSpec().getNodeName()).containsExactlyInAnyOrder(expected);
            assertThat(guards).allMatch(pod -> pod.getStatus().getPhase().equals("Running"));
            assertThat(plane.client()
                            .policy()
                            .v1()
                            .podDisruptionBudget()
                            .inNamespace(NAMESPACE)
                            .withLabel("stowage.io/guard")
                            .list()
                            .getItems())
                    .hasSize(expected.length);
        });
    }

    /** The LUN's URL, which the node plugin would ask for in the same way. */
    String url(String volume, String node) {
        return AgentClient.url(client(node).lun(volume));
    }

    AgentClient client(String node) {
        return new AgentClient(agentSocket(node));
    }

    Lunload lunload(String volume) {
        return new Lunload(dir.resolve(volume + ".ledger"), "32m");
    }

    /** Returns what can check the data later. */
    Lunload write(String volume, String node) {
        Lunload data = lunload(volume);
        try (Lunload.Load load = data.verify(url(volume, node))) {
            assertThat(load.finish().writes()).isPositive();
        }
        return data;
    }

    private void startOperators() {
        PodSpec pod = deployed("stowage-operator");
        for (int index = 0; index < operatorCount; index++) {
            Path kubeconfig =
                    plane.kubeconfigOf(pod.getServiceAccountName(), apiServerOfProcess.apply("operator-" + index));
            Map<String, Object> flags = Map.of(
                    "--gateway-listen",
                    operatorHost + ":" + (gatewayPorts + index),
                    "--health-listen",
                    operatorHost + ":" + (gatewayPorts + 2 * operatorCount + index),
                    "--metrics-listen",
                    operatorHost + ":" + (gatewayPorts + operatorCount + index));
            operators.add(launch(stowage("operator-" + index, container(pod, "operator"), flags)
                    .env("HOSTNAME", "operator-" + index)
                    .env("KUBECONFIG", kubeconfig)));
        }
    }

    private void startController() {
        PodSpec pod = deployed("stowage-controller");
        Path kubeconfig = plane.kubeconfigOf(pod.getServiceAccountName());
        Path socket = dir.resolve("csi.sock");
        Map<String, Object> flags = Map.of("--socket", socket, "--health-address", loopback(Ports.free(1)));
        controller = launch(stowage("controller", container(pod, "controller"), flags)
                .env(
                        "KUBECONFIG",
                        plane.kubeconfigOf(pod.getServiceAccountName(), apiServerOfProcess.apply("controller"))));
        if (SIDECARS_DIR.isEmpty() || !Files.exists(Path.of(SIDECARS_DIR, "csi-provisioner"))) {
            standIn = new StandInSidecars(kubeconfig, socket);
        }
        if (SIDECARS_DIR.isEmpty()) {
            return;
        }
        List<HostProcess> sidecars = new ArrayList<>();
        for (Container sidecar :
                pod.getContainers().subList(1, pod.getContainers().size())) {
            String name = sidecar.getName();
            if (standIn != null && !Files.exists(Path.of(SIDECARS_DIR, "csi-" + name))) {
                continue;
            }
            Map<String, Object> sidecarFlags =
                    new HashMap<>(Map.of("--csi-address", socket, "--kubeconfig", kubeconfig));
            if (name.equals("provisioner")) {
                // It has no pod to own its capacity objects.
                sidecarFlags.put("--capacity-ownerref-level", -1);
            }
            sidecars.add(
                    launch(new HostProcess(log(name), Path.of(SIDECARS_DIR, "csi-" + name), sidecar, sidecarFlags)));
        }
        // A sidecar exits whenever it loses the driver's socket, and counts on the kubelet to start it again.
        restarter = Executors.newSingleThreadScheduledExecutor();
        var _ = restarter.scheduleWithFixedDelay(() -> sidecars.forEach(HostProcess::start), 2, 2, TimeUnit.SECONDS);
    }

    /** As a kubelet would project the ConfigMap. */
    private void publishAuthority() {
        ConfigMap bundle = Wait.on("the operator's authority")
                .until(
                        plane.client().configMaps().inNamespace(NAMESPACE).withName("stowage-ca")::get,
                        Objects::nonNull);
        project("ca.crt", bundle.getData().get("ca.crt"));
    }

    /** Bound to the node, like the token that its kubelet would project. */
    static String tokenOf(ControlPlane plane, String account, String node, String audience) {
        return plane.kubectl(
                        "create",
                        "token",
                        account,
                        "-n",
                        NAMESPACE,
                        "--audience",
                        audience,
                        "--duration=2h",
                        "--bound-object-kind=Node",
                        "--bound-object-name",
                        node)
                .ok()
                .strip();
    }

    private Path project(String name, String content) {
        try {
            return Files.writeString(dir.resolve(name), content);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void startAgent(String node) {
        Map<String, Object> flags = new HashMap<>(Map.of(
                "--node",
                node,
                "--gateway",
                gatewayOfNode.apply(node),
                "--state-dir",
                dir.resolve(node).resolve("state"),
                "--backup-secrets-dir",
                dir.resolve("backup-secrets"),
                "--scratch-dir",
                dir.resolve(node).resolve("scratch"),
                "--socket",
                agentSocket(node),
                "--replication-listen",
                loopback(replicationPort(node)),
                "--iscsi-port",
                replicationPort(node) + 1,
                "--health-listen",
                loopback(replicationPort(node) + 2)));
        flags.put("--metrics-listen", loopback(replicationPort(node) + 3));
        flags.put("--tls-ca", dir.resolve("ca.crt"));
        flags.put("--tls-token", project(node + ".token", tokenOf(plane, "stowage-node", node, "stowage.io")));
        agents.add(nodes.indexOf(node), launch(stowage(node, agentContainer, flags)));
    }

    private HostProcess stowage(String name, Container container, Map<String, Object> flags) {
        return HostProcess.stowage(log(name), sourceTree.resolve("stowage"), container, flags, javaOptions);
    }

    private HostProcess launch(HostProcess process) {
        processes.add(process);
        return process.behind(plane.entrance()).start();
    }

    private PodSpec nodePod() {
        return plane.client()
                .apps()
                .daemonSets()
                .inNamespace(NAMESPACE)
                .withName("stowage-node")
                .require()
                .getSpec()
                .getTemplate()
                .getSpec();
    }

    private PodSpec deployed(String name) {
        return plane.client()
                .apps()
                .deployments()
                .inNamespace(NAMESPACE)
                .withName(name)
                .require()
                .getSpec()
                .getTemplate()
                .getSpec();
    }

    private static Container container(PodSpec pod, String name) {
        return pod.getContainers().stream()
                .filter(container -> container.getName().equals(name))
                .findFirst()
                .orElseThrow();
    }

    private Path agentSocket(String node) {
        return dir.resolve(node + ".sock");
    }

    private Path log(String name) {
        return logs.resolve(name + ".log");
    }

    private String loopback(int port) {
        return host + ":" + port;
    }

    /** The stand-in acts under the controller's account, so its requests would count as the controller's. */
    void stopSidecars() {
        try (var _ = standIn;
                var _ = restarter) {
            standIn = null;
            restarter = null;
        }
    }

    private void endProcesses() {
        stopSidecars();
        processes.forEach(HostProcess::kill);
        List.of(processes, operators, agents).forEach(List::clear);
    }

    /** The logs stay under e2e/target/logs. */
    @Override
    public void close() {
        endProcesses();
        kubelets.close();
    }
}
