package io.stowage.ui.live;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stowage.admin.UserError;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RefreshedTest {
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    @Test
    void manyCallersShareOneReading() {
        AtomicInteger readings = new AtomicInteger();
        Refreshed<Integer> value = new Refreshed<>(Duration.ofHours(1), PATIENCE, readings::incrementAndGet);
        await().atMost(PATIENCE).until(() -> value.get().value().isPresent());

        IntStream.range(0, 100)
                .parallel()
                .forEach(_ -> assertThat(value.get().value()).contains(1));
    }

    @Test
    void aFailureKeepsTheLastValueAndEndsWithTheNextSuccess() {
        AtomicReference<String> state = new AtomicReference<>("first");
        Refreshed<String> value = new Refreshed<>(
                Duration.ZERO,
                PATIENCE,
                () -> Optional.ofNullable(state.get()).orElseThrow(() -> new UserError("it is gone")));
        awaitReading(value, "first", "");
        state.set(null);
        awaitReading(value, "first", "it is gone");
        state.set("second");
        awaitReading(value, "second", "");
    }

    @Test
    void aReadingThatHangsIsAFailureAndHoldsUpNoCaller() {
        Semaphore answers = new Semaphore(1);
        Refreshed<String> value = new Refreshed<>(Duration.ZERO, Duration.ofMillis(1), () -> {
            answers.acquire();
            return "old";
        });

        await().atMost(PATIENCE).untilAsserted(() -> {
            Refreshed.Reading<String> reading = value.get();
            assertThat(reading.value()).contains("old");
            assertThat(reading.failure()).startsWith("the cluster has not answered for");
        });
        answers.release();
    }

    private static void awaitReading(Refreshed<String> value, String wanted, String failure) {
        await().atMost(PATIENCE)
                .untilAsserted(
                        () -> assertThat(value.get()).isEqualTo(new Refreshed.Reading<>(Optional.of(wanted), failure)));
    }
}
