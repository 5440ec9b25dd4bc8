package io.stowage.resources;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stowage.resources.StoreException.Reason;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RetryTest {
    private int attempts;

    private Supplier<String> failing(int times, Reason reason) {
        attempts = 0;
        return () -> {
            if (++attempts <= times) {
                throw new StoreException(reason, "attempt " + attempts);
            }
            return "written";
        };
    }

    @Test
    void theLastAttemptMaySucceed() {
        assertThat(Retry.onConflict(3, failing(2, Reason.CONFLICT))).isEqualTo("written");
    }

    @ParameterizedTest
    @CsvSource({"CONFLICT, 3, 3", "NOT_FOUND, 1, 3", "EXISTS, 1, 1", "INVALID, 1, 1", "UNAVAILABLE, 1, 1"})
    void onlyALostRaceIsTriedAgain(Reason reason, int onConflict, int onOutdated) {
        assertThatThrownBy(() -> Retry.onConflict(3, failing(9, reason))).hasMessage("attempt " + onConflict);
        assertThatThrownBy(() -> Retry.onOutdated(3, failing(9, reason))).hasMessage("attempt " + onOutdated);
    }
}
