package io.stowage.store.space;

import static io.stowage.loop.Invariant.check;

import io.stowage.store.format.NodeRef;
import io.stowage.store.format.Run;
import io.stowage.store.tree.Blocked;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** Hands out places, from a stock for each use. What it returns is leased, and must be taken or given back. */
public final class Allocator {
    private static final int SEGMENTS_STOCKED_MAX = 16;
    private static final int STREAMS_MAX = 64;

    /** How many bitmaps one write may search in vain for a segment, before it makes do with scattered places. */
    private static final int MISSES_MAX = 8;

    /** Places that are leased ahead, the lowest from some part of the disk on. */
    private static final class Stock {
        private final PlaceSet places = new PlaceSet();
        private final int fromQuarter;
        private int size;

        Stock(int fromQuarter) {
            this.fromQuarter = fromQuarter;
        }

        void add(Run run) {
            places.add(run);
            size += run.count();
        }

        Run poll(int countMax) {
            check(size > 0, "places are stocked before they are handed out");
            Run run = places.runAt(places.next(0), countMax);
            places.remove(run);
            size -= run.count();
            return run;
        }
    }

    private final SpaceMap map;
    private final FreeSpace free;
    private final RandomGenerator random;
    private final int segmentBlocks;
    private final Stock scattered = new Stock(0);

    /** Nodes stay together, so that a checkpoint writes long runs. Their two copies stay apart. */
    private final Stock nodes = new Stock(2);

    private final Stock mirrors = new Stock(3);
    private final ArrayDeque<Run> segments = new ArrayDeque<>();

    /** What is left of the segment that each writer is filling, by its number. */
    private final LinkedHashMap<Integer, Run> streams = new LinkedHashMap<>();

    private long streamBlocks;
    private int misses;

    public Allocator(SpaceMap map, FreeSpace free, RandomGenerator random) {
        this.map = map;
        this.free = free;
        this.random = random;
        segmentBlocks = free.geometry().pageBlocks();
    }

    /** What could be handed out now, if the space map were read. */
    public long availableCount() {
        return free.freeCount()
                + scattered.size
                + nodes.size
                + mirrors.size
                + (long) segments.size() * segmentBlocks
                + streamBlocks;
    }

    /** Sees to it that {@link #node} works so often. Returns false if there are not enough places. */
    public boolean stockNodes(int count) throws Blocked {
        return fill(nodes, count, 0) && fill(mirrors, count, count);
    }

    public NodeRef node() {
        return new NodeRef(nodes.poll(1).place(), mirrors.poll(1).place(), random.nextInt());
    }

    /** So many places wherever they are free, or an empty list. */
    public List<Run> scattered(int count) throws Blocked {
        return fill(scattered, count, 0) ? poll(scattered, count) : List.of();
    }

    public int scatteredStock() {
        return scattered.size;
    }

    /** Up to so many of the places that {@link #scattered} would stock next. */
    public List<Run> beyondStock(int count) throws Blocked {
        Stock next = new Stock(0);
        RoaringBitmap chunks = free.mayHavePlaces();
        if (!chunks.isEmpty()) {
            stockFrom(map.places(chunks.first()), free.free(chunks.first()), next, count);
        }
        return poll(next, next.size);
    }

    public void restock(Run run) {
        scattered.add(run);
    }

    private static List<Run> poll(Stock stock, int count) {
        List<Run> runs = new ArrayList<>(1);
        for (int left = count; left > 0; left -= runs.getLast().count()) {
            runs.add(stock.poll(left));
        }
        return runs;
    }

    /** Up to a segment's worth of places that follow the writer's last, where that can be; or an empty list. */
    public List<Run> inOrder(int writer, int count) throws Blocked {
        Run rest = count == segmentBlocks ? null : streams.get(writer);
        int fromRest = rest == null ? 0 : Math.min(count, rest.count());
        if (fromRest < count && !stockSegment()) {
            return scattered(count);
        }
        List<Run> runs = new ArrayList<>(2);
        if (rest != null) {
            streams.remove(writer);
            streamBlocks -= rest.count();
            runs.add(cut(writer, rest, fromRest));
        }
        if (fromRest < count) {
            runs.add(cut(writer, segments.remove(), count - fromRest));
        }
        return runs;
    }

    private Run cut(int writer, Run run, int count) {
        if (count < run.count()) {
            streams.put(writer, new Run(run.place() + count, run.count() - count));
            streamBlocks += run.count() - count;
            if (streams.size() > STREAMS_MAX) {
                free.unlease(pollStream());
            }
        }
        return new Run(run.place(), count);
    }

    private Run pollStream() {
        Run run = streams.pollFirstEntry().getValue();
        streamBlocks -= run.count();
        return run;
    }

    /** The start of a segment, if one is free. */
    public @Nullable Run startOfSegment(int count) throws Blocked {
        if (!stockSegment()) {
            return null;
        }
        Run segment = segments.remove();
        if (count < segmentBlocks) {
            free.unlease(new Run(segment.place() + count, segmentBlocks - count));
        }
        return new Run(segment.place(), count);
    }

    private boolean stockSegment() throws Blocked {
        RoaringBitmap chunks = free.mayHaveSegments();
        while (segments.isEmpty() && !chunks.isEmpty() && misses < MISSES_MAX) {
            int chunk = chunks.first();
            if (map.freeMax(chunk) >= segmentBlocks) {
                stockSegments(map.places(chunk), free.free(chunk));
                misses++;
            }
            if (segments.size() < SEGMENTS_STOCKED_MAX) {
                chunks.remove(chunk);
            }
        }
        misses = 0;
        return !segments.isEmpty();
    }

    private void stockSegments(Run chunk, BitSet bits) {
        for (int at = 0; at < chunk.count() && segments.size() < SEGMENTS_STOCKED_MAX; at += segmentBlocks) {
            if (bits.nextClearBit(at) >= at + segmentBlocks) {
                segments.add(new Run(chunk.place() + at, segmentBlocks));
                free.lease(segments.getLast());
            }
        }
    }

    /** @param nodesKept what the stock of nodes' first copies must keep if this one has to take from it */
    private boolean fill(Stock stock, int count, int nodesKept) throws Blocked {
        RoaringBitmap chunks = free.mayHavePlaces();
        while (stock.size < count && !chunks.isEmpty()) {
            long next = chunks.nextValue(free.geometry().chunkCount() / 4 * stock.fromQuarter);
            int chunk = next < 0 ? chunks.first() : (int) next;
            if (map.freeMax(chunk) == 0 || !stockFrom(map.places(chunk), free.free(chunk), stock, count)) {
                chunks.remove(chunk);
            }
        }
        while (stock.size < count) {
            Run run = takeFromOthers(stock, count - stock.size, nodesKept);
            if (run == null) {
                return false;
            }
            stock.add(run);
        }
        return true;
    }

    /** Stocks up to the end of a segment, which leaves the next one whole. Returns whether the chunk has more. */
    private boolean stockFrom(Run chunk, BitSet bits, Stock stock, int count) {
        int at = bits.nextSetBit(0);
        while (at >= 0 && stock.size < Math.max(count, segmentBlocks / 2)) {
            int end = Math.min(bits.nextClearBit(at), (at | (segmentBlocks - 1)) + 1);
            Run run = new Run(chunk.place() + at, end - at);
            free.lease(run);
            stock.add(run);
            at = bits.nextSetBit(end);
        }
        return at >= 0;
    }

    private @Nullable Run takeFromOthers(Stock needy, int count, int nodesKept) {
        if (!segments.isEmpty()) {
            return segments.remove();
        }
        if (!streams.isEmpty()) {
            return pollStream();
        }
        for (Stock stock : List.of(scattered, mirrors, nodes)) {
            int spare = stock.size - (stock.equals(nodes) ? nodesKept : 0);
            if (!stock.equals(needy) && spare > 0) {
                return stock.poll(Math.min(spare, count));
            }
        }
        return null;
    }

    /** Gives back all that is stocked, so that it can be discarded. */
    public void returnStocks() {
        Stock nobody = new Stock(0);
        for (Run run; (run = takeFromOthers(nobody, segmentBlocks, 0)) != null; ) {
            free.unlease(run);
        }
    }
}
