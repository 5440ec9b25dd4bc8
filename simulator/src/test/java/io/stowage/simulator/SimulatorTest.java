package io.stowage.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.simulator.scenarios.Trap;
import io.stowage.simulator.world.Coverage;
import io.stowage.simulator.world.Fault;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The seeds that every build runs. {@code scripts/simulate} runs others. */
class SimulatorTest {
    private static final int SEEDS = 300;
    private static final int PARITY_SEEDS = 150;
    private static final int SHARED_SEEDS = 150;
    private static final int QUICK_SEEDS = 30;

    /** The part of the fixed seeds that {@code ./run-tests --quick} has time for. */
    @Test
    void theFirstSeedsKeepThePromises() {
        runSeeds(QUICK_SEEDS);
    }

    @Test
    @Tag("all-seeds")
    void theFixedSeedsKeepThePromisesAndMeetEveryFault() {
        SeedRunner runner = runSeeds(SEEDS);

        assertThat(Fault.values()).as("%s", runner).allMatch(fault -> runner.faults.of(fault) > 0);
        assertThat(List.of(
                        Coverage.GROUP_TAKEN,
                        Coverage.GROUP_FAILED,
                        Coverage.TAKEN_FROZEN,
                        Coverage.REVERTED_INSTANTLY,
                        Coverage.REVERTED_BY_A_COPY,
                        Coverage.JOINER_REVERTED,
                        Coverage.MOVED,
                        Coverage.MOVED_WITHIN_A_NODE))
                .as("%s", runner)
                .allMatch(path -> runner.coverage.of(path) > 0);
    }

    @Test
    @Tag("all-seeds")
    void volumesWithParityKeepThePromises() {
        SeedRunner runner = runSeeds(new SeedRunner(List.of(), null, true, false), PARITY_SEEDS);
        assertThat(List.of(
                        Coverage.CONVERTED,
                        Coverage.SHARD_REBUILT,
                        Coverage.NODES_LOST_IN_A_FOLD,
                        Coverage.ROWS_CHECKED,
                        Coverage.CLONE_MADE,
                        Coverage.REVERTED,
                        Coverage.RECOVERED))
                .as("%s", runner)
                .allMatch(path -> runner.coverage.of(path) > 0);
    }

    @Test
    @Tag("all-seeds")
    void sharedVolumesKeepThePromises() {
        SeedRunner runner = runSeeds(new SeedRunner(List.of(), null, false, true), SHARED_SEEDS);

        assertThat(List.of(
                        Coverage.TARGET_HANDED_OVER,
                        Coverage.SHARER_FAILED,
                        Coverage.RACE_WON,
                        Coverage.RACE_LOST,
                        Coverage.KEYS_READ,
                        Coverage.ROWS_CHECKED,
                        Coverage.GROWN))
                .as("%s", runner)
                .allMatch(path -> runner.coverage.of(path) > 0);
    }

    @Test
    void aSharerThatWasDetachedWhileItWasFrozenCannotWrite() {
        SeedRunner runner =
                runSeeds(new SeedRunner(List.of(Fault.FORCED_ATTACH, Fault.AGENT_FROZEN), null, false, true), 15);

        assertThat(runner.coverage.of(Coverage.DEPOSED_WRITE_REFUSED)).isPositive();
    }

    private static SeedRunner runSeeds(int count) {
        return runSeeds(new SeedRunner(List.of(), null), count);
    }

    private static SeedRunner runSeeds(SeedRunner runner, int count) {
        for (long seed = 0; seed < count; seed++) {
            runner.run(seed, null);
        }

        assertThat(runner.failures)
                .as("Follow one with scripts/simulate SEED --trace")
                .isEmpty();
        return runner;
    }

    @ParameterizedTest
    @EnumSource
    void noTrapCatchesTheEngine(Trap trap) {
        SeedRunner runner = new SeedRunner(List.of(), trap);
        LongStream.range(0, 3).forEach(seed -> runner.run(seed, null));

        assertThat(runner.failures).isEmpty();
    }

    @Test
    void aSeedRepeatsItself() {
        List<String> first = new ArrayList<>();
        List<String> second = new ArrayList<>();
        new SeedRunner(List.of(), null).run(SEEDS, first::add);
        new SeedRunner(List.of(), null).run(SEEDS, second::add);

        assertThat(first).anyMatch(connection -> connection.contains("FAULT")).isEqualTo(second);
    }
}
