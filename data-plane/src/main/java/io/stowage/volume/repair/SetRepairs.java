package io.stowage.volume.repair;

import io.stowage.volume.link.ReplicaSet;
import io.stowage.volume.membership.IncarnationContext;

/** The repairs of one set of members. */
public final class SetRepairs {
    private final ReplicaSet members;
    private final MarkCleaner cleaner;
    private final RangeRepairer ranges;
    private final Sweep sweep;
    private final ReplicaRebuild.Factory rebuilds;
    private final Scrub.Factory scrubs;

    /** The context is that of the set. */
    public SetRepairs(
            IncarnationContext context,
            VolumeLayers layers,
            RepairHistory history,
            RangeScanFactory scans,
            RangeRepairer.Factory repairer) {
        members = context.replicas();
        cleaner = new MarkCleaner(context, () -> sweep().finished());
        ranges = repairer.create(context, layers, cleaner, history.counters());
        sweep = new Sweep(context, ranges, scans, history);
        LayerCopy.Factory copies = (joiner, layer, layerBytes, progress) ->
                new LayerCopy(context, layers, ranges, scans, joiner, layer, layerBytes, progress);
        rebuilds =
                (joiner, wentBack) -> new ReplicaRebuild(context, layers, cleaner, history, copies, joiner, wentBack);
        scrubs = (before, finished) -> new Scrub(context, layers, ranges, scans, history.counters(), before, finished);
    }

    public ReplicaSet members() {
        return members;
    }

    public MarkCleaner cleaner() {
        return cleaner;
    }

    public RangeRepairer ranges() {
        return ranges;
    }

    public Sweep sweep() {
        return sweep;
    }

    ReplicaRebuild.Factory rebuilds() {
        return rebuilds;
    }

    Scrub.Factory scrubs() {
        return scrubs;
    }
}
