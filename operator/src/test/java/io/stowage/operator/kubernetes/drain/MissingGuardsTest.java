package io.stowage.operator.kubernetes.drain;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class MissingGuardsTest {
    private final List<String> events = new ArrayList<>();
    private final MissingGuards guards =
            new MissingGuards("stowage", (node, event) -> events.add(node + " " + event.reason()));

    @Test
    void aGuardThatDoesNotStartIsReportedAfterTwoMinutesAndThenEveryHalfHour() {
        assertThat(eventsAt(0, "a")).isEmpty();
        assertThat(eventsAt(1, "a")).isEmpty();
        assertThat(eventsAt(3, "a")).containsExactly("b DrainUnguarded");
        assertThat(eventsAt(32, "a")).isEmpty();
        assertThat(eventsAt(34, "a")).containsExactly("b DrainUnguarded");
    }

    @Test
    void aGuardThatRanMeanwhileGetsItsTwoMinutesAgain() {
        assertThat(eventsAt(0, "a")).isEmpty();
        assertThat(eventsAt(1, "a", "b")).isEmpty();
        assertThat(eventsAt(3, "a")).isEmpty();
        assertThat(eventsAt(6, "a")).containsExactly("b DrainUnguarded");
    }

    private List<String> eventsAt(int minute, String... running) {
        events.clear();
        guards.check(Set.of("a", "b"), Set.of(running), Instant.EPOCH.plus(Duration.ofMinutes(minute)));
        return events;
    }
}
