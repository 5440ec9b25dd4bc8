package io.stowage.e2e.backup;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Tags;
import io.stowage.e2e.fixture.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Two local clusters and a real MinIO. The second cluster can only read the bucket. Backups are encrypted. */
@Tag(Minio.TAG)
@Tag(Tags.LIBISCSI)
class BackupTest {
    private static final int MIB = MirroredVolume.MIB;
    private static final String PACK = "\\S*/data/\\S*/[0-9a-f]{64}";
    private static final String KEY = "5eed".repeat(16);
    private static final Duration PATIENCE = Duration.ofMinutes(4);

    @TempDir
    static Path dir;

    private static Minio minio;
    private static Relay relay;
    private static TestCluster home;
    private static TestCluster away;
    private static Path fullAccess;
    private static Path readOnly;
    private static Path key;

    enum Victim {
        AGENT,
        MINIO
    }

    @BeforeAll
    static void start() throws Exception {
        minio = new Minio(dir.resolve("minio"));
        relay = new Relay(minio.port);
        fullAccess = minio.fullAccess();
        readOnly = minio.readOnlyAccess();
        key = Files.writeString(dir.resolve("key"), KEY + "\n");
        home = TestCluster.up(dir.resolve("home"), 1, "2Gi");
        away = TestCluster.up(dir.resolve("away"), 2, "2Gi");
    }

    @AfterAll
    static void stop() throws IOException {
        try (var _ = minio;
                var _ = relay;
                var _ = home;
                var _ = away) {
            assertNoKeyIsShown();
        }
    }

    private static void assertNoKeyIsShown() throws IOException {
        for (TestCluster cluster :
                Stream.of(home, away).filter(Objects::nonNull).toList()) {
            try (Stream<Path> files = Files.walk(cluster.dir())) {
                files.filter(file -> file.endsWith("log") || file.toString().endsWith(".json"))
                        .forEach(file ->
                                assertThat(Exec.read(file)).as("%s", file).doesNotContain(Minio.SECRET_KEY, KEY));
            }
        }
    }

    @Test
    void aSmallChangeTravelsAloneAndAStandbyElsewhereIsPromotedWithIt() throws Exception {
        int size = 256 * MIB;
        MirroredVolume volume = new MirroredVolume(home, dir, "orders", 256);
        for (int mebibyte : new int[] {8, 96, 192}) {
            volume.write((long) mebibyte * MIB, 16 * MIB);
        }
        createPolicy("orders", 2);
        runPolicy("orders");
        backup(away, "standby", "orders", "--replicas", 2, "--interval", "1s", from("orders", readOnly))
                .ok();
        assertThat(Verbs.run(away, "volume", "attach", "orders", "--node", "node-1")
                        .refusal())
                .contains("stowage backup promote");

        int changed = size / 4096 / 100;
        volume.scatter(changed);
        long before = relay.sentBytes();
        JsonNode copied = runPolicy("orders");
        long sent = relay.sentBytes() - before;
        System.out.printf("after a change of 1%%, the backup sent %.2f%% of the volume%n", 100.0 * sent / size);
        assertThat(sent).isBetween(size / 100L, size * 2L / 100);
        assertThat(Instant.parse(copied.path("lastCopyAt").asText()))
                .isAfter(Instant.now().minus(PATIENCE));
        JsonNode standby = awaitRestore(
                "orders",
                status -> status.path("applied")
                        .asText()
                        .endsWith(copied.path("lastBackup").asText()));
        assertThat(standby.path("fetchedBytes").asLong()).isEqualTo(changed * 4096L);

        Verbs.run(home, "volume", "expand", "orders", "--size", "260Mi").ok();
        volume.resize(260);
        volume.write(258 * MIB, MIB);
        volume.trim(20 * MIB, 3 * MIB + 4096);
        runPolicy("orders");
        JsonNode listed = backup(away, "list", "-o", "json", from("orders", readOnly))
                .json()
                .path("items");
        assertThat(listed.findValuesAsText("sizeBytes")).containsExactly("" + size, "" + 260 * MIB);
        assertThat(backup(away, "delete", "orders", "--all", "--yes", from("orders", readOnly))
                        .refusal())
                .contains("AccessDenied");

        backup(away, "promote", "orders").ok();
        MirroredVolume.assertHolds(attach(away, "orders", "node-2"), volume.remember());
    }

    @ParameterizedTest
    @EnumSource
    void aKillDuringABackupAPruningOrARestoreLosesNothing(Victim victim) throws Exception {
        String name = "killed-" + victim.name().toLowerCase(Locale.ROOT);
        MirroredVolume volume = new MirroredVolume(home, dir, name, 32);
        volume.write(0, 24 * MIB);
        createPolicy(name, 1);

        try (Relay.Trap trap = relay.hold("PUT " + PACK, 8)) {
            backup(home, "run", name, "--no-wait").ok();
            trap.await();
            Awaitility.await()
                    .atMost(PATIENCE)
                    .until(() -> minio.keys(name + "/data/").size() == 8);
            assertThat(minio.keys(name + "/manifests/")).isEmpty();
            kill(victim, home);
        }
        long before = relay.sentBytes();
        revive(victim, home);
        String first = awaitCopy(name, "");
        assertThat(relay.sentBytes() - before).as("it resumes").isLessThan(12 * MIB);

        volume.write(4 * MIB, 16 * MIB);
        try (Relay.Trap trap = relay.hold("DELETE " + PACK, 3)) {
            backup(home, "run", name, "--no-wait").ok();
            trap.await();
            kill(victim, home);
        }
        revive(victim, home);
        awaitCopy(name, first);

        try (Relay.Trap trap = relay.hold("GET " + PACK, 5)) {
            backup(away, "restore", name, "--replicas", 2, "--no-wait", from(name, readOnly))
                    .ok();
            trap.await();
            kill(victim, away);
        }
        revive(victim, away);
        awaitRestore(name, status -> status.path("phase").asText().equals("Ready"));
        MirroredVolume.assertHolds(attach(away, name, "node-1"), volume.remember());

        runPolicy(name);
        assertThat(minio.keys(name + "/"))
                .as("12 packs, an index, a manifest, its note and a key file")
                .hasSize(16);
    }

    @Test
    void aDamagedObjectIsNamedAndAStandbyGoesBackToItsLastWholeBackup() throws Exception {
        MirroredVolume volume = new MirroredVolume(home, dir, "rotten", 16);
        volume.write(0, 12 * MIB);
        Path whole = volume.remember();
        createPolicy("rotten", 2);
        runPolicy("rotten");
        backup(away, "standby", "rotten", "--replicas", 2, "--interval", "1d", from("rotten", readOnly))
                .ok();

        volume.trim(0, 2 * MIB);
        volume.write(4 * MIB, 12 * MIB);
        String id = runPolicy("rotten").path("lastBackup").asText();
        String key = minio.keys("rotten/data/").stream()
                .filter(found -> found.contains(id) && !found.contains("index-"))
                .findFirst()
                .orElseThrow();
        minio.put(key, "rot");

        assertThat(backup(away, "verify", "rotten", from("rotten", readOnly)).refusal())
                .contains(key);
        assertThat(backup(away, "promote", "rotten").refusal()).contains(key);
        assertThat(resource(away, "restores", "rotten").at("/status/applying").asText())
                .endsWith(id);
        backup(away, "promote", "rotten", "--now").ok();
        MirroredVolume.assertHolds(attach(away, "rotten", "node-1"), whole);
    }

    @Test
    void aScheduleCopiesADetachedVolumeToAFolder() throws Exception {
        MirroredVolume volume = new MirroredVolume(home, dir, "idle", 8);
        volume.write(MIB + 512, 2 * MIB);
        Verbs.run(home, "volume", "detach", "idle").ok();
        Path folder = Files.createDirectory(dir.resolve("a folder"));
        backup(home, "policy", "create", "idle", "--volume", "idle", "--schedule", "2s", "--to", folder)
                .ok();
        awaitCopy("idle", awaitCopy("idle", ""));
        backup(home, "policy", "delete", "idle", "--snapshots").ok();
        Verbs.run(home, "volume", "delete", "idle").ok();

        backup(home, "restore", "idle", "--from", folder, "--replicas", 1).ok();

        MirroredVolume.assertHolds(attach(home, "idle", "node-1"), volume.remember());
        assertThat(backup(home, "restore", "idle", "--from", folder).refusal()).contains("overwrites none");
    }

    @Test
    void aKeyIsNamedWhenWrongOrMissingAndItsRotationSurvivesAKill() throws Exception {
        MirroredVolume first = new MirroredVolume(home, dir, "turned", 4);
        first.write(0, MIB);
        Verbs.run(home, "volume", "create", "turned-too", "--size", "4Mi", "--replicas", 1)
                .ok();
        createPolicy("turned", 2, "--volume", "turned-too", "--group-by", "policy");
        runPolicy("turned");
        List<Object> place = from("turned", fullAccess).subList(0, 6);
        Path next = Files.writeString(dir.resolve("next key"), "correct horse battery staple\r\n");
        assertThat(backup(home, "list", place).refusal()).contains("the key is missing");
        assertThat(backup(home, "restore", "turned", "--as", "no", place, "--key-file", next)
                        .refusal())
                .contains("wrong key");

        List<Object> rotation = List.of("backup", "rotate-key", "--policy", "turned", "--new-key-file", next);
        try (Relay.Trap trap = relay.hold("PUT \\S*/keys/\\S*", 1);
                Exec.Running command = home.stowage(rotation.toArray()).start()) {
            trap.await();
            Awaitility.await()
                    .atMost(PATIENCE)
                    .until(() ->
                            backup(home, "list", "--policy", "turned").err().contains("wrong key"));
            command.process().destroyForcibly().onExit().join();
        }
        long before = relay.sentBytes();
        assertThat(home.call(rotation.toArray()).ok()).isEqualTo("key files rotated: 1; under the new key already: 1");
        assertThat(relay.sentBytes() - before).isLessThan(16 << 10);
        assertThat(backup(home, "verify", "turned", "--policy", "turned").refusal())
                .contains("wrong key");

        List<String> groups = backup(home, "list", "-o", "json", place, "--key-file", next)
                .json()
                .findValuesAsText("group");
        assertThat(groups).hasSize(2).containsOnly(groups.getFirst()).doesNotContain("");
        backup(away, "restore", "turned", "--group", groups.getFirst(), "--replicas", 1, place, "--key-file", next)
                .ok();
        MirroredVolume.assertHolds(attach(away, "turned", "node-1"), first.remember());
    }

    @Test
    void aDetachedVolumeIsRefilledOrGetsItsContentBack() throws Exception {
        MirroredVolume volume = new MirroredVolume(home, dir, "refilled", 16);
        volume.write(0, 8 * MIB);
        Path backedUp = volume.remember();
        createPolicy("refilled", 2, "--verify-schedule", "@every 24h");
        runPolicy("refilled");
        await(home, "policies", "refilled", status -> status.at("/volumes/0").has("lastVerifiedAt"));
        volume.write(4 * MIB, 8 * MIB);
        List<Object> refill = List.of("refilled", "--into", "refilled", "--policy", "refilled", "--yes");
        assertThat(backup(home, "restore", refill).refusal()).contains("is attached");
        Verbs.run(home, "volume", "detach", "refilled").ok();

        try (Relay.Trap trap = relay.hold("GET " + PACK, 10)) {
            backup(home, "restore", refill, "--no-wait").ok();
            trap.await();
            assertThat(backup(home, "cancel", "refilled", "--timeout=4m").ok()).contains("has its earlier content");
        }
        MirroredVolume.assertHolds(attach(home, "refilled", "node-1"), volume.remember());
        Verbs.run(home, "volume", "detach", "refilled").ok();

        backup(home, "restore", refill).ok();
        assertThat(resource(home, "restores", "refilled")
                        .at("/status/fetchedBytes")
                        .asLong())
                .isEqualTo(4 * MIB);
        MirroredVolume.assertHolds(attach(home, "refilled", "node-1"), backedUp);
    }

    @Test
    void theOldestBackupIsNotPrunedUnderARestoreInAnotherCluster() throws Exception {
        MirroredVolume volume = new MirroredVolume(home, dir, "oldest", 16);
        volume.write(0, 16 * MIB);
        Path first = volume.remember();
        createPolicy("oldest", 1);
        runPolicy("oldest");
        try (Relay.Trap trap = relay.hold("GET " + PACK, 2)) {
            backup(away, "restore", "oldest", "--replicas", 1, "--no-wait", from("oldest", fullAccess))
                    .ok();
            trap.await();
            volume.write(0, 16 * MIB);
            runPolicy("oldest");
        }
        awaitRestore("oldest", status -> status.path("phase").asText().equals("Ready"));
        MirroredVolume.assertHolds(attach(away, "oldest", "node-1"), first);
        runPolicy("oldest");
        assertThat(minio.keys("oldest/manifests/")).hasSize(1);
    }

    @Test
    void aStuckPlaceHoldsUpNoOtherPolicyAndADeletedVolumeLeavesOnlyItsBackups() throws Exception {
        List<String> stuck = List.of("stuck", "stuck-2", "stuck-3");
        MirroredVolume volume = new MirroredVolume(home, dir, "stuck", 16);
        createPolicy("stuck", 5, "--keep-for", "1s");
        runPolicy("stuck");
        List<String> complete = minio.keys("stuck/");
        volume.write(0, 8 * MIB);
        for (String name : stuck.subList(1, 3)) {
            new MirroredVolume(home, dir, name, 16).write(0, 8 * MIB);
        }
        Verbs.run(home, "volume", "create", "fine", "--size", "4Mi", "--replicas", 1)
                .ok();
        createPolicy("fine", 1);
        createPolicy("stuck", 5, "--keep-for", "1s", "--replace", "--volume", "stuck-2,stuck-3");

        try (Relay.Trap trap = relay.hold("PUT /" + Minio.BUCKET + "/stuck" + PACK, 5)) {
            backup(home, "run", "stuck", "--no-wait").ok();
            trap.await();
            assertThat(runPolicy("fine").path("lastBackup").asText()).isNotEmpty();
            for (String name : stuck) {
                home.remove(name);
            }
            Awaitility.await()
                    .atMost(PATIENCE)
                    .untilAsserted(
                            () -> assertThat(home.call("snapshot", "list").ok()).doesNotContain("stuck"));
        }
        assertThat(minio.keys("stuck/")).isEqualTo(complete);
    }

    private static Exec.Result backup(TestCluster cluster, Object... args) {
        return Verbs.run(
                cluster, Stream.concat(Stream.of("backup"), Stream.of(args)).toArray());
    }

    private static String attach(TestCluster cluster, String volume, String node) {
        return Verbs.run(cluster, "volume", "attach", volume, "--node", node).ok();
    }

    private static List<Object> from(String prefix, Path credentials) {
        return List.of(
                "--from",
                "s3://" + Minio.BUCKET + "/" + prefix,
                "--endpoint",
                relay.endpoint(),
                "--credentials-file",
                credentials,
                "--key-file",
                key);
    }

    /** The policy, its volume and its prefix in the bucket all have this name. */
    private static void createPolicy(String name, int keep, Object... options) {
        backup(
                        home,
                        "policy",
                        "create",
                        name,
                        "--volume",
                        name,
                        "--schedule",
                        "never",
                        "--keep",
                        keep,
                        "--to",
                        "s3://" + Minio.BUCKET + "/" + name,
                        "--endpoint",
                        relay.endpoint(),
                        "--credentials-file",
                        fullAccess,
                        "--key-file",
                        key,
                        List.of(options))
                .ok();
    }

    private static JsonNode runPolicy(String name) {
        return backup(home, "run", name, "-o", "json").json().at("/status/volumes/0");
    }

    private static String awaitCopy(String policy, String earlier) {
        return await(
                        home,
                        "policies",
                        policy,
                        status -> status.at("/volumes/0/lastBackup").asText().compareTo(earlier) > 0)
                .at("/volumes/0/lastBackup")
                .asText();
    }

    private static JsonNode awaitRestore(String name, Predicate<JsonNode> wanted) {
        return await(away, "restores", name, wanted);
    }

    private static JsonNode await(TestCluster cluster, String kind, String name, Predicate<JsonNode> wanted) {
        return Awaitility.await(name)
                .atMost(PATIENCE)
                .until(() -> resource(cluster, kind, name).path("status"), wanted);
    }

    /** From its file, since a command for each look would take most of the test's time. */
    private static JsonNode resource(TestCluster cluster, String kind, String name) throws IOException {
        return new ObjectMapper()
                .readTree(cluster.dir()
                        .resolve("control/resources/" + kind + "/" + name + ".json")
                        .toFile());
    }

    private static void kill(Victim victim, TestCluster cluster) throws IOException {
        if (victim == Victim.MINIO) {
            minio.kill();
        } else {
            cluster.kill(copyingNode(cluster));
        }
    }

    private static String copyingNode(TestCluster cluster) throws IOException {
        return resource(cluster, "volumes", "killed-agent")
                .at("/status/record/attachment/node")
                .asText();
    }

    private static void revive(Victim victim, TestCluster cluster) {
        if (victim == Victim.MINIO) {
            minio.start();
        } else {
            cluster.stowage("local", "up").ok();
        }
    }
}
