package io.stowage.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.store.format.Refusal;
import org.junit.jupiter.api.Test;

/** {@code -Dstore.seeds=N} runs more seeds, and {@code -Dstore.firstSeed=N} starts at one that failed. */
class StoreSimulationTest {
    @Test
    void keepsItsPromisesUnderEveryFault() throws Refusal {
        long first = Long.getLong("store.firstSeed", 0);
        for (long seed = first; seed < first + Long.getLong("store.seeds", 200); seed++) {
            try {
                new StoreSimulation(seed).run();
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError("Seed " + seed + ": " + e.getMessage(), e);
            }
        }
    }

    @Test
    void doesTheSameForTheSameSeed() throws Refusal {
        for (long seed = 0; seed < 5; seed++) {
            assertThat(new StoreSimulation(seed).run()).isEqualTo(new StoreSimulation(seed).run());
        }
    }
}
