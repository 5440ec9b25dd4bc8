package io.stowage.store.edit;

import static io.stowage.loop.Invariant.check;

import io.stowage.loop.Permits;
import io.stowage.store.StoreStatus;
import io.stowage.store.StoredReplica.Done;
import io.stowage.store.catalog.Catalog;
import io.stowage.store.catalog.CatalogEntry;
import io.stowage.store.catalog.RegionSet;
import io.stowage.store.journal.CatalogChange;
import io.stowage.store.journal.Journal;
import io.stowage.store.tree.Blocked;
import io.stowage.store.tree.NodeCache;
import org.roaringbitmap.RoaringBitmap;

/** Makes changes to the catalog durable, in the order in which they are asked for. */
public final class CatalogEditor {
    /** More than a change's records take without its label or regions. */
    private static final int RECORD_BYTES = 256;

    /** Bounds one record of regions, however far apart they are. */
    private static final int REGIONS_PER_RECORD = 1 << 16;

    /** Adds the records of a change, or returns why it cannot be made. It blocks only before its first record. */
    public interface Edit {
        StoreStatus apply() throws Blocked;
    }

    private final NodeCache nodes;
    private final Catalog catalog;
    private final Journal journal;
    private final Admission admission;
    private final Permits turn = new Permits(1);

    public CatalogEditor(NodeCache nodes, Catalog catalog, Journal journal, Admission admission) {
        this.nodes = nodes;
        this.catalog = catalog;
        this.journal = journal;
        this.admission = admission;
    }

    /**
     * The records follow a flush of all data that has been written. An edit that fails adds none.
     *
     * @param done may be told inside the call
     */
    public void edit(int labelBytes, Edit edit, Done done) {
        edit(labelBytes, edit, () -> {}, done);
    }

    /** Also runs {@code applied}, perhaps within an attempt, when the records are added or the edit has failed. */
    public void edit(int labelBytes, Edit edit, Runnable applied, Done done) {
        inTurn(labelBytes, Priority.CATALOG, flushedFirst(edit), applied, done);
    }

    /** Passes the changes that wait, so that it works when they find no room. */
    public void delete(CatalogEntry entry, Done done) {
        Edit edit = () -> {
            // Not there any more if this is a second call for it.
            if (catalog.holds(entry)) {
                journal.add(new CatalogChange.Delete(entry.serial()));
            }
            return StoreStatus.OK;
        };
        attempt(0, Priority.FREEING, flushedFirst(edit), () -> {}, done);
    }

    private Edit flushedFirst(Edit edit) {
        return () -> {
            journal.flushBeforeNextBatch();
            return edit.apply();
        };
    }

    /** The regions of a deleted replica need no change. */
    public void setRegions(CatalogEntry entry, RegionSet set, boolean added, RoaringBitmap regions, Done done) {
        long first = regions.nextValue(0);
        check(first >= 0, "a change names a region");
        while (first >= 0) {
            RoaringBitmap part = regions.selectRange(first, first + REGIONS_PER_RECORD);
            first = regions.nextValue((int) first + REGIONS_PER_RECORD);
            Edit edit = () -> {
                if (catalog.holds(entry)) {
                    journal.add(new CatalogChange.Regions(entry.serial(), set, added, part));
                }
                journal.keepWithNextCommit();
                return StoreStatus.OK;
            };
            // A mark may go only when the data and the checksums that it excuses are durable.
            inTurn(
                    (part.last() - part.first()) / Byte.SIZE,
                    Priority.MARK,
                    added ? edit : flushedFirst(edit),
                    () -> {},
                    first < 0 ? done : _ -> {});
        }
    }

    private void inTurn(int moreBytes, Priority priority, Edit edit, Runnable applied, Done done) {
        Runnable next = () -> {
            applied.run();
            turn.release(1);
        };
        turn.acquire(1, () -> attempt(moreBytes, priority, edit, next, done));
    }

    private void attempt(int moreBytes, Priority priority, Edit edit, Runnable applied, Done done) {
        Done failed = status -> {
            applied.run();
            done.done(status);
        };
        nodes.attempt(
                () -> {
                    admission.forRecords(RECORD_BYTES + moreBytes, priority);
                    StoreStatus status = edit.apply();
                    if (status != StoreStatus.OK) {
                        throw Blocked.forGood(status);
                    }
                    journal.publish();
                    journal.commit(done);
                    applied.run();
                },
                failed);
    }
}
