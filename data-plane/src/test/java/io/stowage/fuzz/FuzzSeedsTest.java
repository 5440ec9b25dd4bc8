package io.stowage.fuzz;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import ch.qos.logback.classic.Level;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs each fuzz target without Jazzer: on its seeds, and on fixed mutations of them. */
class FuzzSeedsTest {
    private static final int MUTATIONS = 300;

    private final Level level = Fuzzers.logOnly(Level.OFF);

    @AfterEach
    void logAgain() {
        Fuzzers.logOnly(level);
    }

    static Set<String> targets() {
        return Fuzzers.TARGETS.keySet();
    }

    @ParameterizedTest
    @MethodSource("targets")
    void acceptsItsSeedsAndSurvivesTheirMutations(String name) {
        FuzzTarget target = Fuzzers.TARGETS.get(name).get();
        List<byte[]> seeds = target.seeds();
        for (int i = 0; i < seeds.size(); i++) {
            assertThat(target.run(seeds.get(i))).as("seed %d", i).isTrue();
        }
        SplittableRandom random = new SplittableRandom(1);
        for (int i = 0; i < MUTATIONS; i++) {
            byte[] input = seeds.get(i % seeds.size()).clone();
            for (int changes = 1 + random.nextInt(3); changes > 0; changes--) {
                input[random.nextInt(input.length)] = (byte) random.nextInt();
            }
            assertThatCode(() -> target.run(input))
                    .as(() -> HexFormat.of().formatHex(input))
                    .doesNotThrowAnyException();
        }
    }

    /** A replica whose marks cannot fit its pool, and one whose map is partly freed. */
    @ParameterizedTest
    @ValueSource(strings = {"04ff301e175d1708000100000700342e00", "04ff5b100581010a0600000000810000"})
    void aForgedPoolIsRefusedOrFoundUnsound(String hex) {
        byte[] finding = HexFormat.of().parseHex(hex);
        assertThat(Fuzzers.TARGETS.get("metadata").get().run(finding)).isFalse();
    }
}
