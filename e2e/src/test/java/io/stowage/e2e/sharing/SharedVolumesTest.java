package io.stowage.e2e.sharing;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Lunload;
import io.stowage.e2e.fixture.Repo;
import io.stowage.e2e.fixture.Tags;
import io.stowage.e2e.fixture.TestCluster;
import io.stowage.e2e.fixture.Wait;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Block volumes on several nodes at once, over mutual TLS, with libiscsi as their clients. */
@Tag(Tags.LIBISCSI)
class SharedVolumesTest {
    private static final Object[] GENTLY = {"--rate", 1500, "--patience", 60};

    private static final String GOOD = "00 0/0000";
    private static final String CONFLICT = "18 0/0000";
    private static final String WRITE_PROTECTED = "02 7/2700";
    private static final String READ = "28000000000000000100";
    private static final String WRITE = "2a000000000000000100";
    private static final String COMPARE_AND_WRITE = "89000000000000000000000000010000";
    private static final String READ_KEYS = "5e000000000000100000";

    @TempDir
    static Path dir;

    private static TestCluster cluster;

    @BeforeAll
    static void up() {
        Exec.of(
                        "gcc",
                        "-Wall",
                        "-Wextra",
                        "-Werror",
                        "-o",
                        dir.resolve("scsi-send"),
                        Repo.tool("scsi-send.c"),
                        "-liscsi")
                .ok();
        cluster = TestCluster.upWithTls(dir.resolve("cluster"), 3, "2Gi", "1h");
    }

    @AfterEach
    void revive() {
        cluster.startStopped();
    }

    @AfterAll
    static void down() {
        cluster.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"--replicas=3", "--parity=2+1"})
    void sessionsGoOnWhenTheTargetsNodeDetachesAndWhenItDies(String layout) {
        SharedVolume volume =
                new SharedVolume(cluster, layout.replaceAll("\\W", ""), layout).attach("node-1", "node-2");
        try (Lunload.Load first = volume.load("node-1", GENTLY);
                Lunload.Load second = volume.load("node-2", GENTLY)) {
            assertThat(first.finish().reconnects()).isZero();
            volume.call("detach", "--node", "node-1").ok();
            second.awaitWrites();
            assertThat(volume.targetNode()).isEqualTo("node-2");
            assertThat(Exec.of("iscsi-inq", volume.url("node-1")).run().refusal())
                    .contains("not found");

            volume.attach("node-1");
            try (Lunload.Load again = volume.load("node-1", GENTLY)) {
                assertThat(volume.targetNode()).as("it stays").isEqualTo("node-2");
                assertThat(second.finish().reconnects()).isZero();
                cluster.kill("node-2");
                awaitStatus("stowage volume detach " + volume.name + " --node node-2");
                assertThat(volume.targetNode()).as("nobody takes over unasked").isEqualTo("node-2");
                volume.call("detach", "--node", "node-2", "--force").ok();
                again.awaitWrites();
                assertThat(again.finish().reconnects()).isZero();
            }
        }
        volume.part("node-2").check(volume.url("node-1"));
        volume.part("node-1").check(volume.url("node-1"));
    }

    @Test
    void aForwardersSessionOutlastsARestartOfTheTargetsAgentAndSeesGrowth() {
        SharedVolume volume = new SharedVolume(cluster, "restarted").attach("node-1", "node-2");
        try (Lunload.Load load = volume.load("node-2", GENTLY)) {
            cluster.kill("node-1");
            assertThat(Exec.of("iscsi-inq", volume.url("node-2")).ok())
                    .as("during the pause")
                    .contains("STOWAGE");
            cluster.start("node-1");
            volume.call("expand", "--size", "64Mi").ok();
            load.awaitWrites();
            assertThat(load.finish().reconnects()).isZero();
        }
        assertThat(Exec.of("iscsi-readcapacity16", "--size", volume.url("node-2"))
                        .ok())
                .isEqualTo(Integer.toString(64 << 20));
        volume.part("node-2").check(volume.url("node-1"));
    }

    /** Both nodes use one initiator name and ISID, as cloned machines do. */
    @Test
    void reservationsHoldAcrossNodesAndOutlastEveryAgentAndTheTargetsMove() {
        SharedVolume volume = new SharedVolume(cluster, "reserved").attach("node-1", "node-2", "node-3");
        String holder = volume.url("node-2");
        String other = volume.url("node-3");
        assertThat(reserveOut(holder, 0, 0, 0, 0xA)).isEqualTo(GOOD);
        assertThat(reserveOut(holder, 1, 1, 0xA, 0)).isEqualTo(GOOD);
        assertThat(send(other, WRITE, sector(1))).isEqualTo(CONFLICT);

        cluster.kill("node-1", "node-2", "node-3");
        cluster.startStopped();
        assertThat(send(other, WRITE, sector(1))).isEqualTo(CONFLICT);
        volume.call("detach", "--node", "node-1").ok();
        assertThat(send(other, WRITE, sector(1))).isEqualTo(CONFLICT);
        assertThat(send(holder, WRITE, sector(2))).isEqualTo(GOOD);
        assertThat(volume.call("get").ok()).containsPattern("node-2/iqn\\S+ +0xa +type 1");

        assertThat(reserveOut(other, 0, 0, 0, 0xB)).isEqualTo(GOOD);
        assertThat(reserveOut(other, 5, 1, 0xB, 0xA)).as("PREEMPT AND ABORT").isEqualTo(GOOD);
        assertThat(send(holder, WRITE, sector(3))).isEqualTo(CONFLICT);
        assertThat(send(holder, READ_KEYS)).endsWith("00000008000000000000000b");

        volume.call("detach").ok();
        assertThat(send(volume.attach("node-1").url("node-1"), READ_KEYS))
                .as("without APTPL")
                .isEqualTo(GOOD + " 0000000000000000");
    }

    @Test
    void ofTwoNodesThatCompareAndWriteOnlyTheFirstSucceeds() {
        SharedVolume volume = new SharedVolume(cluster, "compared").attach("node-1", "node-2", "node-3");

        assertThat(send(volume.url("node-2"), COMPARE_AND_WRITE, sector(0) + sector(2)))
                .isEqualTo(GOOD);
        assertThat(send(volume.url("node-3"), COMPARE_AND_WRITE, sector(0) + sector(3)))
                .isEqualTo("02 e/1d00");
        assertThat(send(volume.url("node-1"), READ)).isEqualTo(GOOD + " " + sector(2));
    }

    @Test
    void aReadOnlyNodeReadsButCannotWriteOrReserve() {
        SharedVolume volume = new SharedVolume(cluster, "read-only").attach("node-1");
        String reader = volume.call("attach", "--node", "node-2", "--read-only").ok();
        assertThat(send(volume.url("node-1"), WRITE, sector(1))).isEqualTo(GOOD);

        assertThat(send(reader, WRITE, sector(2))).isEqualTo(WRITE_PROTECTED);
        assertThat(send(reader, COMPARE_AND_WRITE, sector(1) + sector(2))).isEqualTo(WRITE_PROTECTED);
        assertThat(reserveOut(reader, 0, 0, 0, 0xA)).isEqualTo(WRITE_PROTECTED);
        assertThat(Exec.of("qemu-io", "-f", "raw", "-c", "discard 0 1M", reader)
                        .run()
                        .refusal())
                .contains("write protected");
        assertThat(send(reader, READ)).isEqualTo(GOOD + " " + sector(1));
        assertThat(volume.call("attach", "--node", "node-2").refusal()).contains("attached to node-2 read-only");
        assertThat(volume.call("get").ok())
                .containsPattern("node-1 +read-write +target +Serving\\s+node-2 +read-only +forwarder +Serving");
    }

    @Test
    void aPowerCutOnEveryReplicaFailsAConsumerOnAnotherNode() throws IOException {
        SharedVolume volume = new SharedVolume(cluster, "cut", "--replicas", 1);
        String home = cluster.volume(volume.name).at("/status/replicas/0/node").asText();
        String other = home.equals("node-1") ? "node-2" : "node-1";
        volume.attach(home, other);
        try (Lunload.Load load = volume.load(other, GENTLY)) {
            cluster.cutPower(home);
            cluster.start(home);
            awaitStatus("volume attach cut --node " + other + " --force");
            load.abandon();
        }
        assertThat(send(volume.url(other), READ)).isEqualTo("02 4/3e01");

        assertThat(send(volume.call("attach", "--node", other, "--force").ok(), READ))
                .startsWith(GOOD);
        volume.call("detach").ok();
    }

    @Test
    void sharingIsAskedForAndChangesOnlyWhileDetached() {
        cluster.create("plain", "16Mi", 1);
        assertThat(cluster.call("volume", "attach", "plain", "--node", "node-1", "--read-only")
                        .refusal())
                .contains("--shared");
        String url = cluster.attach("plain", "node-1");
        assertThat(send(url, WRITE, sector(7))).isEqualTo(GOOD);
        assertThat(cluster.call("volume", "set", "plain", "--shared").refusal()).contains("is attached to node-1");
        assertThat(cluster.call("volume", "detach", "plain", "--node", "node-9").refusal())
                .contains("node-9");

        cluster.call("volume", "detach", "plain", "--node", "node-1").ok();
        cluster.call("volume", "set", "plain", "--shared").ok();
        cluster.attach("plain", "node-1");
        assertThat(send(cluster.attach("plain", "node-2"), READ)).endsWith(sector(7));
        assertThat(cluster.call("volume", "list").ok()).contains("node-1,node-2");
        assertThat(cluster.call("volume", "delete", "plain").refusal()).contains("attached to node-1, node-2");
        cluster.remove("plain");
    }

    private static void awaitStatus(String text) {
Wait.until("status to say: " + text, () -> cluster.call("status").out(), status -> status.contains(text));
}

/** PERSISTENT RESERVE OUT. */
    private static String reserveOut(String url, int action, int type, long key, long actionKey) {
        return send(
                url,
                "5f%02x%02x00000000001800".formatted(action, type),
                "%016x%016x%016x".formatted(key, actionKey, 0));
    }

    private static String sector(int value) {
        return "%02x".formatted(value).repeat(512);
    }

    private static String send(String url, String... cdbAndData) {
        return Exec.of(dir.resolve("scsi-send"), url)
                .args((Object[]) cdbAndData)
                .ok();
    }
}
