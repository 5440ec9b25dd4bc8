package io.stowage.store;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A volume with 250 snapshots. After snapshot n was taken, the first block of page n was overwritten. */
class SharingTest {
    private static final int SNAPSHOTS = 250;
    private static final int PAGES = 300;
    private static final int PAGE_BLOCKS = 16;
    private static final long PAGE_BYTES = (long) PAGE_BLOCKS * BLOCK_BYTES;
    private static final int VOLUME = 0;
    private static final int OVERWRITTEN = 10_000;

    private final SimPool sim = new SimPool(48 << 20, PoolSettings.SMALL).open();

    @BeforeEach
    void takeSnapshots() {
        sim.create(VOLUME, PAGES * PAGE_BYTES);
        for (long page = 0; page < PAGES; page++) {
            sim.write(VOLUME, page * PAGE_BLOCKS, 2, 2 * page + 1);
        }
        for (int snapshot = 1; snapshot <= SNAPSHOTS; snapshot++) {
            sim.clone(VOLUME, snapshot);
            sim.write(VOLUME, (long) snapshot * PAGE_BLOCKS, 1, OVERWRITTEN + snapshot);
        }
    }

    @Test
    void eachCostsWhatChangedAndKeepsItsContent() {
        sim.kill();
        sim.open();
        // Each snapshot keeps a block, its page and three index nodes. The volume has an index node for eight pages.
        long blocks = SNAPSHOTS * (1 + 2 * 4) + PAGES * (2 + 2) + 2 * (38 + 5 + 1);
        assertThat(sim.pool.usedBytes()).isEqualTo(Math.ceilDiv(blocks * PAGE_BLOCKS, PAGE_BLOCKS + 2) * BLOCK_BYTES);
        assertThat(sim.loop.<Long>await(bytes -> sim.replica(7).ownBytes((_, own) -> bytes.accept(own))))
                .as("the earlier snapshots have its block too")
                .isZero();
        assertThat(sim.loop.<Long>await(bytes -> sim.replica(1).ownBytes((_, own) -> bytes.accept(own))))
                .isEqualTo(BLOCK_BYTES);
        IntStream.rangeClosed(1, SNAPSHOTS).forEach(this::assertContent);
    }

    @Test
    void aReadTakesOneReadOfTheDiskAtAnyDepth() {
        for (int number : List.of(VOLUME, 1, SNAPSHOTS)) {
            sim.stampAt(number, PAGE_BLOCKS);
            long before = sim.disk.reads;
            sim.stampAt(number, PAGE_BLOCKS);
            assertThat(sim.disk.reads - before).isEqualTo(1);
        }
    }

    @Test
    void changedBlocksAreExactAndDifferencesCoverThem() {
        sim.close();
        sim.open();
        assertThat(sim.replica(10).differences(SimPool.id(13)).toArray()).contains(10, 11, 12);
        assertThat(changed(10, 13)).containsExactly(10 * PAGE_BLOCKS, 11 * PAGE_BLOCKS, 12 * PAGE_BLOCKS);
        assertThat(changed(13, 10)).isEqualTo(changed(10, 13));
        assertThat(sim.replica(13).differences(SimPool.id(10)).toArray()).containsExactly(10, 11, 12);
        sim.unmap(VOLUME, 0, PAGE_BLOCKS);
        assertThat(changed(VOLUME, SNAPSHOTS)).containsExactly(0, 1, SNAPSHOTS * PAGE_BLOCKS);
        assertThat(changed(VOLUME, 1)).hasSize(SNAPSHOTS + 2);
    }

    @Test
    void theVolumeGrowsAndItsSnapshotsDoNot() {
        long lastBlock = (1L << 30) / BLOCK_BYTES - 1;
        sim.succeed(done -> sim.replica(VOLUME).grow(1L << 30, done));
        sim.write(VOLUME, lastBlock, 1, 77);
        sim.close();
        sim.open();
        assertThat(sim.stampAt(VOLUME, lastBlock)).isEqualTo(77);
        assertThat(sim.stampAt(VOLUME, (long) PAGES * PAGE_BLOCKS)).isZero();
        assertThat(sim.replica(SNAPSHOTS).sizeBytes()).isEqualTo(PAGES * PAGE_BYTES);
        assertThat(changed(SNAPSHOTS, VOLUME)).containsExactly(SNAPSHOTS * PAGE_BLOCKS, (int) lastBlock);
        assertContent(SNAPSHOTS);
    }

    @Test
    void theyOutliveTheVolumeAndGoInAnyOrder() {
        List<Integer> left =
                new ArrayList<>(IntStream.rangeClosed(1, SNAPSHOTS).boxed().toList());
        Collections.shuffle(left, new Random(1));
        sim.delete(VOLUME);
        while (!left.isEmpty()) {
            assertContent(left.getLast());
            sim.delete(left.removeLast());
            if (left.size() % 50 == 0) {
                sim.powerCut();
                sim.open();
            }
        }
        sim.loop.runFor(Duration.ofSeconds(1));
        assertThat(sim.pool.usedBytes()).isZero();
    }

    @Test
    void aRevertIsOneCommitAndFreesWhatOnlyTheVolumeHad() {
        long used = sim.pool.usedBytes();
        byte[] label = {7};
        sim.succeed(done -> sim.pool.revertReplica(SimPool.id(VOLUME), SimPool.id(10), label, done));
        sim.powerCut();
        sim.open().loop.runFor(Duration.ofSeconds(1));
        assertThat(sim.replica(VOLUME).label()).isEqualTo(label);
        assertThat(changed(VOLUME, 10)).isEmpty();
        assertThat(sim.pool.usedBytes()).isLessThan(used);
        sim.write(VOLUME, 0, 1, 77);
        IntStream.of(9, 10, 11, SNAPSHOTS).forEach(this::assertContent);
    }

    private int[] changed(int one, int other) {
        return sim.loop.await(found -> sim.replica(one)
                .changedBlocks(SimPool.id(other), 0, 1 << 30, (_, blocks) -> found.accept(blocks.toArray())));
    }

    private void assertContent(int snapshot) {
        for (long page : new long[] {0, snapshot - 1, snapshot, PAGES - 1}) {
            long first = page > 0 && page < snapshot ? OVERWRITTEN + page : 2 * page + 1;
            assertThat(sim.stampAt(snapshot, page * PAGE_BLOCKS)).isEqualTo(first);
            assertThat(sim.stampAt(snapshot, page * PAGE_BLOCKS + 1)).isEqualTo(2 * page + 2);
        }
    }
}
