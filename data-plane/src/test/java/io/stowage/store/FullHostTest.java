package io.stowage.store;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The host has no room for a checkpoint, and stays so until labels have used up their share of the journal. */
class FullHostTest {
    private static final int BLOCKS = 800;
    private static final int UNMARKED_BLOCK = 10_000;

    private final SimPool sim = new SimPool(16 << 20, PoolSettings.SMALL).open();

    @BeforeEach
    void useUpTheJournal() {
        sim.create(1, 64 << 20);
        sim.create(2, 64 << 20);
        for (int block = 0; block < BLOCKS; block += 16) {
            sim.write(1, block, 16, block + 1);
        }
        // Gives back to the host what earlier checkpoints have left, which the next could reuse.
        sim.disk.setHostFreeBytes(1 << 30);
        sim.checkpoint();
        sim.write(2, 0, 1, 9000);
        sim.disk.setHostFreeBytes(0);
        StoreStatus status = StoreStatus.OK;
        for (int label = 0; label < sim.geometry().journalFrames() && status == StoreStatus.OK; label++) {
            status = storeLabel();
        }
        assertThat(status).isEqualTo(StoreStatus.NO_SPACE);
    }

    @Test
    void everyCallIsAnswered() {
        assertThat(answerTo(done -> sim.replica(2).write(UNMARKED_BLOCK * 4096L, Stamps.blocks(1, 1), done)))
                .isEqualTo(StoreStatus.NO_SPACE);
        assertThat(answerTo(done -> sim.replica(2).unmap(UNMARKED_BLOCK * 4096L, 4096, done)))
                .isEqualTo(StoreStatus.NO_SPACE);
        assertThat(answerTo(sim.replica(2)::flush)).isEqualTo(StoreStatus.OK);
        assertThat(sim.stampAt(2, 0)).isEqualTo(9000);
    }

    @Test
    void aDeletionMakesRoomAlsoAfterAKill() {
        sim.kill();
        sim.open();
        assertThat(answerTo(done -> sim.pool.deleteReplica(SimPool.id(1), done)))
                .isEqualTo(StoreStatus.OK);
        sim.loop.runFor(Duration.ofSeconds(5));

        assertThat(storeLabel()).isEqualTo(StoreStatus.OK);
        sim.write(2, UNMARKED_BLOCK, 1, 9001);
        sim.close();
        assertThat(sim.check().problems()).isEmpty();
    }

    private StoreStatus storeLabel() {
        return answerTo(done -> sim.replica(2).storeLabel(new byte[8], done));
    }

    /** A pool that waits for its host never runs out of timers, so this has a deadline. */
    private StoreStatus answerTo(Consumer<StoredReplica.Done> call) {
        List<StoreStatus> answers = new ArrayList<>();
        call.accept(answers::add);
        sim.loop.runFor(Duration.ofSeconds(1));
        assertThat(answers).hasSize(1);
        return answers.getFirst();
    }
}
