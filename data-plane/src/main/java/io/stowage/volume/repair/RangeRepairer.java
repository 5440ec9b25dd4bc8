package io.stowage.volume.repair;

import io.stowage.replica.ChangeQuery;
import io.stowage.replica.Request;
import io.stowage.volume.link.Link;
import io.stowage.volume.membership.IncarnationContext;
import io.stowage.volume.repair.RangeRepair.Mode;
import java.util.function.Consumer;

/**
 * The ways to repair one range. Each method queues a {@link RangeRepair} for the range's lock. A range is whole blocks,
 * and must fit one read. Nothing here paces the work or charges its memory: see {@link RangeScanFactory}.
 */
public final class RangeRepairer {
    /**
     * Each repair moves up to 1 MiB. The limit matters because one large unmap can call for a thousand at once. Copies
     * to a joiner are not counted, since their scan bounds them.
     */
    private static final int RUNNING_MAX = 12;

    private final RangeRepair.Collaborators collaborators;

    RangeRepairer(IncarnationContext context, VolumeLayers layers, MarkCleaner cleaner, RepairCounters counters) {
        JobSlots slots = new JobSlots(context.scope(), RUNNING_MAX);
        collaborators =
                new RangeRepair.Collaborators(context.replicas(), context.locks(), slots, layers, cleaner, counters);
    }

    /** Makes the in-sync replicas agree where a write may have reached only some of them before the opening. */
    void reconcile(long start, long end, RangeRepair.MarksAtOpening marks, Runnable done) {
        new RangeRepair(collaborators, Request.HEAD, start, end, Mode.RECONCILE, null, marks, _ -> done.run()).queue();
    }

    /** Checks every in-sync copy of the range, and rewrites the bad ones from a good one. */
    public void verify(long layer, long start, long end, Consumer<RepairResult> done) {
        new RangeRepair(collaborators, layer, start, end, Mode.VERIFY, null, RangeRepair.MarksAtOpening.NONE, done)
                .queue();
    }

    /** Makes the joiner's head equal to the layer, whatever it holds. */
    void catchUp(long layer, long start, long end, Link joiner, Runnable done) {
        queueForJoiner(layer, start, end, Mode.CATCH_UP, new RangeRepair.Joiner(joiner, ChangeQuery.NO_BASE), done);
    }

    /**
     * Makes the joiner's head equal to the layer, without reading it.
     *
     * @param base the snapshot that the joiner's head equals in the range, or {@link ChangeQuery#NO_BASE} for holes
     */
    void copyChanges(long layer, long base, long start, long end, Link joiner, Runnable done) {
        queueForJoiner(layer, start, end, Mode.COPY_CHANGES, new RangeRepair.Joiner(joiner, base), done);
    }

    private void queueForJoiner(long layer, long start, long end, Mode mode, RangeRepair.Joiner joiner, Runnable done) {
        RangeRepair.MarksAtOpening marks = RangeRepair.MarksAtOpening.NONE;
        new RangeRepair(collaborators, layer, start, end, mode, joiner, marks, _ -> done.run()).queue();
    }
}
