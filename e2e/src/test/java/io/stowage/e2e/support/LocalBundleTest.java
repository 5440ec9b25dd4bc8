package io.stowage.e2e.support;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.cli.local.LocalCluster;
import io.stowage.crds.BackupMarks;
import io.stowage.crds.BackupPlace;
import io.stowage.crds.BackupPolicy;
import io.stowage.crds.BlockVolume;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Ports;
import io.stowage.e2e.fixture.TestCluster;
import io.stowage.e2e.fixture.Wait;
import io.stowage.protocol.LunIdentity;
import io.stowage.resources.ResourceKind;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HexFormat;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;

/** The support bundle of a local cluster that has every secret that such a cluster can have. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class LocalBundleTest {
    private static final Map<String, String> SECRETS = new TreeMap<>();

    @TempDir
    static Path dir;

    private static TestCluster cluster;

    @BeforeAll
    static void start() {
        cluster = TestCluster.up(
                dir.resolve("cluster"),
                2,
                "128Mi",
                up -> up.args("--tls")
                        .env("JAVA_TOOL_OPTIONS", "-Dplanted=" + plant("an option that the JVM echoes"))
                        .env("AWS_SECRET_ACCESS_KEY", plant("a variable")));
        cluster.create("data", "8Mi", 2);
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @Test
    @Order(1)
    void itHasEveryPartAndNoSecret() throws IOException {
        plantInVolume();
        plantInBackups();
        plantKeysOfCluster();

        Exec.Result command = cluster.stowage("support-bundle").in(dir).run();
        Path file = dir.resolve(command.ok());
        // On a slow machine it tells of its progress, but it must not warn.
        assertThat(command.err()).matches("(collected \\d+ of \\d+ parts\n)*");
        assertThat(Files.getPosixFilePermissions(file)).isEqualTo(PosixFilePermissions.fromString("rw-------"));
        Bundle bundle = Bundle.read(file);
        bundle.assertHoldsNone(SECRETS);

        assertThat(bundle.text("missing.txt")).isEqualTo("Nothing is missing.\n");
        assertThat(bundle.json("versions.json").at("/agents/0/usedBy").toString())
                .isEqualTo("[\"node-1\",\"node-2\"]");
        assertThat(bundle.json("cluster.json").path("tls").asBoolean()).isTrue();
        assertThat(bundle.names("blockvolumes")).containsExactly("data");
        assertThat(bundle.names("storagepools")).hasSize(2);
        assertThat(bundle.names("backuppolicies")).containsExactly("bucket", "directory");
        assertThat(bundle.text("doctor.json")).contains("\"kernel\"", "node-2");
        assertThat(bundle.text("status.json")).contains("backuppolicy/bucket", "Running");
        assertThat(bundle.text("logs/control.log")).contains("StoragePool node-1: Ready");
        assertThat(bundle.text("logs/node-1.log")).contains("starts as agent", "iscsi://(removed)@127.0.0.1");
        assertThat(bundle.text("metrics/node-1.txt")).contains("volume=\"data\"");
        assertThat(bundle.text("checks/node-2.txt")).contains("kernel");
        assertThat(bundle.text("metrics/control.txt")).contains("stowage_");
    }

    private static void plantInVolume() throws IOException {
        try (LocalCluster local = cluster.open()) {
            local.store().volumes().edit("data", live -> {
                BlockVolume copy = live.withSpec(live.getSpec());
                BackupMarks.set(copy, "example.com/note", plant("an annotation"));
                copy.getMetadata().setLabels(Map.of("note", plant("a label")));
                return copy;
            });
        }
        String url = cluster.attach("data", "node-1");
        String chap = url.replaceFirst(".*%(\\w+)@.*", "$1");
        SECRETS.put("the CHAP secret", chap);
        SECRETS.put("the target's CHAP secret", LunIdentity.targetSecret(chap));
        // Stowage logs no secret, so this stands for a bug.
        Files.writeString(cluster.dir().resolve("node-1/log"), "serving " + url + "\n", StandardOpenOption.APPEND);
    }

    private static void plantInBackups() throws IOException {
        Path key = Files.writeString(dir.resolve("key"), plant("the key of backups"));
        Path backups = Files.createDirectories(dir.resolve("backups"));
        cluster.call("backup", "policy", "create", "directory", "--schedule=never", "--to", backups, "--key-file", key)
                .ok();
        cluster.call("backup", "run", "directory", "--timeout=4m").ok();

        String closed = "127.0.0.1:" + Ports.free(1);
        Path credentials = Files.writeString(dir.resolve("credentials"), """
                AWS_ACCESS_KEY_ID=%s
                AWS_SECRET_ACCESS_KEY=%s
                AWS_SESSION_TOKEN=%s
                HTTP_PROXY=http://user:%s@%s
                """.formatted(
                        plant("the access key's id"),
                        plant("the access key"),
                        plant("the session token"),
                        plant("the proxy's password"),
                        closed));
        // The command would refuse a bucket that it cannot reach.
        try (LocalCluster local = cluster.open()) {
            var policies = local.store().resources(ResourceKind.POLICY);
            BackupPlace bucket =
                    new BackupPlace("s3://backups/east", "http://" + closed, "", "", credentials.toString());
            policies.create(BackupPolicy.of(
                    "bucket",
                    policies.get("directory")
                            .orElseThrow()
                            .getSpec()
                            .withSchedule("1d")
                            .withDestination(bucket)));
        }
        Wait.until(
                "the backup to fail",
                () -> cluster.call("status").ok(),
                status -> status.contains("backuppolicy/bucket"));
    }

    private static void plantKeysOfCluster() throws IOException {
        Path tls = cluster.dir().resolve("control/tls");
        SECRETS.put(
                "the authority's key", Files.readAllLines(tls.resolve("ca.key")).get(2));
        SECRETS.put("a node's token", Files.readString(tls.resolve("node-1.token")));
        byte[] chapKey = Files.readAllBytes(cluster.dir().resolve("node-1/chap.key"));
        SECRETS.put("the CHAP key", new String(chapKey, StandardCharsets.UTF_8));
        SECRETS.put("the CHAP key in hex", HexFormat.of().formatHex(chapKey));
    }

    @Test
    @Order(2)
    void badInputIsRefusedAndNoFileIsLost(@TempDir Path out) throws IOException {
        Path taken = Files.writeString(out.resolve("taken.zip"), "mine");
        assertThat(cluster.call("support-bundle", "-f", taken).refusal()).contains("taken.zip exists already");
        assertThat(cluster.call("support-bundle", "-f", out.resolve("no/such.zip"))
                        .refusal())
                .contains("no directory");
        assertThat(cluster.call("support-bundle", "-f", out, "--node=node-9").refusal())
                .contains("no node 'node-9'");
        assertThat(cluster.call("support-bundle", "-f", out, "--log-lines=0").refusal())
                .contains("from 1 to");
        assertThat(cluster.call("support-bundle", "-f", "-").refusal()).contains("standard output");
        try (Stream<Path> files = Files.list(out)) {
            assertThat(files).containsExactly(taken);
        }
        assertThat(taken).hasContent("mine");
    }

    @Test
    @Order(3)
    void aDeadClusterWithTenThousandVolumesAndADamagedOneStillGivesABundle(@TempDir Path out) throws IOException {
        cluster.kill("control", "node-1", "node-2");
        Path volumes = cluster.dir().resolve("control/resources/volumes");
        String data = Files.readString(volumes.resolve("data.json"));
        for (int i = 1; i < 10_000; i++) {
            Files.writeString(volumes.resolve("v" + i + ".json"), data.replace("\"data\"", "\"v" + i + "\""));
        }
        Files.writeString(volumes.resolve("damaged.json"), "{");
        Files.writeString(cluster.dir().resolve("node-2/log.old"), "long ago\n".repeat(1 << 20) + "one\ntwo\n");

        Exec.Result command =
                cluster.call("support-bundle", "-f", out.resolve("a b; $c.zip"), "--node=node-2", "--log-lines=2");
        Bundle bundle = Bundle.of(command);
        assertThat(bundle.names("blockvolumes")).hasSize(10_000).doesNotHaveDuplicates();
        assertThat(bundle.text("logs/node-2.previous.log")).isEqualTo("one\ntwo\n");
        assertThat(bundle.files()).containsKey("logs/control.log").doesNotContainKey("logs/node-1.log");
        assertThat(bundle.text("missing.txt"))
                .contains(
                        "missing metrics/node-2.txt: it is not running",
                        "damaged.json is damaged",
                        "shortened logs/node-2.previous.log: only its last 2 lines",
                        "--node chose node-2");
        assertThat(command.err()).contains("warning: missing metrics/control.txt: it is not running");
    }

    private static String plant(String what) {
        return SECRETS.computeIfAbsent(what, _ -> UUID.randomUUID().toString());
    }
}
