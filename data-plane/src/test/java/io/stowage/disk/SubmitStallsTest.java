package io.stowage.disk;

import static org.assertj.core.api.Assertions.assertThat;

import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;

class SubmitStallsTest {
    @Test
    void submissionsThatSleepLeaveTheLoopForAWhile() throws InterruptedException {
        SubmitStalls stalls = new SubmitStalls();
        assertThat(stalls.allowLoop()).isTrue();

        for (int i = 0; i < 2; i++) {
            stalls.start();
            Thread.sleep(50);
            stalls.end();
        }

        assertThat(stalls.allowLoop()).isFalse();
        Awaitility.await().until(stalls::allowLoop);
    }
}
