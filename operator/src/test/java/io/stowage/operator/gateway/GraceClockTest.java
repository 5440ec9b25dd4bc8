package io.stowage.operator.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.operator.rig.Rig;
import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class GraceClockTest {
    @ParameterizedTest
    @ValueSource(ints = {365, -365})
    void anAgentsGraceIsTheSameWhenTheWallClockJumps(int days) {
        Rig rig = Rig.ofNodes(1);
        rig.agent("n1").disconnect();
        rig.setClocks(Duration.ZERO, Duration.ofDays(days));

        assertThat(rig.pool("n1").ready()).isTrue();
        rig.pass(AgentLiveness.GRACE);
        assertThat(rig.pool("n1").ready()).isFalse();
    }
}
