package io.stowage.volume.parity;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;
import static io.stowage.store.StoredReplica.GRANULE_BYTES;

import io.stowage.loop.Countdown;
import io.stowage.replica.ByteRange;
import io.stowage.replica.ChangeList;
import io.stowage.replica.ChangeQuery;
import io.stowage.replica.Request;
import io.stowage.volume.io.VolumeLayout;
import io.stowage.volume.link.ChangedBlocks;
import io.stowage.volume.link.Link;
import io.stowage.volume.link.ReplicaSet;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Lists where a layer differs from another, in hot or in cold. A block that was only folded in between is listed too. Of a
 * missing shard, every block is listed whose row has changed on any other.
 */
final class ParityChanges {
    private static final int RANGES_MAX = 16_384;

    /** A mapping looks this far at first, and further only if the run goes on. */
    private static final long FIRST_SPAN_BYTES = 1 << 20;

    private final ParityCode code;
    private final VolumeLayout hot;
    private final ReplicaSet shards;

    ParityChanges(ParityCode code, VolumeLayout hot, ReplicaSet shards) {
        this.code = code;
        this.hot = hot;
        this.shards = shards;
    }

    void list(long layer, long base, ByteRange within, Consumer<ChangeList> next) {
        hot.changes(
                layer,
                base,
                within,
                ofHot -> listCold(layer, base, new ByteRange(within.start(), ofHot.reached()), ofHot, next));
    }

    private void listCold(long layer, long base, ByteRange within, ChangeList ofHot, Consumer<ChangeList> next) {
        List<Link> up = shards.sources();
        if (up.isEmpty()) {
            return;
        }
        List<Link> data = up.stream()
                .filter(shard -> Stripe.columnOf(shard) < code.dataShards())
                .toList();
        List<Link> asked = shards.redundancy().suffices(data) ? data : up;
        ByteRange rows = new ByteRange(
                within.start() / code.rowBytes() * BLOCK_BYTES,
                Math.ceilDiv(within.end(), code.rowBytes()) * BLOCK_BYTES);
        Map<Integer, ChangeList> byColumn = new TreeMap<>();
        Countdown answers = new Countdown(() -> {
            if (asked.stream().allMatch(Link::up)) {
                next.accept(merge(code, within, ofHot.ranges(), byColumn));
            } else {
                listCold(layer, base, within, ofHot, next);
            }
        });
        for (Link shard : asked) {
            Runnable answered = answers.step();
            new ChangedBlocks(shard, layer, base).first(rows, changes -> {
                byColumn.put(Stripe.columnOf(shard), changes);
                answered.run();
            });
        }
        answers.start();
    }

    /** The shards' lists are in their own offsets. */
    static ChangeList merge(ParityCode code, ByteRange within, List<ByteRange> hot, Map<Integer, ChangeList> byColumn) {
        int k = code.dataShards();
        List<ByteRange> anywhere = IntStream.range(0, k).allMatch(byColumn::containsKey)
                ? List.of()
                : union(byColumn.values().stream().flatMap(list -> list.ranges().stream()));
        List<Deque<ByteRange>> columns = IntStream.range(0, k)
                .<Deque<ByteRange>>mapToObj(column -> new ArrayDeque<>(
                        byColumn.containsKey(column) ? byColumn.get(column).ranges() : anywhere))
                .toList();
        long end =
                byColumn.values().stream().mapToLong(ChangeList::reached).min().orElseThrow();
        List<ByteRange> changed = new ArrayList<>(hot);
        long at = within.start() / code.rowBytes() * BLOCK_BYTES;
        for (int added = 0; at < end && added < RANGES_MAX; ) {
            long until = end;
            int mask = 0;
            for (int column = 0; column < k; column++) {
                ByteRange run = firstPast(at, columns.get(column));
                if (run != null) {
                    mask |= run.start() <= at ? 1 << column : 0;
                    until = Math.min(until, run.start() <= at ? run.end() : run.start());
                }
            }
            if (mask == code.dataColumns()) {
                changed.add(new ByteRange(at * k, until * k));
            } else if (mask != 0) {
                until = at + BLOCK_BYTES;
                for (int rest = mask; rest != 0; rest &= rest - 1) {
                    long block = at * k + (long) Integer.numberOfTrailingZeros(rest) * BLOCK_BYTES;
                    changed.add(new ByteRange(block, block + BLOCK_BYTES));
                }
            }
            added += Integer.bitCount(mask);
            at = until;
        }
        long reached = Math.min(within.end(), at * k);
        return new ChangeList(
                reached,
                union(changed.stream()
                        .map(range ->
                                new ByteRange(Math.max(range.start(), within.start()), Math.min(range.end(), reached)))
                        .filter(range -> range.length() > 0)));
    }

    /** Drops the runs that end by the offset. */
    private static @Nullable ByteRange firstPast(long offset, Deque<ByteRange> runs) {
        while (!runs.isEmpty() && runs.getFirst().end() <= offset) {
            runs.removeFirst();
        }
        return runs.peekFirst();
    }

    private static List<ByteRange> union(Stream<ByteRange> ranges) {
        List<ByteRange> union = new ArrayList<>();
        ranges.sorted(Comparator.comparingLong(ByteRange::start)).forEachOrdered(range -> {
            ByteRange last = union.isEmpty() || union.getLast().end() < range.start() ? range : union.removeLast();
            union.add(new ByteRange(last.start(), Math.max(last.end(), range.end())));
        });
        return union;
    }

    void mapping(long start, long end, VolumeLayout.MappingReceiver receiver) {
        mapping(start, FIRST_SPAN_BYTES, end, receiver);
    }

    private void mapping(long start, long spanBytes, long end, VolumeLayout.MappingReceiver receiver) {
        list(Request.HEAD, ChangeQuery.NO_BASE, new ByteRange(start, Math.min(start + spanBytes, end)), data -> {
            ByteRange first = data.ranges().isEmpty()
                    ? new ByteRange(data.reached(), data.reached())
                    : data.ranges().getFirst();
            boolean mapped = first.start() == start;
            long runBytes = (mapped ? first.end() : first.start()) - start;
            if (runBytes == spanBytes && start + spanBytes < end) {
                mapping(start, 16 * spanBytes, end, receiver);
            } else {
                receiver.on(mapped, runBytes);
            }
        });
    }

    /** Adds the head's granules that differ from the base, from an offset on. */
    void granules(long base, ByteRange rest, RoaringBitmap found, Consumer<RoaringBitmap> next) {
        list(Request.HEAD, base, rest, changes -> {
            changes.ranges()
                    .forEach(range ->
                            found.add(range.start() / GRANULE_BYTES, Math.ceilDiv(range.end(), GRANULE_BYTES)));
            if (changes.reached() == rest.end()) {
                next.accept(found);
            } else {
                granules(base, new ByteRange(changes.reached(), rest.end()), found, next);
            }
        });
    }
}
