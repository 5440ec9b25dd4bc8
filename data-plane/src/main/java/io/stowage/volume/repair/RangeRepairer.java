package io.stowage.volume.repair;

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
    /** Each repair moves up to 1 MiB. The limit matters because one large unmap can call for a thousand at once. */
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

    /** Makes the joiner's head equal to the layer. {@code joinerEmpty} says that it has no data in the range. */
    void copyToJoiner(long layer, long start, long end, Link joiner, boolean joinerEmpty, Runnable done) {
        Mode mode = joinerEmpty ? Mode.COPY_TO_EMPTY : Mode.CATCH_UP;
        new RangeRepair(
                        collaborators,
                        layer,
                        start,
                        end,
                        mode,
                        joiner,
                        RangeRepair.MarksAtOpening.NONE,
                        _ -> done.run())
                .queue();
    }
}
