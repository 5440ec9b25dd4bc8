package io.stowage.backup;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.backup.format.Layout;
import io.stowage.backup.format.Manifest;
import io.stowage.replica.ByteRange;
import io.stowage.replica.ChangeList;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** What backups take of a bucket, in bytes and in requests. */
class BackupCostTest {
    private static final int KEPT = 7;

    private final MemoryObjects store = new MemoryObjects();
    private final History history = new History();
    private final Random random = new Random(1);

    /** Keeps only the snapshots that are still needed. */
    private void addChanged(int blocks) {
        byte[] content = history.snapshots.getLast().clone();
        random.ints(0, content.length / History.BLOCK)
                .distinct()
                .limit(blocks)
                .forEach(block -> System.arraycopy(
                        History.noise(random, History.BLOCK), 0, content, block * History.BLOCK, History.BLOCK));
        history.snapshots.add(content);
        if (history.snapshots.size() > KEPT) {
            history.snapshots.set(history.snapshots.size() - KEPT - 1, null);
        }
    }

    private void start(int blocks) throws IOException {
        history.keyring = History.key(1);
        history.pageBlocks = blocks;
        history.snapshots.add(History.noise(random, blocks * History.BLOCK));
        history.backUp(store, 0);
    }

    @Test
    void aScatteredChangeAddsLittleAndTheBucketStaysUnderTwiceItsData() throws IOException {
        int blocks = 3200;
        long size = (long) blocks * History.BLOCK;
        start(blocks);
        double addedMax = 0;
        double heldMax = 0;
        for (int round = 1; round <= 200; round++) {
            addChanged(blocks / 100);
            long before = store.bytes();
            history.backUp(store, round);
            addedMax = Math.max(addedMax, (double) (store.bytes() - before) / size);
            history.keep(store, KEPT);
            heldMax = Math.max(heldMax, (double) store.bytes() / size);
            if (round % 100 == 0) {
                assertThat(history.checkAll(store)).hasSize(KEPT);
            }
        }
        System.out.printf(
                "a backup added at most %.2f%%, and the bucket held at most %.2f times the volume%n",
                100 * addedMax, heldMax);
        assertThat(addedMax).isLessThan(0.05);
        // The seven need more than one volume's size.
        assertThat(heldMax).isLessThan(2);
    }

    @Test
    void neitherABackupNorARestoreCostsMoreAfterManySmallBackups() throws IOException {
        int backups = 400;
        start(1600);
        for (int round = 1; round <= backups; round++) {
            addChanged(1);
            history.backUp(store, round);
        }
        addChanged(1);
        MemoryObjects counting = store.copy();
        history.backUp(counting, backups + 1);
        history.keep(counting, backups + 1);
        assertThat(counting.calls()).as("requests of a backup and its pruning").isLessThan(40);

        MemoryObjects restoring = counting.copy();
        MemoryContent volume = new MemoryContent(new byte[history.snapshots.getLast().length]);
        history.restore(restoring, backups + 1, volume, Optional.empty());
        assertThat(volume.flushed).isEqualTo(history.snapshots.getLast());
        assertThat(restoring.calls()).as("requests of a restore").isLessThan(80);
    }

    @Test
    void aThinVolumeOfTheGreatestSizeCostsByItsData() throws IOException {
        long size = 64L << 40;
        List<ByteRange> data = LongStream.of(0, (4L << 30) - History.BLOCK, 5L << 40, size - 2 * History.BLOCK)
                .mapToObj(at -> new ByteRange(at, at + 2 * History.BLOCK))
                .toList();
        SnapshotContent thin = new SnapshotContent() {
            @Override
            public byte[] read(List<ByteRange> ranges) {
                return History.noise(new Random(1), (int)
                        ranges.stream().mapToLong(ByteRange::length).sum());
            }

            @Override
            public Optional<ChangeList> changes(String baseId, ByteRange within) {
                return Optional.of(new ChangeList(
                        within.end(), ByteRange.without(List.of(within), ByteRange.without(List.of(within), data))));
            }
        };
        new BackupWriter(history.open(store), History.name(0), Layout.of(size), thin, new CopyProgress())
                .write(new Manifest.Origin("0", "ext4", "", ""), Manifest.Moment.dated(History.NOW));
        assertThat(store.bytes()).isLessThan(64 << 10);
        CopyProgress verified = new CopyProgress();
        assertThat(new BackupVerifier(history.open(store), verified).verifyAll(History.SERIES))
                .isEmpty();
        assertThat(verified.examinedBytes()).isEqualTo(8 * History.BLOCK);
    }
}
