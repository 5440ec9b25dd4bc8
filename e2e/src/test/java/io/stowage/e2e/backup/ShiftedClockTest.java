package io.stowage.e2e.backup;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Tags;
import io.stowage.e2e.fixture.TestCluster;
import io.stowage.e2e.fixture.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Real processes whose wall clocks libfaketime shifts. Their monotonic clocks stay true, as when a clock is set. */
@Tag(Tags.FAKETIME)
class ShiftedClockTest {
    @TempDir
    Path dir;

    @Test
    void aYearAheadForTwoBackupsRemovesNoneAndStopsNothing() throws IOException {
        Path backups = Files.createDirectory(dir.resolve("backups"));
        try (TestCluster cluster = TestCluster.upWithTls(dir.resolve("cluster"), 1, "128Mi", "24h")) {
            cluster.create("data", "4Mi", 1);
            schedule(cluster, backups, "never");
            backUp(cluster);
            backUp(cluster);
            Verbs.run(cluster, "backup", "standby", "data", "--as=copy", "--replicas=1", "--interval=1s", "--policy=p")
                    .ok();

            cluster.kill("control", "node-1");
            shifted(cluster.stowage("local", "up", "--timeout=4m"), "+365d").ok();
            backUp(cluster);
            backUp(cluster);
            assertThat(list(cluster)).hasSize(4);
            assertThat(cluster.call("snapshot", "list", "--volume=data", "-o", "json")
                            .json()
                            .path("items"))
                    .hasSize(4);
            assertThat(cluster.call("status").ok()).contains("backuppolicy/p: the operator's clock jumped ahead");

            cluster.kill("control", "node-1");
            cluster.startStopped();
            assertThat(takenAt(list(cluster).getLast())).isAfter(Instant.now().plus(Duration.ofDays(364)));
            schedule(cluster, backups, "2s");
            Wait.until("two scheduled backups", () -> list(cluster).size() >= 6);
            schedule(cluster, backups, "never");
            backUp(cluster);

            JsonNode newest = list(cluster).getLast();
            assertThat(takenAt(newest)).isBefore(Instant.now());
            assertThat(cluster.call("status").ok()).contains("backuppolicy/p: the operator's clock jumped back");
            Wait.until(
                    "the standby to have the newest backup",
                    () -> cluster.call("backup", "status").ok(),
                    text -> text.contains(newest.path("id").asText()));
            for (JsonNode backup : list(cluster)) {
                Verbs.run(
                                cluster,
                                "backup",
                                "verify",
                                "data",
                                "--policy=p",
                                "--backup",
                                backup.path("id").asText())
                        .ok();
            }
        }
    }

    @Test
    void anAgentThatAloneIsAheadRemovesNothingAndIsNamed() throws IOException {
        Path backups = Files.createDirectory(dir.resolve("backups"));
        try (TestCluster cluster = TestCluster.up(dir.resolve("cluster"), 1, "128Mi")) {
            cluster.create("data", "4Mi", 1);
            schedule(cluster, backups, "never");
            backUp(cluster);

            cluster.kill("node-1");
            shifted(cluster.stowage("local", "start", "node-1", "--timeout=4m"), "+365d")
                    .ok();
            backUp(cluster);

            assertThat(list(cluster)).hasSize(2);
            assertThat(cluster.call("status").ok()).contains("the clock of node-1 was 365 days ahead");
        }
    }

    /** It waits for the gateway's certificate to be renewed, which takes a minute. */
    @Test
    @Tag(Tags.SLOW)
    void runningProcessesGetNewCertificatesAndGoOnWithTheirSchedule() throws IOException {
        Path backups = Files.createDirectory(dir.resolve("backups"));
        Path offset = Files.writeString(dir.resolve("offset"), "+0d");
        try (TestCluster cluster = TestCluster.up(
                dir.resolve("cluster"),
                1,
                "128Mi",
                up -> shifted(up.args("--tls"), null)
                        .env("FAKETIME_TIMESTAMP_FILE", offset)
                        .env("FAKETIME_CACHE_DURATION", 1))) {
            cluster.create("data", "4Mi", 1);
            schedule(cluster, backups, "5s");
            Wait.until("two backups", () -> list(cluster).size() >= 2);
            JsonNode first = list(cluster).getFirst();

            Files.writeString(offset, "+365d");
            Instant nextYear = Instant.now().plus(Duration.ofDays(364));
            Wait.until(
                    "a certificate for next year",
                    () -> Pattern.compile("has a certificate until (\\S+)")
                            .matcher(cluster.log("node-1"))
                            .results()
                            .anyMatch(line -> Instant.parse(line.group(1)).isAfter(nextYear)));
            assertThat(takenAt(list(cluster).getLast())).isAfter(nextYear);

            Files.writeString(offset, "+0d");
            Wait.until(
                    "a backup with a true date",
                    () -> takenAt(list(cluster).getLast()).isBefore(nextYear));
            assertThat(list(cluster)).startsWith(first);
            assertThat(cluster.call("status").ok()).contains("the operator's clock jumped back");
        }
    }

    private static Instant takenAt(JsonNode backup) {
        return Instant.parse(backup.path("takenAt").asText());
    }

    /** Without an offset, the caller names a file that holds it. */
    private static Exec shifted(Exec command, String offset) {
        return command.env("LD_PRELOAD", "/usr/$LIB/faketime/libfaketimeMT.so.1")
                .env("FAKETIME", offset)
                .env("FAKETIME_DONT_FAKE_MONOTONIC", 1)
                .env("FAKETIME_FORCE_MONOTONIC_FIX", 0)
                .env("NO_FAKE_STAT", 1);
    }

    private static void schedule(TestCluster cluster, Path backups, String schedule) {
        Verbs.run(
                        cluster,
                        "backup",
                        "policy",
                        "create",
                        "p",
                        "--replace",
                        "--schedule",
                        schedule,
                        "--keep-for=30d",
                        "--to",
                        backups)
                .ok();
    }

    private static void backUp(TestCluster cluster) {
        Verbs.run(cluster, "backup", "run", "p").ok();
    }

    private static List<JsonNode> list(TestCluster cluster) {
        return cluster.call("backup", "list", "data", "--policy=p", "-o", "json")
                .json()
                .path("items")
                .valueStream()
                .toList();
    }
}
