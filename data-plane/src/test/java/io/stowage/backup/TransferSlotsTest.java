package io.stowage.backup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class TransferSlotsTest {
    private static final List<Integer> ITEMS = IntStream.range(0, 40).boxed().toList();

    private final Semaphore permits = new Semaphore(6);
    private final AtomicInteger running = new AtomicInteger();

    @Test
    void theCallerAndAllItsHelpersWorkAtOnceEvenInNestedCalls() throws IOException {
        TransferSlots transfers = new TransferSlots(permits, () -> 6);
        CountDownLatch together = new CountDownLatch(7);
        transfers.each(
                List.of("page"),
                _ -> transfers.each(ITEMS, _ -> {
                    assertThat(running.incrementAndGet()).isLessThanOrEqualTo(7);
                    together.countDown();
                    assertThat(Uninterruptibles.awaitUninterruptibly(together, Duration.ofMinutes(1)))
                            .isTrue();
                    running.decrementAndGet();
                }));
        assertThat(permits.availablePermits()).isEqualTo(6);
    }

    @Test
    void aJobGoesOnWhileOthersHaveEveryPermit() throws IOException {
        permits.drainPermits();
        assertThat(new TransferSlots(permits, () -> 6).map(ITEMS, item -> item)).isEqualTo(ITEMS);
    }

    @Test
    void aFailureStopsTheOthersAndNothingRunsAfterwards() {
        Thread caller = Thread.currentThread();
        assertThatThrownBy(() -> new TransferSlots(permits, () -> 6).each(ITEMS, _ -> {
                    if (Thread.currentThread().equals(caller)) {
                        throw new IOException("broken");
                    }
                    running.incrementAndGet();
                    assertThatThrownBy(() -> Thread.sleep(Duration.ofDays(1))).isInstanceOf(InterruptedException.class);
                    running.decrementAndGet();
                }))
                .hasMessage("broken");
        assertThat(running).hasValue(0);
        assertThat(permits.availablePermits()).isEqualTo(6);
    }
}
