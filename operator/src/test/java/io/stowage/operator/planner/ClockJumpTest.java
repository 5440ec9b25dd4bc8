package io.stowage.operator.planner;

import static io.stowage.operator.rig.Rig.GIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.crds.BlockVolumeSpec;
import io.stowage.operator.rig.Rig;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The timers of planner and gateway while their wall clocks are wrong. */
class ClockJumpTest {
    private final Rig rig = Rig.ofNodes(4);

    @ParameterizedTest
    @ValueSource(ints = {365, -365})
    void aReplicaIsReplacedNeitherEarlyNorLate(int days) {
        rig.create("v", 3);
        rig.kill("n3");
        rig.pass(Duration.ofMinutes(5));

        setClocks(days, days);
        rig.attach("v", "n1");
        rig.pass(Duration.ofMinutes(4));
        assertThat(rig.nodes("v")).containsExactly("n1", "n2", "n3");
        rig.pass(Duration.ofMinutes(2));
        assertThat(rig.inSync("v")).containsExactly("n1", "n2", "n4");
    }

    @Test
    void anAbsenceThatIsDatedInTheFutureCountsFromARestart() {
        rig.create("v", 3);
        setClocks(365, 365);
        rig.kill("n3");

        setClocks(0, 0);
        rig.restartControlPlane();
        rig.pass(Duration.ofMinutes(9));
        assertThat(rig.nodes("v")).containsExactly("n1", "n2", "n3");
        rig.pass(Duration.ofMinutes(2));
        assertThat(rig.inSync("v")).containsExactly("n1", "n2", "n4");
    }

    @ParameterizedTest
    @CsvSource({"365,365", "-365,-365", "0,365", "0,-365"})
    void scrubsKeepTheirInterval(int plannerDays, int gatewayDays) {
        rig.create("v", BlockVolumeSpec.of(GIB, 2).withScrubInterval("1d"));
        setClocks(plannerDays, gatewayDays);
        rig.attach("v", "n1");
        assertThat(scrubs()).isZero();
        rig.pass(Duration.ofHours(49));
        assertThat(scrubs()).isEqualTo(2);

        setClocks(0, 0);
        rig.pass(Duration.ofDays(2));
        assertThat(scrubs()).isEqualTo(4);
    }

    @Test
    void aScrubThatIsDatedInTheFutureDoesNotHoldUpAnOperatorThatRestartsOften() {
        rig.create("v", BlockVolumeSpec.of(GIB, 2));
        setClocks(365, 365);
        rig.edit("v", spec -> spec.withScrubRequest("now"));

        setClocks(0, 0);
        for (int week = 0; week < 5; week++) {
            rig.restartControlPlane();
            rig.pass(Duration.ofDays(7));
        }
        assertThat(scrubs())
                .as("the requested one, one at once, and one after 30 days")
                .isEqualTo(3);
    }

    private void setClocks(int plannerDays, int gatewayDays) {
        rig.setClocks(Duration.ofDays(plannerDays), Duration.ofDays(gatewayDays));
    }

    private long scrubs() {
        return rig.eventReasons().stream().filter("Scrubbed"::equals).count();
    }
}
