package io.stowage.store;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Scattered writes cost blocks, in the pool, on its host and in I/O, whatever the pool's size. */
class BlockSpaceTest {
    private static final int PAGE_BLOCKS = 256;
    private static final int PAGES = 400;

    private SimPool sim;

    @ParameterizedTest
    @ValueSource(longs = {1L << 30, 15L << 40})
    void aBlockInEachMebibyteTakesLessThanFourTimesItsSize(long poolBytes) {
        open(poolBytes, PAGES);
        for (boolean afterSnapshot : new boolean[] {false, true}) {
            if (afterSnapshot) {
                sim.clone(1, 2);
            }
            long used = sim.pool.usedBytes();
            long backed = sim.disk.backedBytes();
            long reads = sim.disk.reads;
            long writes = sim.disk.writes;
            for (long page = 0; page < PAGES; page++) {
                sim.write(1, page * PAGE_BLOCKS, 1, page + 1);
            }
            assertThat(sim.disk.writes - writes).as("writes").isBetween((long) PAGES, PAGES + 20L);
            assertThat(sim.disk.reads - reads).as("reads").isLessThan(10);
            idle();
            assertThat(sim.pool.usedBytes() - used).isBetween(3L * PAGES * BLOCK_BYTES, 13L * PAGES * 1024);
            assertThat(sim.disk.backedBytes() - backed).isBetween(3L * PAGES * BLOCK_BYTES, 13L * PAGES * 1024);
        }
    }

    @Test
    void aTenthOfAVolumeTakesLittleMoreThanItsSize() {
        open(8L << 40, 100);
        long backed = sim.disk.backedBytes();
        List<Integer> blocks = shuffled(100 * PAGE_BLOCKS).subList(0, 10 * PAGE_BLOCKS);
        blocks.forEach(block -> sim.write(1, block, 1, block + 1));
        idle();
        assertThat(sim.replica(1).mappedBytes()).isEqualTo(10 << 20);
        assertThat(sim.pool.usedBytes()).isBetween(10L << 20, 11L << 20);
        assertThat(sim.disk.backedBytes() - backed).isBetween(10L << 20, 11L << 20);
    }

    @Test
    void anIdlePoolGathersWhatWasWrittenAtRandomAlsoForItsSnapshots() {
        open(1L << 30, 8);
        shuffled(8 * PAGE_BLOCKS).forEach(block -> sim.write(1, block, 1, block + 1));
        sim.clone(1, 2);
        sim.write(1, 5, 1, 9999);
        long used = sim.pool.usedBytes();
        assertThat(diskReadsForPage(1, 3)).isGreaterThan(200);
        idle();
        assertThat(List.of(diskReadsForPage(1, 0), diskReadsForPage(1, 3), diskReadsForPage(2, 3)))
                .containsOnly(1L);
        assertThat(sim.pool.usedBytes()).isEqualTo(used);
        sim.powerCut();
        sim.open();
        for (int block = 0; block < 8 * PAGE_BLOCKS; block++) {
            assertThat(sim.stampAt(1, block)).isEqualTo(block == 5 ? 9999 : block + 1);
            assertThat(sim.stampAt(2, block)).isEqualTo(block + 1);
        }
    }

    @Test
    void aTenthWrittenAfterASnapshotDoesNotHaveTheVolumeRewritten() {
        open(1L << 30, 8);
        for (int page = 0; page < 8; page++) {
            sim.write(1, (long) page * PAGE_BLOCKS, PAGE_BLOCKS, 1);
        }
        sim.clone(1, 2);
        shuffled(8 * PAGE_BLOCKS).subList(0, 8 * PAGE_BLOCKS / 10).forEach(block -> sim.write(1, block, 1, 9999));
        idle();
        for (int page = 0; page < 8; page++) {
            assertThat(diskReadsForPage(2, page))
                    .as("the snapshot's page %d", page)
                    .isOne();
        }
    }

    @Test
    void aDeletedVolumeGoesBackToTheHostAndThePoolComesToRest() {
        open(1L << 30, 8);
        long backed = sim.disk.backedBytes();
        shuffled(8 * PAGE_BLOCKS).forEach(block -> sim.write(1, block, 1, block + 1));
        sim.delete(1);
        assertThat(sim.pool.usedBytes()).isZero();
        idle();
        assertThat(sim.disk.backedBytes() - backed).isLessThan(64 << 10);
        assertThat(sim.loop.isIdle()).isTrue();
    }

    @Test
    void aPoolWhoseFirstOpeningWasCutShortStillGetsRoomForItsJournal() {
        sim = new SimPool(4 << 20, PoolSettings.SMALL);
        sim.startOpening();
        sim.loop.runUntil(() -> sim.disk.flushes > 1);
        sim.kill();
        sim.open().disk.setHostFreeBytes(0);
        for (int number = 1; number <= 10; number++) {
            sim.create(number, 1 << 20);
            sim.delete(number);
        }
        assertThat(sim.disk.backedBytes()).isGreaterThan(2L * PoolSettings.SMALL.journalBytesMin());
    }

    private void open(long poolBytes, int pages) {
        sim = new SimPool(poolBytes, PoolSettings.PRODUCTION).open();
        sim.disk.setHostFreeBytes(1 << 30);
        sim.create(1, (long) pages * PAGE_BLOCKS * BLOCK_BYTES);
    }

    private void idle() {
        sim.loop.runFor(Duration.ofMinutes(3));
    }

    private long diskReadsForPage(int replica, long page) {
        long before = sim.disk.reads;
        int bytes = PAGE_BLOCKS * BLOCK_BYTES;
        sim.succeed(done -> sim.replica(replica).read(page * bytes, bytes, (status, _) -> done.done(status)));
        return sim.disk.reads - before;
    }

    private static List<Integer> shuffled(int count) {
        List<Integer> blocks = new ArrayList<>(IntStream.range(0, count).boxed().toList());
        Collections.shuffle(blocks, new Random(1));
        return blocks;
    }
}
