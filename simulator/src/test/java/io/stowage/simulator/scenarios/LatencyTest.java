package io.stowage.simulator.scenarios;

import static io.stowage.simulator.oracle.Stamps.SECTORS_PER_BLOCK;
import static io.stowage.simulator.world.Scheduler.MILLISECOND;
import static io.stowage.simulator.world.Scheduler.SECOND;
import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.simulator.workload.Session;
import io.stowage.simulator.world.Machine;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** What a request does not have to wait for. Times are simulated, and the slow part is far slower than the others. */
@ExtendWith(EngineLogOff.class)
@ParameterizedClass
@ValueSource(longs = {1, 2})
record LatencyTest(long seed) {
    private static final long SLOW_NANOS = 900 * MILLISECOND;

    @Test
    void theFlushOfEachSecondHoldsUpNoReadOrOverwrite() {
        Scenario scenario = written();
        scenario.cluster
                .machines
                .subList(0, 3)
                .forEach(machine -> machine.disk().delayFlushes(Duration.ofNanos(SLOW_NANOS)));
        long flushes = scenario.replica(0).disk().flushes;

        for (long end = scenario.world.now() + 10 * SECOND; scenario.world.now() < end; ) {
            assertThat(time(scenario, session -> session.write(0, SECTORS_PER_BLOCK, false, false)))
                    .isLessThan(SLOW_NANOS / 4);
            assertThat(time(scenario, session -> session.write(0, SECTORS_PER_BLOCK, false, true)))
                    .isLessThan(SLOW_NANOS / 4);
            assertThat(time(scenario, session -> session.read(0, SECTORS_PER_BLOCK)))
                    .isLessThan(SLOW_NANOS / 4);
        }

        assertThat(scenario.replica(0).disk().flushes).isGreaterThan(flushes + 2);
    }

    @Test
    void aFlushAfterEachWriteSoonNeedsNoTripAndStillSurvivesAPowerCut() {
        Scenario scenario = written();
        List<Long> flushNanos = new ArrayList<>();
        for (int i = 0; i < 10; i++) {
            scenario.write(0);
            flushNanos.add(time(scenario, Session::flush));
        }

        assertThat(flushNanos.getFirst()).isPositive();
        assertThat(flushNanos.subList(6, 10)).containsOnly(0L);
        scenario.cluster.machines.subList(0, 3).forEach(machine -> machine.cutPower(SECOND));
        scenario.finish();
    }

    @Test
    void readsLeaveAReplicaThatHasTurnedSlow() {
        Scenario scenario = written();
        IntStream.range(0, 50).forEach(_ -> time(scenario, session -> session.read(0, SECTORS_PER_BLOCK)));
        Machine first = scenario.cluster.machines.stream()
                .filter(scenario::inSync)
                .max(Comparator.comparingLong(machine -> readsOf(scenario, machine)))
                .orElseThrow();
        first.disk().setLatency(Duration.ofNanos(SLOW_NANOS));

        assertThat(readsOf(scenario, first)).as("of 100 reads").isLessThan(20);
        assertThat(scenario.inSync(first)).isTrue();
    }

    private static long readsOf(Scenario scenario, Machine machine) {
        long before = machine.disk().reads;
        IntStream.range(0, 100).forEach(_ -> time(scenario, session -> session.read(0, SECTORS_PER_BLOCK)));
        return machine.disk().reads - before;
    }

    /** A volume whose first block has its place and its mark. */
    private Scenario written() {
        Scenario scenario = new Scenario(seed, 3, 3);
        for (int i = 0; i < 6; i++) {
            scenario.write(0);
            scenario.cluster.runFor(SECOND / 2);
        }
        return scenario;
    }

    private static long time(Scenario scenario, Consumer<Session> request) {
        long start = scenario.world.now();
        request.accept(scenario.client().session());
        while (!scenario.client().idle()) {
            scenario.world.scheduler.step(Long.MAX_VALUE);
        }
        return scenario.world.now() - start;
    }
}
