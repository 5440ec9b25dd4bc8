package io.stowage.store;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** An error that passes is tried again, and leaves no trace. */
class PassingErrorsTest {
    private static final int BLOCKS = 32;

    private final SimPool sim = new SimPool(4 << 20, PoolSettings.SMALL).open();
    private final List<String> failures = new ArrayList<>();

    @BeforeEach
    void fillAndForgetThePages() {
        sim.create(1, 1 << 20);
        sim.write(1, 0, BLOCKS, 1);
        sim.clone(1, 2);
        sim.checkpoint();
        sim.close();
        sim.open().pool.onFailure(failures::add);
    }

    @Test
    void aReadThatFailsTwiceSucceeds() {
        sim.stampAt(1, 0);
        sim.disk.failNextReads(2);
        assertThat(sim.stampAt(1, 1)).isEqualTo(2);
    }

    @Test
    void interruptedRequestsAreMadeAgain() {
        sim.disk.interrupt(0.5);
        sim.write(1, 3, 20, 4);
        sim.succeed(sim.replica(1)::flush);
        assertWhole();
    }

    @Test
    void errorsThatOutlastTheTriesFailTheRequestAndNothingElse() {
        sim.disk.failReads(1);
        assertThat(sim.stampAt(1, 0)).isEqualTo(Stamps.GARBAGE);
        assertThat(sim.tryWrite(1, 3, 1, 4)).isEqualTo(StoreStatus.FAILED);
        sim.disk.failReads(0);
        sim.write(1, 3, 1, 4);
        assertWhole();
    }

    private void assertWhole() {
        for (int block = 0; block < BLOCKS; block++) {
            assertThat(sim.stampAt(1, block)).isEqualTo(block + 1);
            assertThat(sim.stampAt(2, block)).isEqualTo(block + 1);
        }
        assertThat(failures).isEmpty();
    }
}
