package io.stowage.store;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** {@code -Dupgrade.seeds=N} runs more seeds, and {@code -Dupgrade.firstSeed=N} starts at one that failed. */
class UpgradeSimulationTest {
    @Test
    void keepsAllThatAPoolOfFormat1Held() {
        long first = Long.getLong("upgrade.firstSeed", 0);
        for (long seed = first; seed < first + Long.getLong("upgrade.seeds", 300); seed++) {
            try {
                new UpgradeSimulation(seed).run();
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError("Seed " + seed + ": " + e.getMessage(), e);
            }
        }
    }

    @Test
    void doesTheSameForTheSameSeed() {
        for (long seed = 0; seed < 3; seed++) {
            assertThat(new UpgradeSimulation(seed).run()).isEqualTo(new UpgradeSimulation(seed).run());
        }
    }
}
