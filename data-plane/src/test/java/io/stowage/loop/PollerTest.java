package io.stowage.loop;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.charset.StandardCharsets;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PollerTest {
    private static final long SHORT = Poller.WINDOW_NANOS / 2;
    private static final long LONG = Poller.WINDOW_NANOS * 5;

    private boolean coreIsFree = true;
    private final Poller auto = new Poller(Polling.AUTO, () -> coreIsFree);

    @Test
    void pollsOnlyOnceWaitsHaveBeenShortAndThenOnlyBriefly() {
        assertThat(auto.polls(0)).isFalse();
        assertThat(countPolls(100, SHORT)).isBetween(90, 99);
        assertThat(auto.polls(Poller.WINDOW_NANOS)).isFalse();
    }

    @Test
    void stopsSoonAfterTheLoadDoes() {
        countPolls(1000, SHORT);
        assertThat(countPolls(1000, LONG)).isLessThanOrEqualTo(3);
    }

    @Test
    void aLightLoadWithAQuickDiskNeverPolls() {
        assertThat(countPolls(1000, LONG, SHORT, SHORT)).isZero();
    }

    @Test
    void aCrowdedMachineNeverPolls() {
        coreIsFree = false;
        assertThat(countPolls(1000, SHORT)).isZero();
    }

    @Test
    void theOtherModesIgnoreTheLoadAndStillEnd() {
        Poller never = new Poller(Polling.NEVER, () -> true);
        IntStream.range(0, 100).forEach(_ -> never.waited(SHORT));
        assertThat(never.polls(0)).isFalse();

        Poller always = new Poller(Polling.ALWAYS, () -> false);
        assertThat(always.polls(0)).isTrue();
        assertThat(always.polls(Poller.ALWAYS_WINDOW_NANOS)).isFalse();
    }

    @Test
    void readsTheThreadsThatWantACore() {
        byte[] line = "10.20 0.18 0.12 13/80 11206\n".getBytes(StandardCharsets.US_ASCII);
        assertThat(RunQueue.runnableIn(line, line.length)).isEqualTo(13);
        assertThat(RunQueue.runnableIn(line, -1)).isEqualTo(Integer.MAX_VALUE);
    }

    private int countPolls(int rounds, long... waits) {
        int polls = 0;
        for (int round = 0; round < rounds; round++) {
            for (long wait : waits) {
                polls += auto.polls(0) ? 1 : 0;
                auto.waited(wait);
            }
        }
        return polls;
    }
}
