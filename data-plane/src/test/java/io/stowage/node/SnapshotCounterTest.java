package io.stowage.node;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.protocol.v1.ReplicaLabel;
import io.stowage.protocol.v1.SnapshotCopy;
import io.stowage.protocol.v1.SnapshotSizes;
import io.stowage.sim.SimLoop;
import io.stowage.store.StoredReplica;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class SnapshotCounterTest {
    private static final Duration PROBE_PERIOD = Duration.ofSeconds(10);

    private final SimLoop loop = new SimLoop();
    private final SharingModel model = new SharingModel(loop);
    private final Map<StoredReplica, Volume> volumes = new LinkedHashMap<>();
    private final List<Boolean> news = new ArrayList<>();
    private final SnapshotCounter counter = new SnapshotCounter(
            loop,
            model.pool(),
            head -> requireNonNull(volumes.get(head)).snapshots,
            (_, otherSnapshots) -> news.add(otherSnapshots));

    /** Tells the counter of each change as the replica's keeper does. Writes are not told. */
    private final class Volume {
        final StoredReplica head = model.create();
        final SortedMap<Long, StoredReplica> snapshots = new TreeMap<>();
        private final ReplicaLabel.Builder label = ReplicaLabel.newBuilder();
        private long commits;

        Volume() {
            volumes.put(head, this);
            committed();
        }

        long snapshot() {
            StoredReplica copy = model.create();
            model.share(copy, head);
            snapshots.put(++commits, copy);
            committed();
            return commits;
        }

        void deleteSnapshot(long serial) {
            model.delete(requireNonNull(snapshots.remove(serial)));
            committed();
        }

        void revert(long serial) {
            model.share(head, requireNonNull(snapshots.get(serial)));
            label.getLastRevertBuilder().setSerial(serial).setTargetCommits(++commits);
            committed();
        }

        Volume cloneOf(long serial) {
            Volume clone = new Volume();
            model.share(clone.head, requireNonNull(snapshots.get(serial)));
            counter.cloned(SnapshotCopy.newBuilder()
                    .setReplicaId(head.id().toString())
                    .setSerial(serial)
                    .build());
            return clone;
        }

        void delete() {
            counter.remove(head);
            volumes.remove(head);
            snapshots.values().forEach(model::delete);
            model.delete(head);
        }

        void committed() {
            counter.check(head, label.build());
        }

        SnapshotSizes trueSizes() {
            SnapshotSizes.Builder sizes = SnapshotSizes.newBuilder();
            snapshots.forEach((serial, copy) -> {
                SortedMap<Long, StoredReplica> newer = snapshots.tailMap(serial + 1);
                StoredReplica next = newer.isEmpty() ? head : newer.firstEntry().getValue();
                sizes.addSerials(serial)
                        .setHeldBytes(sizes.getHeldBytes() + model.bytesNotIn(copy, List.of(next)))
                        .putOwnBytes(serial, model.ownBytes(copy));
            });
            return sizes.build();
        }
    }

    private void probe(int times) {
        for (int i = 0; i < times; i++) {
            counter.checkAll();
            loop.runFor(PROBE_PERIOD);
        }
    }

    private Volume withSnapshots(int count) {
        Volume volume = new Volume();
        for (int i = 0; i < count; i++) {
            model.write(volume.head, i % SharingModel.BLOCKS);
            model.write(volume.head, 0);
            volume.snapshot();
        }
        return volume;
    }

    static LongStream seeds() {
        return LongStream.range(0, 40);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void theFiguresBecomeTrueAfterAnyChanges(long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        withSnapshots(2);
        for (int step = 1; step <= 200; step++) {
            changeAtRandom(random);
            model.failing = random.nextInt(20) == 0;
            loop.runFor(Duration.ofMillis(random.nextInt(50)));
            if (random.nextInt(4) == 0) {
                model.failing = false;
                probe(9);
                for (Volume volume : volumes.values()) {
                    assertThat(counter.sizesOf(volume.head)).as("step %d", step).isEqualTo(volume.trueSizes());
                }
            }
        }
        assertThat(model.runningMax).isOne();
    }

    private void changeAtRandom(SplittableRandom random) {
        Volume volume = List.copyOf(volumes.values()).get(random.nextInt(volumes.size()));
        List<Long> serials = List.copyOf(volume.snapshots.keySet());
        int action = random.nextInt(serials.isEmpty() ? 14 : 20);
        long serial = serials.isEmpty() ? 0 : serials.get(random.nextInt(serials.size()));
        switch (action) {
            case 0, 1, 2, 3 -> volume.snapshot();
            case 4 -> {
                if (volumes.size() > 1) {
                    volume.delete();
                }
            }
            case 14, 15, 16 -> volume.deleteSnapshot(serial);
            case 17 -> volume.revert(serial);
            case 18, 19 -> volume.cloneOf(serial);
            default -> model.write(volume.head, random.nextInt(SharingModel.BLOCKS));
        }
    }

    @Test
    void withManySnapshotsAChangeCostsAFewCounts() {
        Volume volume = withSnapshots(250);
        Volume neighbour = new Volume();
        probe(30);
        assertThat(counter.sizesOf(volume.head)).isEqualTo(volume.trueSizes());

        model.counts = 0;
        news.clear();
        model.write(neighbour.head, 0);
        probe(12);
        assertThat(model.counts).isZero();
        assertThat(loop.isIdle()).as("no timer is left").isTrue();
        assertThat(news).isEmpty();

        model.write(volume.head, 0);
        probe(12);
        assertThat(model.counts).isEqualTo(3);
        assertThat(news).containsExactly(false);

        model.counts = 0;
        volume.deleteSnapshot(100);
        loop.runFor(PROBE_PERIOD);
        assertThat(model.counts).isEqualTo(5);
        assertThat(news).containsExactly(false, true);
        assertThat(counter.sizesOf(volume.head)).isEqualTo(volume.trueSizes());
    }

    @Test
    void countingTakesATwentiethOfTheTimeAndVolumesTakeTurns() {
        Volume large = withSnapshots(250);
        Volume small = withSnapshots(1);
        loop.runFor(SharingModel.COUNT_TIME.multipliedBy(200));

        assertThat(model.counts).isBetween(10, 11);
        assertThat(counter.sizesOf(small.head)).isEqualTo(small.trueSizes());

        loop.runUntil(() -> counter.sizesOf(large.head).getSerialsCount() == 250);
        assertThat(counter.sizesOf(large.head).getOwnBytesCount())
                .as("a round for the first snapshot, and one for the others")
                .isEqualTo(1 + SnapshotCounts.OWN_SIZES_PER_ROUND_MAX);
    }

    @Test
    void aClosedPoolIsLeftAlone() {
        withSnapshots(5);
        loop.runUntil(() -> model.counts == 2);
        news.clear();
        counter.close();
        loop.runFor(PROBE_PERIOD);

        assertThat(model.counts).isEqualTo(2);
        assertThat(news).isEmpty();
    }

    @Test
    void thePoolsFigureLeavesOutTheMetadataOfHeads() {
        Volume volume = new Volume();
        model.write(volume.head, 0);
        model.write(volume.head, 1);
        assertThat(model.pool().usedBytes()).isGreaterThan(volume.head.mappedBytes());
        assertThat(counter.poolSnapshotBytes()).isZero();

        long serial = volume.snapshot();
        probe(1);
        assertThat(counter.poolSnapshotBytes()).isZero();

        model.write(volume.head, 0);
        probe(1);
        assertThat(counter.poolSnapshotBytes()).isEqualTo(BLOCK_BYTES);

        volume.deleteSnapshot(serial);
        assertThat(counter.poolSnapshotBytes()).isZero();
    }
}
