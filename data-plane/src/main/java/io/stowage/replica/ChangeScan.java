package io.stowage.replica;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.stowage.loop.Countdown;
import io.stowage.loop.Loop;
import io.stowage.store.StoreStatus;
import io.stowage.store.StoredReplica;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.BitSetUtil;
import org.roaringbitmap.RoaringBitmap;

/**
 * Answers one {@link ChangeQuery} from the store, as far as it gets in a quarter of a second.
 *
 * <p>A gigabyte of holes or of shared data costs the store almost nothing, and a gigabyte of changes costs a thousand
 * reads. Nothing tells which lies ahead. So the scan asks in rounds, which start small and grow while they are quick.
 * When its time is up it answers without the round that is in the store, unless that is the first.
 */
final class ChangeScan {
    static final Duration TIME_MAX = Duration.ofMillis(250);

    private static final long ROUND_BYTES_MIN = 16 << 20;
    private static final int ROUND_PIECES_MAX = 16;
    private static final long QUICK_ROUND_NANOS = Duration.ofMillis(10).toNanos();
    private static final long TURN_NANOS_MAX = Duration.ofMillis(1).toNanos();

    /**
     * The layers to compare.
     *
     * @param base null for a layer of holes
     * @param wanted false once a layer has been deleted, or nobody waits for the answer
     */
    record Pair(StoredReplica layer, @Nullable StoredReplica base, BooleanSupplier wanted) {
        /** From here on, both have only holes. */
        long end() {
            return Math.max(layer.sizeBytes(), base == null ? 0 : base.sizeBytes());
        }
    }

    interface Done {
        /** Null if the pool has failed, or the pair is not wanted any more. */
        void done(@Nullable ChangeList changes);
    }

    private final Loop loop;
    private final Pair pair;
    private final int unitBytes;
    private final List<ByteRange> ranges;
    private final Done done;
    private final long startNanos;
    private final List<ByteRange> found = new ArrayList<>();
    private long reached;
    /** The first range of the query that ends after {@link #reached}. */
    private int nextRange;

    private long roundBytes = ROUND_BYTES_MIN;
    private long yieldedNanos;
    private Loop.@Nullable Timer deadline;
    private boolean answered;

    private ChangeScan(Loop loop, Pair pair, int unitBytes, List<ByteRange> ranges, Done done) {
        this.loop = loop;
        this.pair = pair;
        this.unitBytes = unitBytes;
        this.ranges = ranges;
        this.done = done;
        this.startNanos = loop.nanoTime();
        this.yieldedNanos = startNanos;
        this.reached = ranges.getFirst().start();
    }

    /** Never answers inside the call. */
    static void run(Loop loop, Pair pair, int unitBytes, List<ByteRange> ranges, Done done) {
        new ChangeScan(loop, pair, unitBytes, ranges, done).beginRound();
    }

    private void beginRound() {
        long roundNanos = loop.nanoTime();
        List<Piece> pieces = nextPieces();
        if (pieces.isEmpty()) {
            loop.execute(() -> answerUpTo(ranges.getLast().end()));
            return;
        }
        Countdown answers = new Countdown(() -> endRound(pieces, loop.nanoTime() - roundNanos));
        pieces.forEach(piece -> piece.ask(answers.step()));
        answers.start();
    }

    private List<Piece> nextPieces() {
        List<Piece> pieces = new ArrayList<>();
        long pairEnd = roundUp(pair.end());
        long left = roundBytes;
        for (ByteRange range : ranges.subList(nextRange, ranges.size())) {
            long start = Math.max(range.start(), reached);
            long end = Math.min(Math.min(range.end(), pairEnd), start + left);
            if (start >= end || pieces.size() == ROUND_PIECES_MAX) {
                break;
            }
            pieces.add(new Piece(new ByteRange(start, end)));
            left -= end - start;
        }
        return pieces;
    }

    private void endRound(List<Piece> pieces, long tookNanos) {
        if (answered) {
            return;
        }
        if (!pair.wanted().getAsBoolean() || pieces.stream().anyMatch(piece -> piece.status == StoreStatus.FAILED)) {
            answer(null);
            return;
        }
        pieces.forEach(Piece::addToFound);
        reached = pieces.getLast().range.end();
        long leftNanos = TIME_MAX.toNanos() - (loop.nanoTime() - startNanos);
        if (found.size() > ChangeList.RANGES_MAX) {
            long firstLeftOut = found.get(ChangeList.RANGES_MAX).start();
            found.subList(ChangeList.RANGES_MAX, found.size()).clear();
            answerUpTo(firstLeftOut);
        } else if (reached == ranges.getLast().end() || leftNanos <= 0) {
            answerUpTo(reached);
        } else {
            if (deadline == null) {
                deadline = loop.schedule(Duration.ofNanos(leftNanos), () -> answerUpTo(reached));
            }
            while (ranges.get(nextRange).end() <= reached) {
                nextRange++;
            }
            long wantedBytes = tookNanos < QUICK_ROUND_NANOS ? 2 * roundBytes : roundBytes / 2;
            roundBytes = Math.clamp(wantedBytes, ROUND_BYTES_MIN, StoredReplica.SCAN_BYTES_MAX);
            continueSoon();
        }
    }

    /** Rounds that need no disk follow each other as tasks, and only a timer lets the loop look at its sockets. */
    private void continueSoon() {
        if (loop.nanoTime() - yieldedNanos < TURN_NANOS_MAX) {
            beginRound();
            return;
        }
        loop.schedule(Duration.ofNanos(1), () -> {
            yieldedNanos = loop.nanoTime();
            if (!pair.wanted().getAsBoolean()) {
                answer(null);
            } else if (!answered) {
                beginRound();
            }
        });
    }

    /** Rounds the range out to whole units, and joins it to the last one if they touch. */
    private void add(long start, long end) {
        long from = start - start % unitBytes;
        if (!found.isEmpty() && found.getLast().end() >= from) {
            from = found.removeLast().start();
        }
        found.add(new ByteRange(from, roundUp(end)));
    }

    private long roundUp(long offset) {
        return Math.ceilDiv(offset, unitBytes) * unitBytes;
    }

    private void answerUpTo(long offset) {
        answer(new ChangeList(offset, found));
    }

    private void answer(@Nullable ChangeList changes) {
        if (!answered) {
            answered = true;
            if (deadline != null) {
                deadline.cancel();
            }
            done.done(changes);
        }
    }

    /** One call to the store. */
    private final class Piece {
        private final ByteRange range;
        private StoreStatus status = StoreStatus.FAILED;
        private RoaringBitmap blocks = new RoaringBitmap();

        Piece(ByteRange range) {
            this.range = range;
        }

        void ask(Runnable next) {
            StoredReplica base = pair.base();
            pair.layer().changedBlocks(base == null ? null : base.id(), range.start(), range.length(), (how, set) -> {
                status = how;
                blocks = set;
                next.run();
            });
        }

        void addToFound() {
            if (status != StoreStatus.OK) {
                // The map is damaged here. A repair can mend only what is listed, so all of it counts as changed.
                add(range.start(), range.end());
            } else if (!blocks.isEmpty()) {
                BitSet bits = BitSetUtil.bitsetOf(blocks);
                for (int first = bits.nextSetBit(0); first >= 0; ) {
                    int limit = bits.nextClearBit(first);
                    add(range.start() + (long) first * BLOCK_BYTES, range.start() + (long) limit * BLOCK_BYTES);
                    first = bits.nextSetBit(limit);
                }
            }
        }
    }
}
