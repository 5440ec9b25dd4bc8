package io.stowage.e2e.release;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.bench.initiator.Initiator;
import io.stowage.bench.initiator.Load;
import io.stowage.bench.initiator.LunUrl;
import io.stowage.bench.initiator.Request;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Tags;
import io.stowage.e2e.fixture.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.ToDoubleFunction;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Kills the target's agent of a busy volume with three replicas and TLS, and measures from the start of the new
 * process to the first write that it answers. The initiator tries to log in every 100 ms.
 */
@Tag(Tags.BENCHMARK)
class RestartBenchmark {
    private static final int ROUNDS = Integer.getInteger("rounds", 5);
    private static final double SECONDS_MAX = 3;
    private static final int VOLUME_BYTES = 128 << 20;
    private static final int BLOCK_BYTES = 4096;
    private static final int DEPTH = 16;
    private static final int WRITES_BEFORE_KILL = 1000;
    private static final String RELEASE = "archive and image";

    @TempDir
    Path dir;

    private ProcessHandle agent;

    private record Restart(double seconds, double cpuSeconds, double residentMebibytes) {}

    @Test
    void aKilledAgentServesAgainWithinThreeSeconds() throws Exception {
        Archive archive = Archive.unpackInto(dir.resolve("archive"));
        Map<String, List<Restart>> results = new LinkedHashMap<>();
        try (TestCluster cluster = TestCluster.upWithTls(dir.resolve("cluster"), 3, "512Mi", "24h")) {
            cluster.create("busy", String.valueOf(VOLUME_BYTES), 3);
            LunUrl url = LunUrl.parse(cluster.attach("busy", "node-1"), Map.of());
            agent = ProcessHandle.of(cluster.pid("node-1")).orElseThrow();
            Map<String, Exec> ways = waysToStart(archive, cluster.dir().resolve("node-1"));
            List<Exec.Running> started = new ArrayList<>();
            try (Initiator initiator = Initiator.connect(url, Duration.ofMinutes(3))) {
                for (int round = 0; round < ROUNDS; round++) {
                    for (var way : ways.entrySet()) {
                        cluster.awaitPhase("busy", "Healthy");
                        var load = new KillingLoad(initiator, () -> {
                            started.add(way.getValue().start());
                            agent = started.getLast().process().toHandle();
                        });
                        initiator.run(load, DEPTH, BLOCK_BYTES);
                        results.computeIfAbsent(way.getKey(), _ -> new ArrayList<>())
                                .add(load.restart);
                    }
                }
            } catch (IOException e) {
                throw new AssertionError(
                        started.isEmpty()
                                ? "no agent was killed"
                                : started.getLast().output(),
                        e);
            } finally {
                started.forEach(Exec.Running::close);
            }
        }
        results.forEach((way, restarts) -> System.out.printf(
                "%-22s first write after %s s, using %s s of CPU and %s MiB%n",
                way,
                spread(restarts, Restart::seconds),
                spread(restarts, Restart::cpuSeconds),
                spread(restarts, Restart::residentMebibytes)));
        assertThat(results.get(RELEASE))
                .allSatisfy(restart -> assertThat(restart.seconds()).isLessThanOrEqualTo(SECONDS_MAX));
    }

    /** The commands run without {@code local start}, whose own JVM would compete with the agent. */
    private Map<String, Exec> waysToStart(Archive archive, Path nodeDir) {
        List<String> local = Arrays.asList(
                Exec.read(Path.of("/proc/" + agent.pid() + "/cmdline")).split("\0"));
        Object[] arguments = local.subList(local.indexOf("agent"), local.size()).toArray();
        // As in a container with the chart's limit.
        String memory = "-Xms16m -Xmx256m -XX:MaxDirectMemorySize=512m ";
        Map<String, Exec> ways = new LinkedHashMap<>();
        ways.put(RELEASE, Exec.of(archive.launcher()).args(arguments).env("STOWAGE_JAVA_OPTS", memory));
        ways.put(
                "without their cache",
                Exec.of(archive.launcher()).args(arguments).env("STOWAGE_JAVA_OPTS", memory + "-Xshare:off"));
        ways.put("./stowage local", Exec.of(local.toArray()).in(nodeDir));
        for (String option : System.getProperty("compare", "").split(",", -1)) {
            if (!option.isEmpty()) {
                ways.put(option, Exec.of(archive.launcher()).args(arguments).env("STOWAGE_JAVA_OPTS", memory + option));
            }
        }
        return ways;
    }

    private static String spread(List<Restart> restarts, ToDoubleFunction<Restart> figure) {
        double[] sorted = restarts.stream().mapToDouble(figure).sorted().toArray();
        return "%.2f (%.2f to %.2f)".formatted(sorted[sorted.length / 2], sorted[0], sorted[sorted.length - 1]);
    }

    /** Writes at random, kills the agent with writes in flight, and ends when the next one has answered. */
    private final class KillingLoad implements Load {
        private final Random random = new Random();
        private final Initiator initiator;
        private final Runnable start;
        private final int reloginsBefore;
        private int writes;
        private long startedNanos;
        private Restart restart;

        KillingLoad(Initiator initiator, Runnable start) {
            this.initiator = initiator;
            this.start = start;
            reloginsBefore = initiator.relogins();
        }

        @Override
        public boolean next(Request request) {
            request.data().putLong(0, random.nextLong());
            request.write((long) random.nextInt(VOLUME_BYTES / BLOCK_BYTES) * BLOCK_BYTES, BLOCK_BYTES, false);
            return restart == null;
        }

        @Override
        public void completed(Request request, long nowNanos) {
            if (++writes == WRITES_BEFORE_KILL) {
                Exec.kill(agent);
                startedNanos = System.nanoTime();
                start.run();
            } else if (restart == null && writes > WRITES_BEFORE_KILL && initiator.relogins() > reloginsBefore) {
                restart = new Restart(
                        (nowNanos - startedNanos) / 1e9,
                        agent.info().totalCpuDuration().orElseThrow().toMillis() / 1e3,
                        residentKibibytes() / 1024.0);
            }
        }
    }

    private long residentKibibytes() {
        try {
            return Files.readAllLines(Path.of("/proc/" + agent.pid() + "/status")).stream()
                    .filter(line -> line.startsWith("VmRSS:"))
                    .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
                    .sum();
        } catch (IOException e) {
            throw new AssertionError("the agent has ended", e);
        }
    }
}
