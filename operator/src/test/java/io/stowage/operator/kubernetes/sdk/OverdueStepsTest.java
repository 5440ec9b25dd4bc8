package io.stowage.operator.kubernetes.sdk;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class OverdueStepsTest {
    private Instant now = Instant.EPOCH;
    private final OverdueSteps steps = new OverdueSteps(() -> now);

    @Test
    void takesOnceWhatNobodyElseTook() {
        steps.expect("served", Duration.ZERO);
        steps.expect("lost", Duration.ZERO);
        steps.take("served", _ -> Optional.empty());

        assertThat(takenAfter(0)).isEmpty();
        assertThat(takenAfter(2)).containsExactly("lost");
        assertThat(takenAfter(60)).isEmpty();
    }

    @Test
    void repeatsAStepThatFailedOrAskedForIt() {
        steps.take("later", _ -> Optional.of(Duration.ofSeconds(30)));
        steps.expect("failing", Duration.ZERO);
        now = now.plusSeconds(2);
        steps.takeOverdue(_ -> {
            throw new IllegalStateException("no answer");
        });

        assertThat(takenAfter(5)).containsExactly("failing");
        assertThat(takenAfter(30)).containsExactly("later");
    }

    private List<String> takenAfter(int seconds) {
        now = now.plusSeconds(seconds);
        List<String> taken = new ArrayList<>();
        steps.takeOverdue(name -> {
            taken.add(name);
            return Optional.empty();
        });
        return taken;
    }
}
