package io.stowage.volume.parity;

import io.stowage.loop.JobSlots;
import io.stowage.replica.ByteRange;
import io.stowage.replica.ChangeQuery;
import io.stowage.replica.Request;
import io.stowage.volume.link.Link;
import io.stowage.volume.membership.IncarnationContext;
import io.stowage.volume.parity.ShardRepair.Mode;
import io.stowage.volume.repair.MarkCleaner;
import io.stowage.volume.repair.RangeRepairer;
import io.stowage.volume.repair.RepairCounters;
import io.stowage.volume.repair.RepairResult;
import io.stowage.volume.repair.ReplicaRepairer;
import io.stowage.volume.repair.VolumeLayers;
import java.util.function.Consumer;

/** Repairs shards, each range by a {@link ShardRepair}. The ranges are those on the shards. */
final class ShardRepairer implements RangeRepairer {
    private final ShardRepair.Collaborators with;

    ShardRepairer(
            ParityCode code,
            IncarnationContext context,
            VolumeLayers layers,
            MarkCleaner cleaner,
            RepairCounters counters) {
        with = new ShardRepair.Collaborators(
                code,
                context.scope(),
                context.replicas(),
                context.locks(),
                new JobSlots(context.scope(), ReplicaRepairer.RUNNING_MAX),
                layers,
                new ShardWriter(code, context.replicas(), cleaner),
                counters);
    }

    @Override
    public void reconcile(long start, long end, MarksAtOpening marks, Runnable done) {
        new ShardRepair(with, Request.HEAD, new ByteRange(start, end), Mode.RECONCILE, null, _ -> done.run()).queue();
    }

    @Override
    public void verify(long layer, long start, long end, Consumer<RepairResult> done) {
        new ShardRepair(with, layer, new ByteRange(start, end), Mode.VERIFY, null, done).queue();
    }

    @Override
    public void catchUp(long layer, long start, long end, Link joiner, Runnable done) {
        new ShardRepair(with, layer, new ByteRange(start, end), Mode.CATCH_UP, joiner, _ -> done.run()).queue();
    }

    /** A joiner that has a base is compared, so that it goes on sharing the blocks that have not changed. */
    @Override
    public void copyChanges(long layer, long base, long start, long end, Link joiner, Runnable done) {
        Mode mode = base == ChangeQuery.NO_BASE ? Mode.FILL : Mode.CATCH_UP;
        new ShardRepair(with, layer, new ByteRange(start, end), mode, joiner, _ -> done.run()).queue();
    }
}
