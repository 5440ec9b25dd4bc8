package io.stowage.e2e.monitoring;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.stowage.admin.AgentClient;
import io.stowage.cli.local.LocalCluster;
import io.stowage.crds.AttachmentRequest;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.Sizes;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Lunload;
import io.stowage.e2e.fixture.Repo;
import io.stowage.e2e.fixture.Tags;
import io.stowage.e2e.fixture.TestCluster;
import io.stowage.e2e.fixture.Wait;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The processor time and memory of node-1's agent, which has every target, with TLS, 8 loops and the chart's JVM options. */
@Tag(Tags.BENCHMARK)
@Tag(Tags.LIBISCSI)
class FootprintBenchmark {
    private static final String NODE = "node-1";
    private static final Duration SCRAPE_INTERVAL = Duration.ofSeconds(30);
    private static final int IDLE_SCRAPES = 2;

    @TempDir
    Path dir;

    private String javaOptions;
    private long limitMib;

    @BeforeEach
    void readTheChart() throws IOException {
        JsonNode agent = new YAMLMapper()
                .readTree(Repo.root().resolve("charts/stowage/values.yaml").toFile())
                .at("/node/agent");
        javaOptions = agent.get("javaOptions").asText();
        limitMib = Sizes.parse(agent.at("/resources/limits/memory").asText()) >> 20;
    }

    /** Each volume has been written and read, and keeps a session that only pings, as the kernel's would. */
    @Test
    void idleWithTenVolumes() throws Exception {
        try (TestCluster cluster = up(3, "1Gi");
                LocalCluster local = cluster.open();
                IdleSessions sessions = new IdleSessions()) {
            for (String volume : attach(local, 10, 64 << 20, 3)) {
                use(local, volume, "32m");
                sessions.open(url(local, volume));
            }
            idle(local, 1);
            long start = System.nanoTime();
            Duration before = processorTime(local);
            idle(local, IDLE_SCRAPES);
            double percent = 100.0 * processorTime(local).minus(before).toNanos() / (System.nanoTime() - start);
            sessions.assertAlive();

            System.out.printf("ten idle volumes: %.2f%% of a core%n", percent);
            assertThat(report("ten idle volumes", local).residentMib()).isLessThanOrEqualTo(256);
            assertThat(percent).isLessThanOrEqualTo(1);
        }
    }

    @Test
    void fiveHundredVolumes() {
        try (TestCluster cluster = up(3, "3Gi");
                LocalCluster local = cluster.open()) {
            attach(local, 500, 4 << 20, 3).forEach(volume -> use(local, volume, "1m"));
            Http metrics = Http.get(local.metricsAddress(NODE), "/metrics");
            assertThat(metrics.sum("stowage_volume_io_bytes_total", "op=\"write\""))
                    .isEqualTo(500 << 20);

            System.out.printf(
                    "500 volumes: %d series%n",
                    metrics.body().lines().filter(line -> !line.startsWith("#")).count());
            assertThat(report("500 volumes", local).peakMib()).isLessThan(limitMib);
        }
    }

    /** The writes are spread evenly, so that each takes a page and a region of marks of its own. */
    @Test
    void aThinVolumeOfTenTebibytes() {
        try (TestCluster cluster = up(1, "110Gi");
                LocalCluster local = cluster.open()) {
            local.store()
                    .pools()
                    .edit(NODE, pool -> pool.withSpec(pool.getSpec().withOvercommitPercent(10_000)));
            String volume = attach(local, 1, 10L << 40, 1).getFirst();
            Lunload lunload = new Lunload(dir.resolve("ledger"), Long.toString(10L << 40));
            assertThat(lunload.fill(url(local, volume), "--scatter", 65_536).writes())
                    .isEqualTo(65_536);

            assertThat(report("a thin volume of 10 TiB", local).peakMib()).isLessThan(limitMib);
        }
    }

    /** The options come after the local cluster's own, and -Xms0 gives the first heap back to the JVM's choice. */
    private TestCluster up(int nodes, String poolSize) {
        return TestCluster.upWith(
                Repo.launcher(),
                dir.resolve("cluster"),
                nodes,
                poolSize,
                up -> up.args("--tls", "--loops=8").env("STOWAGE_JAVA_OPTS", "-Xms0 " + javaOptions));
    }

    private static List<String> attach(LocalCluster local, int count, long sizeBytes, int replicas) {
        List<String> names =
                IntStream.range(0, count).mapToObj(number -> "volume-" + number).toList();
        BlockVolumeSpec spec = BlockVolumeSpec.of(sizeBytes, replicas).withAttachment(AttachmentRequest.to(NODE));
        names.forEach(name -> local.store().volumes().create(BlockVolume.of(name, spec)));
        for (String name : names) {
            Wait.until(
                    name + " to be served",
                    () -> local.store().volumes().get(name).orElseThrow().servingOn(NODE));
        }
        return names;
    }

    private void use(LocalCluster local, String volume, String size) {
        Lunload lunload = new Lunload(dir.resolve(volume + ".ledger"), size);
        String url = url(local, volume);
        lunload.fill(url);
        lunload.check(url);
    }

    private static String url(LocalCluster local, String volume) {
        return AgentClient.url(local.agent(NODE).lun(volume));
    }

    /** With the chart's two probes, and a scrape. */
    private static void idle(LocalCluster local, int scrapes) throws InterruptedException {
        int rounds = 6;
        for (int round = 0; round < scrapes * rounds; round++) {
            Thread.sleep(SCRAPE_INTERVAL.dividedBy(rounds));
            assertThat(Http.get(local.healthAddress(NODE), "/readyz").status()).isEqualTo(200);
            if (round % 2 == 0) {
                assertThat(Http.get(local.healthAddress(NODE), "/livez").status())
                        .isEqualTo(200);
            }
            if (round % rounds == 0) {
                assertThat(Http.get(local.metricsAddress(NODE), "/metrics").status())
                        .isEqualTo(200);
            }
        }
    }

    private static Duration processorTime(LocalCluster local) {
        return ProcessHandle.of(local.pid(NODE).orElseThrow())
                .orElseThrow()
                .info()
                .totalCpuDuration()
                .orElseThrow();
    }

    private record Memory(long residentMib, long peakMib) {}

    private static Memory report(String what, LocalCluster local) {
        String status = Exec.read(Path.of("/proc/" + local.pid(NODE).orElseThrow() + "/status"));
        Memory memory = new Memory(mebibytes(status, "VmRSS:"), mebibytes(status, "VmHWM:"));
        System.out.printf("%s: %d MiB resident, %d MiB at the peak%n", what, memory.residentMib(), memory.peakMib());
        return memory;
    }

    private static long mebibytes(String status, String field) {
        String line = status.lines()
                .filter(text -> text.startsWith(field))
                .findFirst()
                .orElseThrow();
        return Long.parseLong(line.replaceAll("\\D", "")) >> 10;
    }
}
