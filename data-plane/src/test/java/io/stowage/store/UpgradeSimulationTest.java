package io.stowage.store;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** {@code -Dupgrade.seeds=N} runs more seeds, and {@code -Dupgrade.firstSeed=N} starts at one that failed. */
class UpgradeSimulationTest {
    @Test
    void keepsAllThatAPoolOfFormat1Held() {
        UpgradeSimulation.runSeeds(Long.getLong("upgrade.firstSeed", 0), Long.getLong("upgrade.seeds", 200));
    }

    @Test
    void doesTheSameForTheSameSeed() {
        for (long seed = 0; seed < 3; seed++) {
            assertThat(new UpgradeSimulation(seed).run()).isEqualTo(new UpgradeSimulation(seed).run());
        }
    }
}
