package io.stowage.admin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stowage.resources.StoreException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class WaiterTest {
    private final Waiter impatient = new Waiter(Duration.ofNanos(1), Progress.silent());
    private final AtomicInteger looks = new AtomicInteger();

    @Test
    void progressOutlastsTheTimeout() {
        impatient.until("a rebuild", () -> looks.incrementAndGet() < 5 ? Optional.of(looks + "%") : Optional.empty());

        assertThat(looks).hasValue(5);
    }

    @Test
    void flappingIsNoProgress() {
        assertThatThrownBy(() -> impatient.until(
                        "a replica", () -> Optional.of(looks.incrementAndGet() % 2 == 0 ? "up" : "down")))
                .isInstanceOf(UserError.class)
                .hasMessage("gave up waiting for a replica after 0s without progress: down");
    }

    @Test
    void anApiServerThatIsAwayIsWaitedFor() {
        Waiter.quiet().until("a volume", () -> {
            if (looks.incrementAndGet() < 3) {
                throw new StoreException(StoreException.Reason.UNAVAILABLE, "no answer");
            }
            return Optional.empty();
        });

        assertThat(looks).hasValue(3);
    }
}
