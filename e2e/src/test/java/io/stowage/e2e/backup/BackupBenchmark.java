package io.stowage.e2e.backup;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.collect.Maps;
import io.stowage.backup.BackupWriter;
import io.stowage.backup.CopyProgress;
import io.stowage.backup.Keyring;
import io.stowage.backup.Repository;
import io.stowage.backup.SnapshotContent;
import io.stowage.backup.format.BackupName;
import io.stowage.backup.format.Layout;
import io.stowage.backup.format.Manifest;
import io.stowage.backup.format.Series;
import io.stowage.backup.objects.Credentials;
import io.stowage.backup.objects.ObjectStore;
import io.stowage.backup.objects.ObjectStores;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Tags;
import io.stowage.e2e.fixture.TestCluster;
import io.stowage.replica.ByteRange;
import io.stowage.replica.ChangeList;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Encrypted backups to MinIO over HTTPS, 30 ms away, from an agent with the chart's limits. {@code -Dbackup.profile=DIR} keeps a flight
 * recording of each transfer.
 */
@Tag(Minio.TAG)
@Tag(Tags.BENCHMARK)
class BackupBenchmark {
    private static final int MIB = MirroredVolume.MIB;
    private static final String PROFILE_DIR = System.getProperty("backup.profile", "");

    @TempDir
    static Path dir;

    private static Minio minio;
    private static Relay relay;
    private static TestCluster cluster;
    private static Path credentials;
    private static Path key;

    @BeforeAll
    static void start() throws IOException {
        minio = new Minio(dir.resolve("minio"), true);
        relay = new Relay(minio.port, Duration.ofMillis(30));
        credentials = Files.writeString(minio.fullAccess(), "AWS_CA_BUNDLE=ca.crt\n", StandardOpenOption.APPEND);
        key = Files.writeString(dir.resolve("key"), "5eed".repeat(16));
        cluster = TestCluster.up(dir.resolve("cluster"), 1, "16Gi");
    }

    @AfterAll
    static void stop() throws IOException {
        try (var _ = minio;
                var _ = relay;
                var _ = cluster) {
            // Closes all, whichever fails.
        }
    }

    private static String backup(Object... args) {
        return Verbs.run(
                        cluster,
                        Stream.concat(Stream.of("backup"), Stream.of(args)).toArray())
                .ok();
    }

    private static void createPolicy(String name, int keep, Object... options) {
        backup(
                "policy",
                "create",
                name,
                "--volume",
                name,
                "--schedule",
                "never",
                "--keep",
                keep,
                "--keep-snapshots",
                1,
                "--to",
                "s3://" + Minio.BUCKET + "/" + name,
                "--endpoint",
                "127.0.0.1:" + relay.port(),
                "--credentials-file",
                credentials,
                "--key-file",
                key,
                List.of(options));
    }

    private static MirroredVolume filled(String name, int mebibytes) throws IOException {
        MirroredVolume volume = new MirroredVolume(cluster, dir, name, mebibytes);
        for (long at = 0; at < mebibytes; at += 64) {
            volume.write(at * MIB, 64 * MIB);
        }
        return volume;
    }

    @Test
    void aFullBackupAndItsRestore() throws IOException {
        int mebibytes = 2048;
        MirroredVolume volume = filled("fast", mebibytes);
        createPolicy("fast", 2);
        measure("backup", mebibytes, () -> backup("run", "fast"));
        measure(
                "restore",
                mebibytes,
                () -> backup("restore", "fast", "--as", "again", "--replicas", 1, "--policy", "fast"));
        MirroredVolume.assertHolds(cluster.attach("again", "node-1"), dir.resolve("fast.img"));

        volume.write(0, 128 * MIB);
        createPolicy("fast", 2, "--replace", "--bandwidth-limit", "16M");
        measure("backup at 16 MB/s", 128, () -> backup("run", "fast"));
    }

    private static void measure(String what, int mebibytes, Runnable job) {
        Map<String, Long> processes = new TreeMap<>(Map.of(
                "agent",
                cluster.pid("node-1"),
                "MinIO",
                minio.pid(),
                "relay",
                ProcessHandle.current().pid()));
        Path jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd");
        if (!PROFILE_DIR.isEmpty()) {
            Exec.of(jcmd, cluster.pid("node-1"), "JFR.start", "name=job", "settings=profile")
                    .ok();
        }
        Map<String, Double> before = Map.copyOf(Maps.transformValues(processes, BackupBenchmark::cpuSeconds));
        double seconds = secondsOf(job);
        System.out.printf(
                "%s: %.0f MB/s; cores: %s%n",
                what,
                mebibytes * (MIB / 1e6) / seconds,
                Maps.transformEntries(
                        processes, (name, pid) -> "%.2f".formatted((cpuSeconds(pid) - before.get(name)) / seconds)));
        if (!PROFILE_DIR.isEmpty()) {
            Exec.of(
                            jcmd,
                            cluster.pid("node-1"),
                            "JFR.stop",
                            "name=job",
                            "filename=" + Path.of(PROFILE_DIR, what.replaceAll("\\W", "-") + ".jfr"))
                    .ok();
        }
    }

    private static double cpuSeconds(long pid) {
        return ProcessHandle.of(pid)
                        .orElseThrow()
                        .info()
                        .totalCpuDuration()
                        .orElseThrow()
                        .toMillis()
                / 1e3;
    }

    private static double secondsOf(Runnable job) {
        long startNanos = System.nanoTime();
        job.run();
        return (System.nanoTime() - startNanos) / 1e9;
    }

    @Test
    void aHundredScatteredChanges() throws Exception {
        long size = 256 * MIB;
        MirroredVolume volume = filled("churned", 256);
        createPolicy("churned", 7);
        backup("run", "churned");
        long addedMax = 0;
        Map<String, Path> lastSeven = new TreeMap<>();
        for (int round = 1; round <= 100; round++) {
            volume.scatter((int) (size / 4096 / 100));
            JsonNode copied = new ObjectMapper()
                    .readTree(backup("run", "churned", "-o", "json"))
                    .at("/status/volumes/0");
            addedMax = Math.max(addedMax, copied.path("uploadedBytes").asLong());
            if (round > 93) {
                lastSeven.put(copied.path("lastBackup").asText(), volume.remember());
            }
        }
        System.out.printf(
                "a backup added at most %.2f%%; the bucket holds %.2f times the volume%n",
                100.0 * addedMax / size, (double) minio.bytes("churned/") / size);
        lastSeven.forEach((id, image) -> {
            backup("restore", "churned", "--backup", id, "--as", "at-" + id, "--replicas", 1, "--policy", "churned");
            MirroredVolume.assertHolds(cluster.attach("at-" + id, "node-1"), image);
            cluster.remove("at-" + id);
        });
    }

    /** The earlier backups are written here, straight to the server, as an hourly policy would have left them. */
    @Test
    void twoThousandBackups() throws Exception {
        int count = 2000;
        MirroredVolume volume = filled("many", 64);
        createPolicy("many", count);
        Series series = new Series(
                "many", cluster.volume("many").at("/status/record/volumeId").asText(), "many");
        ObjectStore store = ObjectStores.open(
                "s3://" + Minio.BUCKET + "/many",
                "https://127.0.0.1:" + minio.port,
                "",
                () -> Credentials.read(credentials));
        try (Repository repository = new Repository(store, Keyring.read(key))) {
            for (int hour = 0; hour < count; hour++) {
                Instant time = Instant.now().minus(Duration.ofHours(count - hour));
                new BackupWriter(
                                repository,
                                BackupName.of(series, time),
                                Layout.of(64 * MIB),
                                new OneNewBlock(hour),
                                new CopyProgress())
                        .write(new Manifest.Origin("" + hour, "ext4", "", ""), Manifest.Moment.dated(time));
            }
        }
        backup("run", "many");
        volume.scatter(10);
        System.out.printf(
                "with %d backups: listing takes %.1f s, and one more backup %.1f s%n",
                count,
                secondsOf(() -> assertThat(cluster.stowage("backup", "list", "--policy", "many")
                                .ok()
                                .lines())
                        .hasSize(count + 1)),
                secondsOf(() -> backup("run", "many")));
    }

    private record OneNewBlock(int block) implements SnapshotContent {
        @Override
        public byte[] read(List<ByteRange> ranges) {
            byte[] ones =
                    new byte[(int) ranges.stream().mapToLong(ByteRange::length).sum()];
            Arrays.fill(ones, (byte) 1);
            return ones;
        }

        @Override
        public Optional<ChangeList> changes(String baseId, ByteRange within) {
            return Optional.of(
                    new ChangeList(within.end(), List.of(new ByteRange(block * 4096L, (block + 1) * 4096L))));
        }
    }
}
