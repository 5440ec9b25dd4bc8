package io.stowage.volume.repair;

import io.stowage.volume.link.Link;
import io.stowage.volume.membership.IncarnationContext;
import java.util.function.Consumer;

/**
 * The ways to repair one range of a set's members. Each method queues for the range's lock. A range is whole blocks, and
 * must fit one read. Nothing here paces the work or charges its memory: see {@link RangeScanFactory}.
 */
public interface RangeRepairer {
    /** Tells whether a replica had a dirty mark at an offset when the volume opened. */
    interface MarksAtOpening {
        MarksAtOpening NONE = (_, _) -> false;

        boolean wasMarked(Link link, long offset);
    }

    interface Factory {
        RangeRepairer create(
                IncarnationContext context, VolumeLayers layers, MarkCleaner cleaner, RepairCounters counters);
    }

    /** Makes the in-sync members agree where a change may have reached only some of them before the opening. */
    void reconcile(long start, long end, MarksAtOpening marks, Runnable done);

    /** Checks the range on every in-sync member, and rewrites what is bad from what is good. */
    void verify(long layer, long start, long end, Consumer<RepairResult> done);

    /** Gives the joiner's head its content of the layer, whatever it holds. */
    void catchUp(long layer, long start, long end, Link joiner, Runnable done);

    /**
     * The same for a joiner whose content is known.
     *
     * @param base the snapshot that the joiner's head equals in the range, or {@link ChangeQuery#NO_BASE} for holes
     */
    void copyChanges(long layer, long base, long start, long end, Link joiner, Runnable done);
}
