package io.stowage.store;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** How many requests the disk gets for the common calls. */
class DiskWorkTest {
    private static final int PAGE_BLOCKS = 256;

    private final SimPool sim = new SimPool(256 << 20, PoolSettings.PRODUCTION).open();

    @BeforeEach
    void writeOnePage() {
        sim.create(1, 10L << 40);
        sim.write(1, 0, PAGE_BLOCKS, 1);
        flush();
        sim.disk.reads = 0;
        sim.disk.writes = 0;
        sim.disk.flushes = 0;
    }

    @Test
    void aDurableOverwriteIsOneDurableWrite() {
        writeDurably(3);
        assertWork(1, 0);
    }

    @Test
    void aDurableOverwriteOfAnUnflushedFirstWriteCommitsThatToo() {
        sim.write(1, PAGE_BLOCKS, 1, 1);
        writeDurably(PAGE_BLOCKS);
        sim.powerCut();
        assertThat(sim.open().stampAt(1, PAGE_BLOCKS)).isEqualTo(7);
    }

    @Test
    void aFlushAfterAnOverwriteWritesNoMetadata() {
        sim.write(1, 3, 1, 1);
        flush();
        flush();
        assertWork(1, 1);
    }

    @Test
    void aMegabyteIsOneWrite() {
        sim.write(1, 0, PAGE_BLOCKS, 1);
        assertWork(1, 0);
    }

    @Test
    void firstWritesFillNothingAndShareTheirMetadata() {
        for (long page = 1; page <= 32; page++) {
            sim.write(1, page * PAGE_BLOCKS, 1, 1);
        }
        assertWork(32, 0);
        flush();
        // Two copies of the journal's frame. The frame before it is read back.
        assertWork(1, 32 + 2, 2);
    }

    @Test
    void aDurableWriteAfterASnapshotCopiesNothingAndSharesOneFlushWithItsRecord() {
        sim.clone(1, 2);
        sim.disk.reads = 0;
        sim.disk.writes = 0;
        sim.disk.flushes = 0;
        writeDurably(3);
        assertWork(1 + 2, 1);
    }

    @Test
    void oneSuperblockIsFlushedBeforeTheOtherIsWritten() {
        long[] positions = {0, sim.disk.sizeBytes() - StoredReplica.BLOCK_BYTES};
        byte[] before = sim.disk.readBlock(positions[0]);
        sim.pool.close(() -> {});
        sim.loop.runUntil(() -> !Arrays.equals(sim.disk.readBlock(positions[0]), before));
        long flushes = sim.disk.flushes;
        long writes = sim.disk.writes;
        assertThat(sim.disk.readBlock(positions[1])).isEqualTo(before);

        sim.loop.runUntil(() -> !Arrays.equals(sim.disk.readBlock(positions[1]), before));
        assertThat(sim.disk.writes)
                .as("only the second was asked for meanwhile")
                .isEqualTo(writes + 1);
        assertThat(sim.disk.flushes).isEqualTo(flushes + 1);
    }

    private void writeDurably(long block) {
        sim.succeed(done -> sim.replica(1).writeDurably(block * StoredReplica.BLOCK_BYTES, Stamps.blocks(7, 1), done));
    }

    private void flush() {
        sim.succeed(sim.replica(1)::flush);
    }

    private void assertWork(long writes, long flushes) {
        assertWork(0, writes, flushes);
    }

    private void assertWork(long reads, long writes, long flushes) {
        assertThat(new long[] {sim.disk.reads, sim.disk.writes, sim.disk.flushes})
                .containsExactly(reads, writes, flushes);
    }
}
