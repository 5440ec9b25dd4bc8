package io.stowage.store;

import static io.stowage.store.StoredReplica.GRANULE_BYTES;

import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.PeekableIntIterator;
import org.roaringbitmap.RoaringBitmap;

/**
 * One replica's dirty marks. The fine ones are on the heap, with a copy in the scratch. Each lies in a region with a
 * coarse mark, which is in the log.
 */
final class Marks {
    /** How far coarse marks run ahead of a sequential writer, at most. */
    private static final int AHEAD_REGIONS_MAX = 16;

    private final Engine engine;
    private final CatalogEntry entry;
    private final int regionGranules;
    private final IntMap slots = new IntMap();
    /** Regions whose coarse mark is not durable yet; it is by commit {@link #unsettledUntil}. */
    private final RoaringBitmap unsettled = new RoaringBitmap();

    private RoaringBitmap fine = new RoaringBitmap();
    private @Nullable RoaringBitmap window;
    /** Regions that were busy since the last sweep, and in the period before it. */
    private RoaringBitmap busyLately = new RoaringBitmap();

    private RoaringBitmap busyEarlier = new RoaringBitmap();
    private long unsettledUntil;
    private long streakStart;
    private long streakEnd;

    Marks(Engine engine, CatalogEntry entry) {
        this.engine = engine;
        this.entry = entry;
        regionGranules = engine.geometry.regionGranules();
    }

    RoaringBitmap copy() {
        return fine.clone();
    }

    boolean isMarked(long offset) {
        return fine.contains((int) (offset / GRANULE_BYTES));
    }

    /** Marks a change, and returns the commit that must have ended before the change touches the disk. */
    long mark(long offset, int length) {
        int first = (int) (offset / GRANULE_BYTES);
        int last = (int) ((offset + length - 1) / GRANULE_BYTES);
        add(fine, first, last);
        if (window != null) {
            add(window, first, last);
        }
        long commit = 0;
        for (int region = first / regionGranules; region <= last / regionGranules; region++) {
            int slot = slots.get(region);
            if (slot == IntMap.NONE) {
                markRegions(RoaringBitmap.bitmapOf(region));
                mirror(region);
            } else {
                int base = region * regionGranules;
                engine.markSlots.set(slot, Math.max(first - base, 0), Math.min(last - base, regionGranules - 1));
            }
            commit = unsettled.contains(region) ? unsettledUntil : commit;
        }
        markAhead(offset, length);
        return commit;
    }

    private static void add(RoaringBitmap bitmap, int first, int last) {
        if (first == last) {
            bitmap.add(first);
        } else {
            bitmap.add((long) first, last + 1L);
        }
    }

    /** Spares a sequential writer the wait for a commit at the start of each region. */
    private void markAhead(long offset, int length) {
        streakStart = offset == streakEnd ? streakStart : offset;
        streakEnd = offset + length;
        long regionBytes = engine.geometry.regionBytes();
        long streakBytes = offset - streakStart;
        if (streakBytes < regionBytes / 4) {
            return;
        }
        long ahead = Math.min(4 * streakBytes, AHEAD_REGIONS_MAX * regionBytes);
        if (!entry.regions.contains((int) (Math.min(streakEnd + ahead / 2, entry.sizeBytes - 1) / regionBytes))) {
            long end = engine.geometry.regionsIn(Math.min(streakEnd + ahead, entry.sizeBytes));
            RoaringBitmap regions = RoaringBitmap.bitmapOfRange((streakEnd - 1) / regionBytes, end);
            markRegions(regions);
            regions.forEach((int region) -> mirror(region));
            busyLately.or(regions);
            engine.sweeper.arm();
        }
    }

    /** Returns the commit that makes them durable. */
    long addAll(RoaringBitmap granules) {
        RoaringBitmap added = granules.clone();
        clip(added);
        fine.or(added);
        if (window != null) {
            window.or(added);
        }
        RoaringBitmap regions = regionsOf(added);
        markRegions(regions);
        regions.forEach((int region) -> mirror(region));
        return unsettledUntil;
    }

    void openWindow() {
        window = new RoaringBitmap();
    }

    void clearBeforeWindow() {
        if (window == null) {
            return;
        }
        RoaringBitmap regions = regionsOf(fine);
        fine = window;
        window = null;
        regions.forEach((int region) -> mirror(region));
        if (!regions.isEmpty()) {
            busyLately.or(regions);
            engine.sweeper.arm();
        }
    }

    private void markRegions(RoaringBitmap regions) {
        RoaringBitmap added = RoaringBitmap.andNot(regions, entry.regions);
        if (!added.isEmpty()) {
            entry.regions.or(added);
            unsettled.or(added);
            unsettledUntil = engine.commits.nextNumber();
            Records.regions(engine.commits.records(), Records.MARK, entry, added);
            engine.commits.commit(_ -> unsettled.andNot(added));
        }
    }

    /** Brings the scratch's copy of a marked region up to date, if there is room for one. */
    private void mirror(int region) {
        int slot = slots.get(region);
        if (slot != IntMap.NONE) {
            engine.markSlots.replace(slot, words(region));
        } else if (engine.markSlots.hasRoom()) {
            slots.put(region, engine.markSlots.add(entry.serial, region, words(region)));
        }
    }

    private long[] words(int region) {
        long[] words = new long[engine.geometry.regionWords()];
        int base = region * regionGranules;
        // A discard of the whole device marks every region wholly.
        if (regionGranules % Long.SIZE == 0 && fine.contains(base, (long) base + regionGranules)) {
            Arrays.fill(words, -1L);
            return words;
        }
        PeekableIntIterator granules = fine.getIntIterator();
        granules.advanceIfNeeded(base);
        while (granules.hasNext() && granules.peekNext() - base < regionGranules) {
            int bit = granules.next() - base;
            words[bit / Long.SIZE] |= 1L << bit;
        }
        return words;
    }

    private RoaringBitmap regionsOf(RoaringBitmap granules) {
        RoaringBitmap regions = new RoaringBitmap();
        for (long granule = granules.nextValue(0); granule >= 0; ) {
            int region = (int) (granule / regionGranules);
            regions.add(region);
            granule = granules.nextValue((region + 1) * regionGranules);
        }
        return regions;
    }

    private void clip(RoaringBitmap granules) {
        granules.remove(Math.ceilDiv(entry.sizeBytes, GRANULE_BYTES), 1L << 32);
    }

    /** The regions with a coarse mark and no fine one. */
    RoaringBitmap idleRegions() {
        return RoaringBitmap.andNot(entry.regions, regionsOf(fine));
    }

    /** The idle regions that have been so for two periods. */
    RoaringBitmap quietRegions() {
        RoaringBitmap quiet = idleRegions();
        quiet.andNot(busyLately);
        quiet.andNot(busyEarlier);
        return quiet;
    }

    void noteBusy(RoaringBitmap regions) {
        busyLately.or(regions);
    }

    void startPeriod() {
        busyEarlier = busyLately;
        busyLately = new RoaringBitmap();
    }

    /** Clears the coarse marks of idle regions, whose data and sums must be durable. */
    void unmark(RoaringBitmap regions) {
        if (!regions.isEmpty()) {
            Records.regions(engine.commits.records(), Records.UNMARK, entry, regions);
            freeSlotsAfterCommit(regions);
            entry.regions.andNot(regions);
            engine.commits.request();
        }
    }

    /** Until the commit, a region without its slot would come back wholly marked. */
    void freeSlotsAfterCommit(RoaringBitmap regions) {
        List<Integer> freed = new ArrayList<>();
        regions.forEach((int region) -> {
            int slot = slots.remove(region);
            if (slot != IntMap.NONE) {
                freed.add(slot);
            }
        });
        engine.commits.whenNextEnds(status -> {
            if (status == StoreStatus.OK) {
                freed.forEach(engine.markSlots::free);
            }
        });
    }

    /** Adds the fine marks to a last checkpoint, while there is room. The rest come back as whole regions. */
    void save(ByteBuf checkpoint, long bytesMax) {
        int recordBytesMax = MarkSlots.slotBytes(engine.geometry);
        entry.regions.forEach((int region) -> {
            long base = (long) region * regionGranules;
            if (checkpoint.writerIndex() + recordBytesMax <= bytesMax && !fine.contains(base, base + regionGranules)) {
                Records.fineMarks(checkpoint, entry, region, words(region));
            }
        });
    }

    /**
     * Takes a region's saved marks while the pool opens.
     *
     * @param slot where in the scratch they are, or {@link IntMap#NONE}
     * @param restored collects the regions whose fine marks are known
     */
    void restore(FineMarks saved, int slot, RoaringBitmap restored) {
        BitSet bits = BitSet.valueOf(saved.words).get(0, regionGranules);
        int region = saved.region;
        boolean wanted = region >= 0
                && region < engine.geometry.regionsIn(entry.sizeBytes)
                && (!bits.isEmpty() || entry.regions.contains(region));
        if (wanted) {
            bits.stream().forEach(bit -> fine.add(region * regionGranules + bit));
            entry.regions.add(region);
            restored.add(region);
        }
        if (slot == IntMap.NONE) {
            return;
        }
        // A region has a second slot if it was marked again before its first was freed.
        if (wanted && slots.get(region) == IntMap.NONE) {
            slots.put(region, slot);
        } else {
            if (wanted) {
                mirror(region);
            }
            engine.markSlots.free(slot);
        }
    }

    /** Ends the restoring: of the other regions with a coarse mark, any granule may be dirty. */
    void restoreRest(RoaringBitmap restored) {
        RoaringBitmap.andNot(entry.regions, restored)
                .forEach((int region) -> fine.add((long) region * regionGranules, (region + 1L) * regionGranules));
        clip(fine);
        fine.runOptimize();
        restored.forEach((int region) -> mirror(region));
        busyLately.or(entry.regions);
    }
}
