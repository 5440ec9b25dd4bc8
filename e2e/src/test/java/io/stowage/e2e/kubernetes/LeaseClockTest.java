package io.stowage.e2e.kubernetes;

import static io.stowage.e2e.kubernetes.ControlPlane.NAMESPACE;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.fabric8.kubernetes.api.model.coordination.v1.LeaseBuilder;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Ports;
import io.stowage.e2e.fixture.Tags;
import java.nio.file.Path;
import java.time.Duration;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A real operator stands for election against a leader, played by the test, whose clock is wrong. */
@Tag(Tags.KUBERNETES)
@Tag(Tags.SLOW)
class LeaseClockTest {
    private static final String LEASE = "stowage-operator";

    @TempDir
    Path dir;

    @Test
    void aLiveLeaderThatIsBehindStaysAndADeadOneThatWasAheadIsReplaced() throws InterruptedException {
        try (ControlPlane plane = new ControlPlane(dir.resolve("plane"))) {
            plane.helmInstall().ok();
            plane.awaitDefinitions();
            int port = Ports.free(2);
            var leases = plane.client().leases().inNamespace(NAMESPACE);
            leases.resource(lease(-365)).create();
            try (Exec.Running operator = plane.stowage(
                            "operator", "--gateway-listen=127.0.0.1:" + port, "--health-listen=127.0.0.1:" + (port + 1))
                    .start()) {
                Wait.on("the operator's start").until(() -> {
                    leases.resource(lease(-365)).update();
                    return operator.output().contains("the gateway listens");
                });
                for (int renewal = 0; renewal < 10; renewal++) {
                    Thread.sleep(Duration.ofSeconds(2));
                    assertThat(leases.withName(LEASE).get().getSpec().getHolderIdentity())
                            .isEqualTo("other");
                    leases.resource(lease(-365)).update();
                }

                leases.resource(lease(365)).update();
                Wait.on("the operator to lead").until(() -> operator.output().contains("leading"));
            }
        }
    }

    private static Lease lease(int daysAhead) {
        ZonedDateTime now = ZonedDateTime.now(ZoneOffset.UTC).plusDays(daysAhead);
        return new LeaseBuilder()
                .withNewMetadata()
                .withName(LEASE)
                .endMetadata()
                .withNewSpec()
                .withHolderIdentity("other")
                .withLeaseDurationSeconds(15)
                .withAcquireTime(now)
                .withRenewTime(now)
                .withLeaseTransitions(0)
                .endSpec()
                .build();
    }
}
