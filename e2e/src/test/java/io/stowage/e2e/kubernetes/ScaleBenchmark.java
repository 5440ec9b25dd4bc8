package io.stowage.e2e.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.grpc.ManagedChannel;
import io.stowage.crds.Sizes;
import io.stowage.csi.v1.ControllerGrpc;
import io.stowage.csi.v1.GetCapacityRequest;
import io.stowage.csi.v1.ListVolumesRequest;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Footprint;
import io.stowage.e2e.fixture.Tags;
import io.stowage.e2e.scale.AuditLog;
import io.stowage.protocol.UnixSockets;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/**
 * The control plane of a large cluster: {@code ./run-tests --only ScaleBenchmark -Dagents=100 -Dvolumes=10000}. Two
 * operators and the controller run with the chart's options for the JVM, against a real API server. The agents are
 * {@linkplain io.stowage.e2e.scale simulated}. The chart's memory limits are compared with the peaks, not enforced.
 */
@Tag(Tags.KUBERNETES)
@Tag(Tags.BENCHMARK)
class ScaleBenchmark {
    private static final int AGENTS = Integer.getInteger("agents", 100);
    private static final int VOLUMES = Integer.getInteger("volumes", 10_000);
    private static final Duration IDLING = Duration.ofSeconds(Integer.getInteger("idleSeconds", 70));
    private static final Duration SETTLING = Duration.ofSeconds(20);
    private static final Duration WRITING = Duration.ofSeconds(20);
    private static final Duration PAUSE_TARGET = Duration.ofSeconds(15);

    private interface Phase {
        void run() throws IOException, InterruptedException;
    }

    private final SoftAssertions targets = new SoftAssertions();

    @TempDir(cleanup = CleanupMode.ON_SUCCESS)
    private Path dir;

    private ControlPlane plane;
    private Installation stowage;
    private SimulatedCluster cluster;

    @Test
    void volumesComeUpRestAndOutliveANode() throws IOException, InterruptedException {
        System.out.printf(
                "%d agents, %d volumes; load average %s%n",
                AGENTS, VOLUMES, Exec.read(Path.of("/proc/loadavg")).split(" ", 2)[0]);
        try (var started = ControlPlane.trustingItsNodes(dir.resolve("plane"));
                var installed = new Installation(started, dir, 0, 2)) {
            plane = started;
            stowage = installed;
            stowage.useTheChartsJavaOptions();
            stowage.kubelets().stopHeartbeats();
            cluster = new SimulatedCluster(plane, stowage, AGENTS);
            try (var _ = cluster) {
                measureAll();
            }
        }
        targets.assertAll();
    }

    private void measureAll() throws IOException, InterruptedException {
        measure("pools ready", cluster::startAgents);
        int terms = leaseTransitions();
        measureMemory();
        measure("all volumes Healthy", () -> cluster.createVolumes(VOLUMES));
        measure("all volumes attached", cluster::attachVolumes);
        cluster.awaitGuards();
        measure("settling", () -> Thread.sleep(SETTLING));
        targets.assertThat(measure("idle", () -> Thread.sleep(IDLING)))
                .as("the requests while idle")
                .isNotEmpty()
                .allMatch(AuditLog.Request::watchOrLease);
        measureMemory();

        cluster.agents().startWriting();
        measure("volumes being written", () -> Thread.sleep(WRITING));
        measure("a node lost", this::loseNode);
        targets.assertThat(leaseTransitions()).as("changes of the leader").isEqualTo(terms);
        measure("a scrape", stowage::metrics);
        measureMemory();

        HostProcess leader = stowage.leader();
        measure("the leader killed, and all agents on one operator", () -> {
            leader.kill();
            Wait.on("a new leader").until(() -> !stowage.leader().equals(leader));
            Wait.on("the agents").until(() -> cluster.agents().connected() == AGENTS - 1);
        });
        measure("one more volume Healthy", () -> cluster.createVolumes(1));
        measure("the operator and the controller started again", () -> {
            stowage.controller().kill();
            stowage.restartEnded();
            listVolumesAtTheController();
            Wait.on("the operators")
                    .ignoreExceptions()
                    .until(() -> stowage.operatorReadiness(0) == 200 && stowage.operatorReadiness(1) == 200);
            Wait.on("metrics").ignoreExceptions().until(() -> stowage.metrics().size() > 2 * VOLUMES);
        });
        measureMemory();
    }

    private void loseNode() {
        SimulatedCluster.Loss loss = cluster.loseNode();
        reportPauses("with a replica there", loss.attachedElsewhere());
        reportPauses("used there, and attached anew", loss.attachedThere());
        cluster.awaitLossNoticed();
    }

    private void reportPauses(String which, Map<String, Duration> pauses) {
        Duration longest = Collections.max(pauses.values());
        System.out.printf(
                "%d volumes %s write again after %.1f to %.1f s%n",
                pauses.size(), which, seconds(Collections.min(pauses.values())), seconds(longest));
        targets.assertThat(longest).as("the longest pause of volumes " + which).isLessThan(PAUSE_TARGET);
    }

    /** The capacity waits for the controller's cache, and the list then reads all volumes once more. */
    private void listVolumesAtTheController() {
        ManagedChannel channel = UnixSockets.connect(dir.resolve("csi.sock"));
        try {
            var controller = ControllerGrpc.newBlockingStub(channel);
            Wait.on("the controller")
                    .ignoreExceptions()
                    .until(() -> controller
                                    .getCapacity(GetCapacityRequest.getDefaultInstance())
                                    .getAvailableCapacity()
                            > 0);
            assertThat(controller
                            .listVolumes(ListVolumesRequest.newBuilder()
                                    .setMaxEntries(1)
                                    .build())
                            .getEntriesList())
                    .hasSize(1);
        } finally {
            channel.shutdownNow();
        }
    }

    /** Prints the phase's time, the processes' CPU time and the requests, and returns the kinds of request. */
    private Set<AuditLog.Request> measure(String title, Phase phase) throws IOException, InterruptedException {
        Map<Long, Duration> cpuBefore = new LinkedHashMap<>();
        pids().values().forEach(pid -> cpuBefore.put(pid, cpuTime(pid)));
        int lateBefore = cluster.agents().slowChecks();
        Instant start = Instant.now();
        phase.run();
        System.out.printf("%s: %.1f s%n  CPU:", title, seconds(Duration.between(start, Instant.now())));
        pids().forEach((name, pid) -> System.out.printf(
                " %s %.1f s;", name, seconds(cpuTime(pid).minus(cpuBefore.getOrDefault(pid, Duration.ZERO)))));
        System.out.printf(
                "%n  late answers to agents' checks: %d%n", cluster.agents().slowChecks() - lateBefore);
        Map<AuditLog.Request, Integer> requests = cluster.requests().take();
        requests.forEach((request, count) -> System.out.printf("  %7d %s%n", count, request));
        return requests.keySet();
    }

    private void measureMemory() throws IOException {
        JsonNode values = Manifests.YAML.readTree(
                ControlPlane.CHART.resolve("values.yaml").toFile());
        processes().forEach((name, process) -> {
            Footprint memory = Footprint.of(process.pid());
            JsonNode chart = values.get(name.split("-", 2)[0]);
            String limit = chart.at("/resources/limits/memory").asText();
            System.out.printf(
                    "%s%s: %d MiB of live heap (%s); at most %d MiB resident (limit %s)%n",
                    name,
                    process.equals(stowage.leader()) ? ", the leader" : "",
                    memory.heapKib() >> 10,
                    chart.get("javaOptions").asText(),
                    memory.peakResidentKib() >> 10,
                    limit);
            targets.assertThat(memory.peakResidentKib() << 10).as(name).isLessThan(Sizes.parse(limit));
        });
    }

    private Map<String, HostProcess> processes() {
        Map<String, HostProcess> processes = new LinkedHashMap<>();
        stowage.operators().forEach(operator -> processes.put("operator-" + processes.size(), operator));
        processes.put("controller", stowage.controller());
        return processes;
    }

    private Map<String, Long> pids() {
        Map<String, Long> pids = new LinkedHashMap<>();
        processes().forEach((name, process) -> {
            if (process.alive()) {
                pids.put(name, process.pid());
            }
        });
        for (String name : new String[] {"kube-apiserver", "etcd", "kube-controller-manager"}) {
            pids.put(
                    name,
                    Long.valueOf(Exec.read(plane.dir().resolve(name + ".pid")).strip()));
        }
        pids.put("benchmark", ProcessHandle.current().pid());
        return pids;
    }

    private int leaseTransitions() {
        return plane.client()
                .leases()
                .inNamespace(ControlPlane.NAMESPACE)
                .withName("stowage-operator")
                .require()
                .getSpec()
                .getLeaseTransitions();
    }

    private static Duration cpuTime(long pid) {
        return ProcessHandle.of(pid)
                .flatMap(process -> process.info().totalCpuDuration())
                .orElse(Duration.ZERO);
    }

    private static double seconds(Duration time) {
        return time.toMillis() / 1e3;
    }
}
