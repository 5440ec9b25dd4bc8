package io.stowage.store;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class FullPoolTest {
    private static final int PAGE_BLOCKS = 16;

    private final SimPool sim = new SimPool(4 << 20, PoolSettings.SMALL).open();

    /** The first block of replica 1 for which there was no room. */
    private int end;

    @BeforeEach
    void fill() {
        sim.create(1, 64 << 20);
        sim.create(2, 64 << 20);
        sim.write(2, 0, 1, 9000);
        while (sim.tryWrite(1, end, PAGE_BLOCKS, end + 1) == StoreStatus.OK) {
            end += PAGE_BLOCKS;
        }
        while (sim.tryWrite(1, end, 1, end + 1) == StoreStatus.OK) {
            end++;
        }
        assertThat(sim.pool.usedBytes()).isEqualTo(sim.pool.capacityBytes());
    }

    @Test
    void allThatNeedsNoBlockGoesOn() {
        assertThat(sim.tryWrite(1, end, 1, 1)).isEqualTo(StoreStatus.NO_SPACE);
        sim.write(1, 0, 1, 5000);
        sim.write(2, 0, 1, 9001);
        sim.create(3, 1 << 20);
        byte[] label = new byte[StoredReplica.LABEL_BYTES_MAX];
        sim.succeed(done -> sim.replica(1).storeLabel(label, done));
        sim.succeed(sim.replica(1)::flush);
        sim.succeed(sim.replica(2)::flush);

        sim.powerCut();
        sim.open();
        assertThat(sim.replica(1).label()).isEqualTo(label);
        assertThat(sim.stampAt(2, 0)).isEqualTo(9001);
        for (int block = 1; block <= end; block++) {
            assertThat(sim.stampAt(1, block)).isEqualTo(block < end ? block + 1 : 0);
        }
    }

    @Test
    void writesResumeAfterAnUnmapAndSeeNothingOfTheLastOwner() {
        assertThat(sim.unmap(1, 0, PAGE_BLOCKS / 2)).isEqualTo(StoreStatus.OK);
        sim.write(2, 100, 1, 1);
        assertThat(sim.stampAt(2, 101)).isZero();
    }

    @Test
    void writesResumeAfterADelete() {
        sim.delete(2);
        sim.write(1, end, 1, 1);
    }

    @Test
    void aSharedBlockIsNotOverwrittenButCanBeUnmapped() {
        sim.clone(1, 3);
        assertThat(sim.tryWrite(1, 0, 1, 5000)).isEqualTo(StoreStatus.NO_SPACE);
        assertThat(sim.unmap(1, 1, 1)).isEqualTo(StoreStatus.OK);
        assertThat(sim.unmap(1, PAGE_BLOCKS, end)).isEqualTo(StoreStatus.OK);
        assertThat(sim.stampAt(1, 0)).isEqualTo(1);
        assertThat(sim.stampAt(1, 1)).isZero();
        assertThat(sim.stampAt(3, 1)).isEqualTo(2);
        assertThat(sim.stampAt(3, end - 1)).isEqualTo(end);
    }

    @Test
    void aFullCatalogRefusesReplicasButNotLabelsOrDeletes() {
        int number = 3;
        while (create(number, new byte[4000]) == StoreStatus.OK) {
            number++;
        }
        assertThat(create(number, new byte[4000])).isEqualTo(StoreStatus.NO_SPACE);
        sim.succeed(done -> sim.replica(1).storeLabel(new byte[8000], done));
        sim.kill();
        assertThat(sim.open().pool.replicas()).hasSize(number - 1);
        sim.delete(1);
        sim.delete(3);
        assertThat(create(number, new byte[4000])).isEqualTo(StoreStatus.OK);
    }

    @Test
    void aVolumeIsDiscardedAndRevertedWithoutRoom() {
        sim.clone(1, 3);
        assertThat(sim.unmap(1, 0, end)).isEqualTo(StoreStatus.OK);
        sim.succeed(done -> sim.pool.revertReplica(SimPool.id(1), SimPool.id(3), new byte[0], done));
        sim.delete(3);
        sim.write(1, 1, 1, 5000);
        assertThat(sim.stampAt(1, end - 1)).isEqualTo(end);
    }

    @Test
    void everyBlockCanBeOverwrittenAgainAndAgain() {
        for (int block = 0; block < 3 * end; block++) {
            sim.write(1, block * 17L % end, 1, 5000);
        }
        assertThat(sim.pool.usedBytes()).isEqualTo(sim.pool.capacityBytes());
    }

    @Test
    void clonesThatUnmapPartsOfPagesUseUpTheReserveAndNoMore() {
        sim.clone(1, 3);
        int block = 0;
        while (sim.unmap(3, block, 1) == StoreStatus.OK) {
            block += PAGE_BLOCKS;
        }
        assertThat(block).isBetween(PAGE_BLOCKS, end - 1);
        sim.kill();
        sim.open().delete(3);
        sim.write(1, 0, 1, 5000);
    }

    @Test
    void writesResumeWhenTheDiskHasGrown() {
        long capacity = sim.pool.capacityBytes();
        sim.succeed(done -> sim.pool.grow(8 << 20, done));
        assertThat(sim.pool.capacityBytes() - capacity).isGreaterThan(3 << 20);
        sim.write(1, end, 200, end + 1);
        sim.succeed(sim.replica(1)::flush);
        sim.powerCut();
        assertThat(sim.open().stampAt(1, end + 199)).isEqualTo(end + 200);
    }

    private StoreStatus create(int number, byte[] label) {
        return sim.call(
                done -> sim.pool.createReplica(SimPool.id(number), SimPool.id(number), BLOCK_BYTES, label, done));
    }
}
