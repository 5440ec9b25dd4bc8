package io.stowage.e2e.security;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.github.luben.zstd.util.ZstdVersion;
import io.grpc.ChannelCredentials;
import io.grpc.InsecureChannelCredentials;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Lunload;
import io.stowage.e2e.fixture.Repo;
import io.stowage.e2e.fixture.Tags;
import io.stowage.e2e.fixture.TestCluster;
import io.stowage.operator.tls.Authority;
import io.stowage.operator.tls.DirectoryTrust;
import io.stowage.protocol.LunIdentity;
import io.stowage.protocol.tls.Certificates;
import io.stowage.protocol.tls.Credentials;
import io.stowage.protocol.tls.Identities;
import io.stowage.protocol.v1.JoinRequest;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyPair;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A local cluster with mutual TLS, whose certificates last 24 s. Its volume is attached to node-1. */
@Tag(Tags.LIBISCSI)
class TlsTest {
    private static final int NODES = 2;
    private static final String REFUSED_IN_HANDSHAKE = "UNAVAILABLE";

    @TempDir
    static Path dir;

    private static TestCluster cluster;
    private static DirectoryTrust trust;
    private static Authority authority;
    private static String url;
    private static String secondReplica;

    @BeforeAll
    static void start() throws Exception {
        cluster = TestCluster.upWithTls(dir.resolve("cluster"), NODES, "256Mi", "24s");
        trust = new DirectoryTrust(cluster.dir().resolve("control/tls"));
        authority = trust.load().signer();
        cluster.create("data", "32Mi", NODES);
        url = cluster.attach("data", "node-1");
        for (JsonNode member : cluster.volume("data").at("/status/record/members")) {
            if (member.get("node").asText().equals("node-2")) {
                secondReplica = member.get("replicaId").asText();
            }
        }
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    private static Credentials trusting() throws Exception {
        Credentials credentials = new Credentials();
        credentials.trust(List.of(authority.certificate()));
        return credentials;
    }

    private static ChannelCredentials certificate(Authority signer, String node, Instant issued) throws Exception {
        KeyPair keys = Certificates.newKeys();
        Credentials credentials = trusting();
        credentials.present(
                signer.issue(Identities.ofNode(node), keys.getPublic(), issued, Duration.ofHours(1)),
                keys.getPrivate());
        return credentials.forClient();
    }

    private static Caller gateway(ChannelCredentials credentials) {
        return new Caller(credentials, cluster.iscsiPort(1) + 2 * NODES);
    }

    private static Caller secondAgent(ChannelCredentials credentials) {
        return new Caller(credentials, cluster.iscsiPort(2) + NODES);
    }

    /** A library that was unpacked into /tmp could not be loaded where that is mounted noexec. */
    @Test
    void nativeLibrariesComeFromTheProgramsOwnDirectory() {
        Path libraries = Repo.root().resolve("cli/target/native");

        assertThat(Exec.read(Path.of("/proc/" + cluster.pid("node-1") + "/maps"))
                        .lines()
                        .filter(line -> line.contains("libnetty")))
                .anyMatch(line -> line.contains("epoll"))
                .anyMatch(line -> line.contains("tcnative"))
                .allMatch(line -> line.contains("/native/libnetty") && !line.endsWith("(deleted)"));
        assertThat(libraries.resolve(System.mapLibraryName("zstd-jni-" + ZstdVersion.VERSION)))
                .exists();
    }

    @Test
    void aClientWithoutACertificateIsRefused() throws Exception {
        ChannelCredentials anonymous = trusting().forAnonymousClient();

        assertThat(gateway(anonymous).watch("node-1")).startsWith("UNAUTHENTICATED");
        assertThat(gateway(anonymous).commit("node-1")).startsWith("UNAUTHENTICATED");
        assertThat(secondAgent(anonymous).open("node-2", secondReplica)).startsWith(REFUSED_IN_HANDSHAKE);
    }

    @Test
    void plaintextAndExpiredOrForeignCertificatesAreRefused() throws Exception {
        for (ChannelCredentials credentials : List.of(
                InsecureChannelCredentials.create(),
                certificate(authority, "node-1", Instant.now().minus(Duration.ofDays(1))),
                certificate(Authority.create(Instant.now()), "node-1", Instant.now()))) {
            assertThat(gateway(credentials).commit("node-1")).containsAnyOf(REFUSED_IN_HANDSHAKE, "UNAUTHENTICATED");
            assertThat(secondAgent(credentials).open("node-2", secondReplica)).startsWith(REFUSED_IN_HANDSHAKE);
        }
    }

    @Test
    void anAgentSpeaksOnlyForItsOwnNode() throws Exception {
        Caller second = gateway(certificate(authority, "node-2", Instant.now()));

        assertThat(second.watch("node-1")).startsWith("PERMISSION_DENIED");
        assertThat(second.report("node-1")).startsWith("PERMISSION_DENIED");
        assertThat(second.commit("node-1")).startsWith("PERMISSION_DENIED");
        assertThat(second.commit("node-2")).isEqualTo("OK");
    }

    @Test
    void onlyTheTargetsNodeReachesAReplica() throws Exception {
        Caller holder = secondAgent(certificate(authority, "node-1", Instant.now()));
        Caller other = secondAgent(certificate(authority, "node-3", Instant.now()));

        assertThat(other.open("node-2", secondReplica)).contains("does not run the volume's target");
        assertThat(holder.open("node-2", secondReplica)).contains("belongs to another volume");
        assertThat(holder.open("node-3", secondReplica))
                .as("the server is checked too")
                .startsWith(REFUSED_IN_HANDSHAKE);
    }

    @Test
    void onlyANodeWithAnAttachmentForwards() throws Exception {
        cluster.call("volume", "create", "shared", "--size", "16Mi", "--replicas", 1, "--shared")
                .ok();
        cluster.attach("shared", "node-2");
        cluster.attach("shared", "node-1");
        JsonNode record = cluster.volume("shared").at("/status/record");
        JoinRequest ofFirst = JoinRequest.newBuilder()
                .setVolumeId(record.get("volumeId").asText())
                .setTargetAttachmentId(record.at("/attachment/id").asText())
                .setSharerId(record.at("/sharers/1/id").asText())
                .setNode("node-1")
                .build();
        Caller first = secondAgent(certificate(authority, "node-1", Instant.now()));
        Caller other = secondAgent(certificate(authority, "node-3", Instant.now()));

        assertThat(other.join("node-2", ofFirst)).contains("may not forward for another node");
        assertThat(other.join("node-2", ofFirst.toBuilder().setNode("node-3").build()))
                .contains("no target here has that attachment");
        cluster.call("volume", "detach", "shared", "--node", "node-1").ok();
        assertThat(first.join("node-2", ofFirst)).contains("no target here has that attachment");
        cluster.remove("shared");
    }

    @Test
    void aTokenGetsOnlyItsOwnNodesCertificate() throws Exception {
        Caller caller = gateway(trusting().forAnonymousClient());
        String token = Files.readString(trust.tokenFile("node-1"));

        assertThat(caller.enroll("node-1", token)).isEqualTo("OK");
        assertThat(caller.enroll("node-2", token)).startsWith("UNAUTHENTICATED");
        assertThat(caller.enroll("node-1", "")).startsWith("UNAUTHENTICATED");
        assertThat(cluster.log("control") + cluster.log("node-1")).doesNotContain(token);
    }

    @Test
    void aWrongChapSecretIsRefused() {
        assertThat(Exec.of("iscsi-inq", url).ok()).contains("STOWAGE");
        assertThat(Exec.of("iscsi-inq", url.replaceFirst("%[^@]*@", "%not-the-secret@"))
                        .run()
                        .refusal())
                .contains("Authentication failure");
        assertThat(cluster.log("node-1")).doesNotContain(url.replaceAll(".*%|@.*", ""));
    }

    @Test
    void theTargetProvesItselfToo() {
        String proof = LunIdentity.targetSecret(url.replaceAll(".*%|@.*", ""));
        String mutual = url + "?target_user=stowage&target_password=";

        assertThat(Exec.of("iscsi-inq", mutual + proof).ok()).contains("STOWAGE");
        assertThat(Exec.of("iscsi-inq", mutual + "another-targets").run().refusal())
                .contains("Invalid CHAP_R");
    }

    @Test
    void certificatesRotateUnderLoad() {
        try (Lunload.Load load = new Lunload(dir.resolve("ledger"), "16m").verify(url, "--depth", 1)) {
            long before = renewals();
            // Four renewals outlast every certificate that was there at the start.
            Awaitility.await("renewals").atMost(Duration.ofMinutes(5)).until(() -> renewals() >= before + 4);
            assertThat(cluster.log("node-1")).doesNotContain("no watch at the gateway");

            // This takes new connections, and so the new certificates.
            cluster.kill("node-2");
            cluster.awaitPhase("data", "Degraded");
            cluster.start("node-2");
            cluster.awaitPhase("data", "Healthy");
            load.awaitWrites();
            assertThat(load.finish().reconnects()).isZero();
        }
    }

    private static long renewals() {
        return cluster.log("node-1")
                .lines()
                .filter(line -> line.contains("has a certificate until"))
                .count();
    }
}
