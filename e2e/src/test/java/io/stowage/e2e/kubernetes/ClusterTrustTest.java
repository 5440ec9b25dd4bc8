package io.stowage.e2e.kubernetes;

import static io.stowage.e2e.kubernetes.ControlPlane.NAMESPACE;
import static io.stowage.e2e.kubernetes.Installation.tokenOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Tags;
import io.stowage.operator.kubernetes.ClusterTrust;
import io.stowage.operator.tls.Trust.Authorities;
import io.stowage.protocol.tls.Certificates;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The certificate authority and the proof of a node, on a real API server and with the rights that the chart gives. */
@Tag(Tags.KUBERNETES)
class ClusterTrustTest {
    @TempDir
    static Path dir;

    private static ControlPlane plane;
    private static FakeKubelets kubelets;
    private static KubernetesClient operator;

    private Instant now = Instant.now();
    private Duration clockError = Duration.ZERO;

    @BeforeAll
    static void start() {
        plane = new ControlPlane(dir.resolve("plane"));
        kubelets = new FakeKubelets(plane);
        kubelets.add("node-1");
        plane.helmInstall().ok();
        Config config =
                Config.fromKubeconfig(plane.kubeconfigOf("stowage-operator").toFile());
        operator = new KubernetesClientBuilder().withConfig(config).build();
    }

    @AfterAll
    static void stop() {
        try (var _ = plane;
                var _ = kubelets;
                var _ = operator) {
            operator = null;
        }
    }

    @BeforeEach
    void forgetTheAuthority() {
        plane.kubectl("delete", "secret,configmap", "stowage-ca", "-n", NAMESPACE, "--ignore-not-found")
                .ok();
    }

    private ClusterTrust trust(boolean makesAuthority) {
        return new ClusterTrust(operator, NAMESPACE, makesAuthority, () -> now.plus(clockError), () -> now);
    }

    @Test
    void onlyAnAgentsTokenProvesANodeAndOnlyItsOwn() {
        ClusterTrust trust = trust(true);
        String token = tokenOf(plane, "stowage-node", "node-1", "stowage.io");
        String unbound = plane.kubectl("create", "token", "stowage-node", "-n", NAMESPACE, "--audience=stowage.io")
                .ok()
                .strip();

        assertThat(trust.proves(token, "node-1")).isTrue();
        assertThat(trust.proves(token, "node-2")).isFalse();
        assertThat(trust.proves(unbound, "node-1")).isFalse();
        assertThat(trust.proves("nonsense", "node-1")).isFalse();
        assertThat(trust.proves(tokenOf(plane, "default", "node-1", "stowage.io"), "node-1"))
                .isFalse();
        assertThat(trust.proves(tokenOf(plane, "stowage-node", "node-1", "elsewhere"), "node-1"))
                .isFalse();
    }

    @Test
    void anOldAuthorityIsReplacedButSignsUntilAgentsKnowTheNewOne() throws Exception {
        ClusterTrust trust = trust(true);
        X509Certificate first = trust.load().signer().certificate();
        assertThat(trust(true).load().signer().certificate())
                .as("a second operator's")
                .isEqualTo(first);

        now = now.plus(Duration.ofDays(7 * 365));
        Authorities changing = trust.load();
        assertThat(changing.signer().certificate()).isEqualTo(first);
        assertThat(changing.trusted()).hasSize(2);

        now = now.plus(Duration.ofMinutes(6));
        assertThat(trust.load().signer().certificate())
                .isEqualTo(changing.trusted().getLast());

        now = now.plus(Duration.ofDays(4 * 365));
        assertThat(trust.load().trusted()).containsExactly(changing.trusted().getLast());
    }

    @Test
    void aClockThatJumpsPastTheAuthoritysEndAndBackLeavesAgentsTimeForTheNewOne() throws Exception {
        ClusterTrust trust = trust(true);
        X509Certificate first = trust.load().signer().certificate();

        clockError = Duration.ofDays(20 * 365);
        Authorities changing = trust.load();
        assertThat(changing.signer().certificate()).isEqualTo(first);
        assertThat(changing.trusted()).hasSize(2);

        clockError = Duration.ZERO;
        now = now.plus(Duration.ofMinutes(6));
        assertThat(trust.load().signer().certificate())
                .isEqualTo(changing.trusted().getLast());
    }

    @Test
    void anAuthorityFromElsewhereIsAwaitedAndUsed() throws Exception {
        ClusterTrust trust = trust(false);
        assertThatIOException().isThrownBy(trust::load).withMessageContaining("stowage-ca does not exist yet");

        Path key = dir.resolve("ca.key");
        Path certificate = dir.resolve("ca.crt");
        Exec.of(
                        "openssl",
                        "req",
                        "-x509",
                        "-newkey",
                        "rsa:2048",
                        "-nodes",
                        "-subj",
                        "/CN=ours",
                        "-keyout",
                        key,
                        "-out",
                        certificate)
                .ok();
        plane.kubectl("create", "secret", "tls", "stowage-ca", "-n", NAMESPACE, "--cert", certificate, "--key", key)
                .ok();

        Authorities loaded = trust.load();
        X509Certificate issued = loaded.signer()
                .issue("node-1.node.stowage", Certificates.newKeys().getPublic(), now, Duration.ofHours(1));
        issued.verify(loaded.trusted().getFirst().getPublicKey());
        assertThat(issued.getIssuerX500Principal().getName()).isEqualTo("CN=ours");
    }
}
