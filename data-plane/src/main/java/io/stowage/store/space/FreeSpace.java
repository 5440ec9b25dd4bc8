package io.stowage.store.space;

import static io.stowage.loop.Invariant.check;

import io.stowage.store.format.Geometry;
import io.stowage.store.format.Run;
import io.stowage.store.tree.Blocked;
import java.util.BitSet;
import org.roaringbitmap.RoaringBitmap;

/** The places that can be handed out: not used, not in quarantine, and not leased. */
public final class FreeSpace {
    private final SpaceMap map;
    private final Quarantine releasedData = new Quarantine();
    private final Quarantine releasedNodes = new Quarantine();
    private final PlaceSet leased = new PlaceSet();

    /** Chunks that have not been searched in vain since a place in them became free. */
    private final RoaringBitmap mayHavePlaces = new RoaringBitmap();

    private final RoaringBitmap mayHaveSegments = new RoaringBitmap();

    /** Segments with places that were freed and not discarded since. */
    private final RoaringBitmap undiscarded = new RoaringBitmap();

    private Geometry geometry;
    private long placeCount;
    private long leasedCount;

    public FreeSpace(SpaceMap map, Geometry geometry) {
        this.map = map;
        this.geometry = geometry;
        add(0);
    }

    public Geometry geometry() {
        return geometry;
    }

    public void grow(Geometry grown) {
        int lastChunk = geometry.chunkCount() - 1;
        geometry = grown;
        add(lastChunk);
    }

    private void add(long firstChunk) {
        placeCount = geometry.endPlace()
                - geometry.fixedAreas().stream().mapToLong(Run::count).sum();
        mayHavePlaces.add(firstChunk, geometry.chunkCount());
        mayHaveSegments.add(firstChunk, geometry.chunkCount());
    }

    /** All that can ever be allocated. */
    public long placeCount() {
        return placeCount;
    }

    long freeCount() {
        return placeCount
                - map.replicaBlocks()
                - map.ownBlocks()
                - releasedData.size()
                - releasedNodes.size()
                - leasedCount;
    }

    /** A bit for each place of the chunk. */
    public BitSet free(int chunk) throws Blocked {
        Run places = map.places(chunk);
        BitSet bits = map.used(chunk);
        releasedData.paint(places, bits, true);
        releasedNodes.paint(places, bits, true);
        leased.paint(places, bits, true);
        for (Run area : geometry.fixedAreas()) {
            bits.set(offsetIn(places, area.place()), offsetIn(places, area.end()));
        }
        bits.set(offsetIn(places, geometry.endPlace()), places.count());
        bits.flip(0, places.count());
        return bits;
    }

    private static int offsetIn(Run chunk, long place) {
        return Math.clamp(place - chunk.place(), 0, chunk.count());
    }

    RoaringBitmap mayHavePlaces() {
        return mayHavePlaces;
    }

    RoaringBitmap mayHaveSegments() {
        return mayHaveSegments;
    }

    /** Not a copy: the discarder takes from it. */
    public RoaringBitmap undiscarded() {
        return undiscarded;
    }

    /** Keeps free places from everyone else. */
    public void lease(Run run) {
        check(!leased.contains(run.place()), "a place is leased once");
        leased.add(run);
        leasedCount += run.count();
    }

    /** Gives back leased places that were not written. */
    public void unlease(Run run) {
        endLease(run);
        offer(run);
    }

    /** Gives back leased places that may have been written. */
    public void abandon(Run run) {
        endLease(run);
        freed(run);
    }

    private void endLease(Run run) {
        check(leased.contains(run.place()), "only a leased place is taken or given back");
        leased.remove(run);
        leasedCount -= run.count();
    }

    public void take(Use use, Run run) {
        endLease(run);
        map.set(use, run, true);
    }

    public void takeInReplay(Use use, Run run) {
        releasedData.remove(run);
        releasedNodes.remove(run);
        map.set(use, run, true);
    }

    public void release(Use use, Run run) {
        map.set(use, run, false);
        (use == Use.DATA ? releasedData : releasedNodes).add(run);
    }

    /** Waits for a commit. */
    public Quarantine releasedData() {
        return releasedData;
    }

    /** Waits for a checkpoint. */
    public Quarantine releasedNodes() {
        return releasedNodes;
    }

    /** Takes in places whose quarantine has ended. */
    public void freed(Run run) {
        offer(run);
        cover(undiscarded, run, geometry.pageBlocks());
    }

    private void offer(Run run) {
        cover(mayHavePlaces, run, geometry.chunkBlocks());
        cover(mayHaveSegments, run, geometry.chunkBlocks());
    }

    private static void cover(RoaringBitmap units, Run run, int unitBlocks) {
        for (long unit = run.place() / unitBlocks; unit * unitBlocks < run.end(); unit++) {
            units.add((int) unit);
        }
    }
}
