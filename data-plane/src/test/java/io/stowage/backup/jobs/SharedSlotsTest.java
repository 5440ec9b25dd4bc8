package io.stowage.backup.jobs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.util.List;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;

class SharedSlotsTest {
    private final SharedSlots slots = new SharedSlots(4);

    private Thread waiter(String owner) {
        Thread thread = Thread.ofVirtual().start(() -> {
            var _ = catchThrowable(() -> slots.acquire(owner));
        });
        Awaitility.await().until(() -> thread.getState() == Thread.State.WAITING);
        return thread;
    }

    @Test
    void twoSlowOwnersLeaveASlotForAThird() throws InterruptedException {
        slots.acquire("slow");
        slots.acquire("slow");
        Thread third = waiter("slow");
        slots.acquire("slower");
        Thread stopped = waiter("slower");
        slots.acquire("quick");
        assertThat(slots.inUse()).isEqualTo(4);

        stopped.interrupt();
        stopped.join();
        List.of("quick", "slower", "slow").forEach(slots::release);
        third.join();
        assertThat(slots.inUse()).isEqualTo(2);
    }
}
