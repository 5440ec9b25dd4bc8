package io.stowage.store.marks;

import static io.stowage.store.StoredReplica.GRANULE_BYTES;

import io.netty.util.collection.IntObjectHashMap;
import io.stowage.loop.Waiters;
import io.stowage.store.StoreStatus;
import io.stowage.store.StoredReplica.Done;
import io.stowage.store.catalog.CatalogEntry;
import io.stowage.store.catalog.RegionSet;
import io.stowage.store.catalog.SavedMarks;
import io.stowage.store.edit.CatalogEditor;
import io.stowage.store.format.Geometry;
import io.stowage.store.journal.CatalogChange;
import io.stowage.store.journal.Change;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.PeekableIntIterator;
import org.roaringbitmap.RoaringBitmap;

/** One replica's dirty marks. */
public final class Marks {
    /** For {@link #restore}: the marks were saved by a clean close. */
    public static final int NO_SLOT = -1;

    /** How far coarse marks run ahead of a sequential writer, at most. */
    private static final int AHEAD_REGIONS_MAX = 16;

    private final CatalogEntry entry;
    private final Geometry geometry;
    private final CatalogEditor editor;
    private final MarkSlots scratch;
    private final Runnable mayBeIdle;
    private final int regionGranules;
    private final IntObjectHashMap<Integer> slots = new IntObjectHashMap<>(2);

    /** The coarse marks, as the catalog has them once the changes that were asked for are made. */
    private final RoaringBitmap regions;

    /** Regions whose coarse mark is not durable yet. */
    private final RoaringBitmap unsettled = new RoaringBitmap();

    private final Waiters settling = new Waiters();
    private RoaringBitmap fine = new RoaringBitmap();
    private @Nullable RoaringBitmap window;

    /** Regions that were busy since the last sweep, and in the period before it. */
    private RoaringBitmap busyLately = new RoaringBitmap();

    private RoaringBitmap busyEarlier = new RoaringBitmap();
    private long streakStart;
    private long streakEnd;

    /** @param mayBeIdle is run when a region may have a coarse mark and no fine one */
    public Marks(CatalogEntry entry, Geometry geometry, CatalogEditor editor, MarkSlots scratch, Runnable mayBeIdle) {
        this.entry = entry;
        this.geometry = geometry;
        this.editor = editor;
        this.scratch = scratch;
        this.mayBeIdle = mayBeIdle;
        regionGranules = geometry.regionGranules();
        regions = entry.regions(RegionSet.MARKED).clone();
    }

    public RoaringBitmap copy() {
        return fine.clone();
    }

    public boolean isMarked(long offset) {
        return fine.contains((int) (offset / GRANULE_BYTES));
    }

    /** Whether {@link #mark} would have to add a coarse mark to the journal. */
    public boolean needsRecord(long offset, int length) {
        return !regions.contains(offset / geometry.regionBytes(), geometry.regionsIn(offset + length));
    }

    /** Marks a change, which must wait for {@link #whenDurable} before it touches the disk. */
    public void mark(long offset, int length) {
        int first = (int) (offset / GRANULE_BYTES);
        int last = (int) ((offset + length - 1) / GRANULE_BYTES);
        add(fine, first, last);
        if (window != null) {
            add(window, first, last);
        }
        for (int region = first / regionGranules; region <= last / regionGranules; region++) {
            Integer slot = slots.get(region);
            if (slot == null) {
                markRegions(RoaringBitmap.bitmapOfRange(region, last / regionGranules + 1L));
                mirror(region);
            } else {
                int base = region * regionGranules;
                scratch.set(slot, Math.max(first - base, 0), Math.min(last - base, regionGranules - 1));
            }
        }
        markAhead(offset, length);
    }

    /** Runs the task when the range's coarse marks are durable, or the pool has failed. That may be inside the call. */
    public void whenDurable(long offset, long length, Runnable task) {
        if (unsettled.isEmpty()
                || !unsettled.intersects(offset / geometry.regionBytes(), geometry.regionsIn(offset + length))) {
            task.run();
        } else {
            settling.add(() -> whenDurable(offset, length, task));
        }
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
        long regionBytes = geometry.regionBytes();
        long streakBytes = offset - streakStart;
        if (streakBytes < regionBytes / 4) {
            return;
        }
        long ahead = Math.min(4 * streakBytes, AHEAD_REGIONS_MAX * regionBytes);
        if (!regions.contains((int) (Math.min(streakEnd + ahead / 2, entry.sizeBytes() - 1) / regionBytes))) {
            long end = geometry.regionsIn(Math.min(streakEnd + ahead, entry.sizeBytes()));
            RoaringBitmap wanted = RoaringBitmap.bitmapOfRange((streakEnd - 1) / regionBytes, end);
            markRegions(wanted);
            wanted.forEach((int region) -> mirror(region));
            noteBusy(wanted);
            mayBeIdle.run();
        }
    }

    public void addAll(RoaringBitmap granules) {
        RoaringBitmap added = granules.clone();
        clip(added);
        fine.or(added);
        if (window != null) {
            window.or(added);
        }
        RoaringBitmap wanted = regionsOf(added);
        markRegions(wanted);
        wanted.forEach((int region) -> mirror(region));
    }

    public void openWindow() {
        window = new RoaringBitmap();
    }

    public void clearBeforeWindow() {
        if (window == null) {
            return;
        }
        RoaringBitmap cleared = regionsOf(fine);
        fine = window;
        window = null;
        cleared.forEach((int region) -> mirror(region));
        if (!cleared.isEmpty()) {
            noteBusy(cleared);
            mayBeIdle.run();
        }
    }

    private void markRegions(RoaringBitmap wanted) {
        RoaringBitmap added = RoaringBitmap.andNot(wanted, regions);
        if (!added.isEmpty()) {
            regions.or(added);
            unsettled.or(added);
            editor.setRegions(entry, RegionSet.MARKED, true, added, _ -> {
                unsettled.andNot(added);
                settling.wake();
            });
        }
    }

    /** Brings the scratch's copy of a marked region up to date, if there is room for one. */
    private void mirror(int region) {
        Integer slot = slots.get(region);
        if (slot != null) {
            scratch.replace(slot, words(region));
        } else if (scratch.hasRoom()) {
            slots.put(region, Integer.valueOf(scratch.add(entry.serial(), region, words(region))));
        }
    }

    private long[] words(int region) {
        long[] words = new long[geometry.regionWords()];
        int base = region * regionGranules;
        // A discard of the whole device marks every region wholly.
        if (regionGranules % Long.SIZE == 0 && isWhollyMarked(region)) {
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

    private boolean isWhollyMarked(long region) {
        return fine.contains(region * regionGranules, (region + 1) * regionGranules);
    }

    private RoaringBitmap regionsOf(RoaringBitmap granules) {
        RoaringBitmap found = new RoaringBitmap();
        for (long granule = granules.nextValue(0); granule >= 0; ) {
            int region = (int) (granule / regionGranules);
            found.add(region);
            granule = granules.nextValue((region + 1) * regionGranules);
        }
        return found;
    }

    private void clip(RoaringBitmap granules) {
        granules.remove(Math.ceilDiv(entry.sizeBytes(), GRANULE_BYTES), 1L << 32);
    }

    /** The regions with a coarse mark and no fine one. */
    private RoaringBitmap idleRegions() {
        return RoaringBitmap.andNot(regions, regionsOf(fine));
    }

    private void noteBusy(RoaringBitmap busy) {
        busyLately.or(busy);
    }

    /**
     * Ends a period: clears the coarse marks that have been idle for two. Returns whether idle ones are left.
     *
     * @param changing the regions with changes in flight
     */
    public boolean sweep(RoaringBitmap changing) {
        noteBusy(changing);
        noteBusy(unsettled);
        RoaringBitmap quiet = idleRegions();
        quiet.andNot(busyLately);
        quiet.andNot(busyEarlier);
        if (!quiet.isEmpty()) {
            regions.andNot(quiet);
            editor.setRegions(entry, RegionSet.MARKED, false, quiet, slotsFreer(quiet));
        }
        busyEarlier = busyLately;
        busyLately = new RoaringBitmap();
        return !idleRegions().isEmpty();
    }

    /** Frees the slots once the replica's deletion is durable. */
    public Done slotsFreer() {
        return slotsFreer(regions);
    }

    /** Until the commit, a region without its slot would come back wholly marked. */
    private Done slotsFreer(RoaringBitmap unmarked) {
        List<Integer> freed = new ArrayList<>();
        unmarked.forEach((int region) -> {
            Integer slot = slots.remove(region);
            if (slot != null) {
                freed.add(slot);
            }
        });
        return status -> {
            if (status == StoreStatus.OK) {
                freed.forEach(scratch::free);
            }
        };
    }

    /** Hands over the records of a clean close. A region whose record is not kept comes back wholly marked. */
    public void save(Consumer<Change> records) {
        RoaringBitmap idle = RoaringBitmap.and(idleRegions(), entry.regions(RegionSet.MARKED));
        if (!idle.isEmpty()) {
            records.accept(new CatalogChange.Regions(entry.serial(), RegionSet.MARKED, false, idle));
        }
        regionsOf(fine).forEach((int region) -> {
            if (!isWhollyMarked(region)) {
                records.accept(new CatalogChange.FineMarks(
                        new SavedMarks(entry.serial(), region, BitSet.valueOf(words(region)))));
            }
        });
    }

    /**
     * Takes a region's saved marks while the pool opens.
     *
     * @param slot where in the scratch they are
     * @param restored collects the regions whose fine marks are known
     */
    public void restore(SavedMarks saved, int slot, RoaringBitmap restored) {
        BitSet bits = saved.granules().get(0, regionGranules);
        int region = saved.region();
        boolean wanted = region >= 0
                && region < geometry.regionsIn(entry.sizeBytes())
                && (!bits.isEmpty() || regions.contains(region));
        if (wanted) {
            bits.stream().forEach(bit -> fine.add(region * regionGranules + bit));
            restored.add(region);
        }
        if (slot == NO_SLOT) {
            return;
        }
        // A region has a second slot if it was marked again before its first was freed.
        if (wanted && !slots.containsKey(region)) {
            slots.put(region, Integer.valueOf(slot));
        } else {
            if (wanted) {
                mirror(region);
            }
            scratch.free(slot);
        }
    }

    /** Ends the restoring: of the other regions with a coarse mark, any granule may be dirty. */
    public void restoreRest(RoaringBitmap restored) {
        RoaringBitmap.andNot(regions, restored)
                .forEach((int region) -> fine.add((long) region * regionGranules, (region + 1L) * regionGranules));
        clip(fine);
        fine.runOptimize();
        markRegions(restored);
        restored.forEach((int region) -> mirror(region));
        noteBusy(regions);
        if (!regions.isEmpty()) {
            mayBeIdle.run();
        }
    }
}
