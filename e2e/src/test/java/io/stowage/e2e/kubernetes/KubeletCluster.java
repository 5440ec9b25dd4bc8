package io.stowage.e2e.kubernetes;

import static io.stowage.e2e.kubernetes.ControlPlane.NAMESPACE;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Stopwatch;
import io.fabric8.kubernetes.api.model.storage.CSINodeDriver;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Guest;
import io.stowage.e2e.fixture.GuestNetwork;
import io.stowage.e2e.fixture.Repo;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.function.Executable;

/**
 * A cluster whose nodes guest-1, guest-2 and so on are emulated machines with real kubelets. Emulation is slow, so the
 * operator, the CSI controller and the agents of node-1, node-2 and so on run on the host, in the guests' namespace.
 */
final class KubeletCluster implements AutoCloseable {
    static final Duration PATIENCE = Duration.ofMinutes(15);

    // Compiled code must be translated again by the emulator, so only the hottest methods repay it.
    private static final String VALUES = """
            operator: {replicas: 0}
            controller: {replicas: 0}
            node:
              nodeSelector: {emulated: "true"}
              agent:
                javaOptions: -Xmx256m -XX:MaxDirectMemorySize=512m -XX:TieredStopAtLevel=1 -XX:CompileThresholdScaling=20
              plugin:
                javaOptions: -Xmx64m -XX:TieredStopAtLevel=1 -XX:CompileThresholdScaling=20
                resources: {requests: {cpu: 100m}}
            """;

    private final Path dir;
    private final FileChannel turn = awaitTurn();
    private final GuestNetwork network = new GuestNetwork();
    private final Map<String, Guest> guests = new ConcurrentSkipListMap<>();
    private final Set<String> logsKept = new HashSet<>();
    private ControlPlane plane;
    private Installation stowage;

    KubeletCluster(Path dir) {
        this.dir = dir;
    }

    /** One cluster runs at a time, since guests that share their cores miss the product's own time limits. */
    private static FileChannel awaitTurn() {
        try {
            FileChannel file = FileChannel.open(Repo.root().resolve("e2e/target/kubelets.lock"), CREATE, WRITE);
            file.lock();
            return file;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Runs a source tree's image/build, and returns its output. It writes to a fixed place, so tests take turns. */
    static String buildImage(Path tree, Path archive, Object... args) {
        String script = "image/build \"$@\" && cp image/target/stowage.tar \"$0\"";
        return Exec.of("flock", "--close", "image/build", "sh", "-c", script, archive)
                .args(args)
                .in(tree)
                .timeout(PATIENCE)
                .ok();
    }

    static void step(String name, Executable step) throws Throwable {
        Stopwatch time = Stopwatch.createStarted();
        step.execute();
        System.out.println(name + ": " + time.elapsed().toSeconds() + " s");
    }

    static ConditionFactory slowly(String what) {
        return Wait.on(what).atMost(PATIENCE).pollInterval(Duration.ofSeconds(1));
    }

    /** Each guest has the images of these archives, and also reaches these ports of the host's loopback. */
    void start(int guestCount, int hostNodeCount, List<Path> images, int... hostPorts) {
        plane = new ControlPlane(dir.resolve("plane"), network.entrance());
        network.forwardIn(plane.port());
        IntStream.of(hostPorts).forEach(network::forwardOut);
        stowage = new Installation(plane, dir, hostNodeCount, 1);
        plane.kubectl("taint", "nodes", "--all", "runs-no-pods:NoSchedule").ok();

        IntStream.Builder ports = IntStream.builder().add(plane.port()).add(stowage.gatewayPort());
        IntStream.of(hostPorts).forEach(ports);
        plane.store().nodes().forEach(node -> ports.add(stowage.replicationPort(node.name())));
        int[] reachable = ports.build().toArray();
        Path disk = dir.resolve("node.img");
        Exec.of(Repo.tool("guest-node"), "pack", disk).args(images.toArray()).ok();
        CompletableFuture.allOf(IntStream.rangeClosed(1, guestCount)
                        .mapToObj(number -> CompletableFuture.runAsync(
                                () -> addGuest(number, disk, reachable), Thread.ofPlatform()::start))
                        .toArray(CompletableFuture<?>[]::new))
                .join();
    }

    private void addGuest(int number, Path disk, int[] ports) {
        String name = "guest-" + number;
        Guest guest = Guest.startIn(network, number, dir.resolve(name), disk, ports);
        guests.put(name, guest);
        guest.join(plane.dir());
        plane.kubectl("label", "node", name, "emulated=true").ok();
    }

    /** Returns when the guests can mount volumes. The arguments go to Helm. */
    void install(Object... helmArgs) throws IOException {
        Path values = Files.writeString(dir.resolve("values.yaml"), VALUES);
        stowage.install(
                "2Gi",
                Stream.concat(Stream.of("--values", values), Stream.of(helmArgs))
                        .toArray());
        plane.apply("""
                apiVersion: discovery.k8s.io/v1
                kind: EndpointSlice
                metadata: {name: host, namespace: stowage, labels: {kubernetes.io/service-name: stowage-gateway}}
                addressType: IPv4
                endpoints: [{addresses: [10.0.2.100]}]
                ports: [{name: gateway, port: %d}]
                """.formatted(stowage.gatewayPort()));
        awaitNodePods();
    }

    /** Waits until each guest runs the DaemonSet as it is now, is ready, and has its plugin registered. */
    void awaitNodePods() {
        plane.kubectl("rollout", "status", "-n", NAMESPACE, "daemonset/stowage-node")
                .timeout(PATIENCE.multipliedBy(guests.size()))
                .ok();
        slowly("the node plugins to register")
                .ignoreExceptions()
                .untilAsserted(() -> guests.keySet().forEach(this::pluginOf));
    }

    /** Throws unless the plugin has registered. */
    CSINodeDriver pluginOf(String node) {
        return plane.client()
                .storage()
                .v1()
                .csiNodes()
                .withName(node)
                .require()
                .getSpec()
                .getDrivers()
                .getFirst();
    }

    /** Both ask the API server to dial the guests. That node must serve a volume. */
    void assertDoctorAndTopReachTheGuests(String servingNode) {
        // An emulated agent may be too slow for a first request, while it loads classes.
        Wait.on("the guests' agents to answer").untilAsserted(() -> {
            // It also reports that operator and controller have no pods.
            String findings = plane.stowage("doctor").run().out();
            assertThat(guests.keySet())
                    .allSatisfy(node -> assertThat(findings)
                            .containsPattern(node + " .*gateway")
                            .doesNotContainPattern("FAIL .* on " + node));
            assertThat(plane.stowage("top", "--interval=1s").ok()).containsPattern("VOLUME .*\n\\S+ .*" + servingNode);
        });
    }

    ControlPlane plane() {
        return plane;
    }

    Installation stowage() {
        return stowage;
    }

    Set<String> guestNames() {
        return guests.keySet();
    }

    Guest guest(String name) {
        return guests.get(name);
    }

    /** The logs of the guests' pods and kernels join those of the installation. */
    @Override
    public void close() throws IOException {
        try (turn;
                network;
                var _ = plane;
                var _ = stowage) {
            try {
                keepLogs();
            } finally {
                guests.values().forEach(Guest::close);
            }
        }
    }

    private void keepLogs() throws IOException {
        if (stowage == null) {
            return;
        }
        Path kept = Files.createDirectories(stowage.logs());
        Files.writeString(
                kept.resolve("events.log"), plane.kubectl("events", "-A").run().out());
        for (String name : guests.keySet()) {
            keepLogsOf(name);
        }
    }

    /** Only the first call counts, so make it before a guest goes for good. */
    void keepLogsOf(String name) throws IOException {
        Path kept = Files.createDirectories(stowage.logs()).resolve(name + ".log");
        if (logsKept.add(name)) {
            Files.writeString(
                    kept,
                    guest(name)
                            .command("bash", "-c", "tail -n 500 /var/log/pods/*/*/*.log; dmesg | tail -n 100")
                            .run()
                            .out());
        }
    }
}
