package io.stowage.replica;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;
import static io.stowage.store.StoredReplica.GRANULE_BYTES;
import static io.stowage.store.StoredReplica.SCAN_BYTES_MAX;
import static io.stowage.store.StoredReplica.SIZE_BYTES_MAX;
import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.sim.SimLoop;
import io.stowage.store.StoreStatus;
import io.stowage.store.StoredReplica;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.roaringbitmap.RoaringBitmap;

/** Scans a scripted layer of 64 TiB, whose disk reads a page for each MiB with changes, one after the other. */
class ChangeScanTest {
    private static final long MIB = 1 << 20;
    private static final long GIB = 1 << 30;
    private static final long TIB = 1L << 40;
    private static final Duration HARD_DISK_READ = Duration.ofMillis(10);

    private final SimLoop loop = new SimLoop();
    private final ChangeScan.Pair pair = new ChangeScan.Pair(layer(), null, () -> true);
    private List<ByteRange> changed = List.of();
    private Duration pageRead = Duration.ZERO;
    private StoreStatus status = StoreStatus.OK;
    private int calls;
    private long pagesRead;
    private int answers;
    private Duration slowest = Duration.ZERO;

    @Test
    void aThinLayerIsScannedInOneRequestAndInTheLargestPieces() {
        changed = List.of(block(0), block(5 * TIB + BLOCK_BYTES), block(SIZE_BYTES_MAX - BLOCK_BYTES));

        assertThat(listAll(BLOCK_BYTES, List.of(new ByteRange(0, SIZE_BYTES_MAX))))
                .isEqualTo(changed);
        assertThat(answers).isOne();
        assertThat(calls).isEqualTo(SIZE_BYTES_MAX / SCAN_BYTES_MAX + 8);
    }

    @Test
    void everyAnswerIsInTimeWhereHolesGiveWayToDataOnASlowDisk() {
        changed = List.of(new ByteRange(TIB + 7 * MIB, TIB + 20 * GIB));
        pageRead = HARD_DISK_READ;

        List<ByteRange> found = listAll(GRANULE_BYTES, List.of(new ByteRange(0, 2 * TIB)));

        assertThat(ByteRange.without(found, changed)).isEmpty();
        assertThat(ByteRange.without(changed, found)).isEmpty();
        assertThat(slowest).isLessThanOrEqualTo(ChangeScan.TIME_MAX);
    }

    @Test
    void onlyThePagesOfTheAskedRangesAreRead() {
        changed = List.of(new ByteRange(0, 4 * TIB));
        List<ByteRange> marks = LongStream.range(0, 1000)
                .mapToObj(n -> new ByteRange(n * 4 * GIB, n * 4 * GIB + GRANULE_BYTES))
                .toList();

        assertThat(listAll(GRANULE_BYTES, marks)).isEqualTo(marks);
        assertThat(pagesRead).isEqualTo(marks.size());
    }

    @Test
    void aLongListComesInSeveralAnswers() {
        changed = LongStream.range(0, 2 * ChangeList.RANGES_MAX + 1)
                .mapToObj(n -> block(2 * n * BLOCK_BYTES))
                .toList();

        assertThat(listAll(BLOCK_BYTES, List.of(new ByteRange(0, GIB)))).isEqualTo(changed);
        assertThat(answers).isEqualTo(3);
    }

    @Test
    void blocksAreRoundedOutToGranulesAndJoined() {
        changed = List.of(block(BLOCK_BYTES), block(3 * BLOCK_BYTES), block(GRANULE_BYTES), block(MIB - BLOCK_BYTES));

        assertThat(listAll(GRANULE_BYTES, List.of(new ByteRange(0, GIB))))
                .containsExactly(new ByteRange(0, 2 * GRANULE_BYTES), new ByteRange(MIB - GRANULE_BYTES, MIB));
    }

    @Test
    void aDamagedMapCountsAsChangedAndAFailedPoolGivesNoAnswer() {
        List<ByteRange> asked = List.of(new ByteRange(MIB, 2 * MIB));
        status = StoreStatus.CORRUPT;
        assertThat(listAll(BLOCK_BYTES, asked)).isEqualTo(asked);

        status = StoreStatus.FAILED;
        assertThat(scan(BLOCK_BYTES, asked)).isEmpty();
    }

    @Test
    void anOlderTargetGetsAnExactPageIfThereIsTime() {
        changed = List.of(block(GRANULE_BYTES), block(200 * GIB), block(GranulePages.SPAN_BYTES));
        pageRead = HARD_DISK_READ;

        assertThat(firstPage().toArray()).containsExactly(1, (int) (200 * GIB / GRANULE_BYTES));
    }

    @Test
    void anOlderTargetGetsASupersetForWhatWouldMakeTheReplicaLate() {
        changed = List.of(new ByteRange(GIB, 100 * GIB));
        pageRead = HARD_DISK_READ;

        RoaringBitmap page = firstPage();

        assertThat(page)
                .isEqualTo(RoaringBitmap.bitmapOfRange(GIB / GRANULE_BYTES, GranulePages.SPAN_BYTES / GRANULE_BYTES));
        assertThat(Duration.ofNanos(loop.nanoTime())).isLessThan(Duration.ofMillis(1500));
    }

    private static ByteRange block(long offset) {
        return new ByteRange(offset, offset + BLOCK_BYTES);
    }

    private RoaringBitmap firstPage() {
        List<RoaringBitmap> pages = new ArrayList<>();
        GranuleScan.run(loop, pair, new ByteRange(0, GranulePages.SPAN_BYTES), Duration.ofSeconds(1), pages::add);
        loop.runUntil(() -> !pages.isEmpty());
        return pages.getFirst();
    }

    private List<ByteRange> listAll(int unitBytes, List<ByteRange> ranges) {
        List<ByteRange> found = new ArrayList<>();
        for (List<ByteRange> rest = ranges; !rest.isEmpty(); ) {
            ChangeList changes = scan(unitBytes, rest).orElseThrow();
            assertThat(changes.reached()).isGreaterThan(rest.getFirst().start());
            found.addAll(changes.ranges());
            rest = ByteRange.without(rest, List.of(new ByteRange(0, changes.reached())));
        }
        return found;
    }

    private Optional<ChangeList> scan(int unitBytes, List<ByteRange> ranges) {
        long startNanos = loop.nanoTime();
        List<Optional<ChangeList>> results = new ArrayList<>();
        ChangeScan.run(loop, pair, unitBytes, ranges, changes -> results.add(Optional.ofNullable(changes)));
        loop.runUntil(() -> !results.isEmpty());
        answers++;
        slowest = Duration.ofNanos(Math.max(slowest.toNanos(), loop.nanoTime() - startNanos));
        return results.getFirst();
    }

    private StoredReplica layer() {
        Class<?>[] types = {StoredReplica.class};
        return (StoredReplica) Proxy.newProxyInstance(getClass().getClassLoader(), types, (_, method, arguments) -> {
            if (method.getName().equals("changedBlocks")) {
                changedBlocks((long) arguments[1], (long) arguments[2], (StoredReplica.BlocksDone) arguments[3]);
                return null;
            }
            return switch (method.getName()) {
                case "sizeBytes" -> SIZE_BYTES_MAX;
                case "allocated" -> RoaringBitmap.bitmapOfRange(0, SIZE_BYTES_MAX / GRANULE_BYTES);
                default -> throw new UnsupportedOperationException(method.getName());
            };
        });
    }

    private void changedBlocks(long offset, long length, StoredReplica.BlocksDone done) {
        assertThat(length).isBetween(1L, SCAN_BYTES_MAX);
        RoaringBitmap blocks = new RoaringBitmap();
        RoaringBitmap pages = new RoaringBitmap();
        for (ByteRange range : changed) {
            long start = Math.max(range.start() - offset, 0);
            long end = Math.min(range.end() - offset, length);
            if (start < end) {
                blocks.add(start / BLOCK_BYTES, end / BLOCK_BYTES);
                pages.add(start / MIB, Math.ceilDiv(end, MIB));
            }
        }
        calls++;
        pagesRead += pages.getCardinality();
        loop.schedule(pageRead.multipliedBy(pages.getCardinality()), () -> done.done(status, blocks));
    }
}
