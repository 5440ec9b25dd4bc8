package io.stowage.volume.repair;

import io.stowage.loop.JobSlots;
import io.stowage.replica.ChangeQuery;
import io.stowage.replica.Request;
import io.stowage.volume.link.Link;
import io.stowage.volume.membership.IncarnationContext;
import io.stowage.volume.repair.RangeRepair.Mode;
import java.util.function.Consumer;

/** Repairs replicas, each range by a {@link RangeRepair}. */
public final class ReplicaRepairer implements RangeRepairer {
    /**
     * Each repair moves up to 1 MiB. The limit matters because one large unmap can call for a thousand at once. Copies to a
     * joiner are not counted, since their scan bounds them.
     */
    public static final int RUNNING_MAX = 12;

    private final RangeRepair.Collaborators collaborators;

    public ReplicaRepairer(
            IncarnationContext context, VolumeLayers layers, MarkCleaner cleaner, RepairCounters counters) {
        JobSlots slots = new JobSlots(context.scope(), RUNNING_MAX);
        collaborators =
                new RangeRepair.Collaborators(context.replicas(), context.locks(), slots, layers, cleaner, counters);
    }

    @Override
    public void reconcile(long start, long end, MarksAtOpening marks, Runnable done) {
        new RangeRepair(collaborators, Request.HEAD, start, end, Mode.RECONCILE, null, marks, _ -> done.run()).queue();
    }

    @Override
    public void verify(long layer, long start, long end, Consumer<RepairResult> done) {
        new RangeRepair(collaborators, layer, start, end, Mode.VERIFY, null, MarksAtOpening.NONE, done).queue();
    }

    @Override
    public void catchUp(long layer, long start, long end, Link joiner, Runnable done) {
        queueForJoiner(layer, start, end, Mode.CATCH_UP, new RangeRepair.Joiner(joiner, ChangeQuery.NO_BASE), done);
    }

    @Override
    public void copyChanges(long layer, long base, long start, long end, Link joiner, Runnable done) {
        queueForJoiner(layer, start, end, Mode.COPY_CHANGES, new RangeRepair.Joiner(joiner, base), done);
    }

    private void queueForJoiner(long layer, long start, long end, Mode mode, RangeRepair.Joiner joiner, Runnable done) {
        new RangeRepair(collaborators, layer, start, end, mode, joiner, MarksAtOpening.NONE, _ -> done.run()).queue();
    }
}
