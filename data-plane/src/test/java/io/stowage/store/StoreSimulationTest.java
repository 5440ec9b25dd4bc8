package io.stowage.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.store.format.Refusal;
import java.util.EnumSet;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** {@code -Dstore.seeds=N} runs more seeds, and {@code -Dstore.firstSeed=N} starts at one that failed. */
class StoreSimulationTest {
    private static final int SEEDS = 100;

    @Test
    void keepsItsPromisesUnderEveryFault() throws Refusal {
        long first = Long.getLong("store.firstSeed", 0);
        long count = Long.getLong("store.seeds", SEEDS);
        Set<Reached> reached = EnumSet.noneOf(Reached.class);
        for (long seed = first; seed < first + count; seed++) {
            try {
                StoreSimulation simulation = new StoreSimulation(seed);
                simulation.run();
                reached.addAll(simulation.reached());
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError("Seed " + seed + ": " + e.getMessage(), e);
            }
        }
        if (count >= SEEDS) {
            assertThat(reached).containsExactlyInAnyOrder(Reached.values());
        }
    }

    @ParameterizedTest
    @EnumSource
    void keepsItsPromisesInEachTrap(StoreTraps.Race race) throws Refusal {
        for (long seed = 0; seed < 10; seed++) {
            new StoreSimulation(seed).run(race);
        }
    }

    @Test
    void doesTheSameForTheSameSeed() throws Refusal {
        for (long seed = 0; seed < 5; seed++) {
            assertThat(new StoreSimulation(seed).run()).isEqualTo(new StoreSimulation(seed).run());
        }
    }
}
