package io.stowage.volume.repair;

import io.stowage.loop.Countdown;
import io.stowage.metrics.Readings;
import io.stowage.volume.membership.IncarnationContext;
import io.stowage.volume.membership.MemberConnector;
import java.util.List;
import java.util.function.BiConsumer;

/** Starts those of an incarnation's repairs that are due. A new kind of repair is added here, and to {@link SetRepairs}. */
public final class Repairs {
    private final List<SetRepairs> sets;

    /** One for each set, so that a replica with the newest data never waits for a whole shard. */
    private final List<RebuildScheduler> rebuilds;

    private final ScrubScheduler scrubs;
    private final ReplicaProbes probes;

    public Repairs(
            IncarnationContext context, MemberConnector connector, RepairHistory history, List<SetRepairs> sets) {
        this.sets = sets;
        rebuilds = sets.stream()
                .map(set -> new RebuildScheduler(context.on(set.members()), connector, history, set.rebuilds()))
                .toList();
        scrubs = new ScrubScheduler(
                context, history, sets.stream().map(SetRepairs::scrubs).toList());
        probes = new ReplicaProbes(context, connector, history);
    }

    /** Called whenever something has changed, while the volume is serving. */
    public void advance() {
        sets.forEach(set -> set.cleaner().wake());
        if (swept()) {
            rebuilds.forEach(RebuildScheduler::advance);
            scrubs.advance();
        }
        probes.advance();
    }

    /** Until then, the in-sync members may disagree. */
    public boolean swept() {
        return sets.stream().allMatch(set -> set.sweep().finished());
    }

    /** Runs a step for all sets at once, and continues when each has ended. */
    public void forAllSets(BiConsumer<SetRepairs, Runnable> step, Runnable next) {
        Countdown steps = new Countdown(next);
        sets.forEach(set -> step.accept(set, steps.step()));
        steps.start();
    }

    /** The in-sync members have taken a snapshot, which a running rebuild must copy too. */
    public void snapshotTaken(long serial) {
        rebuilds.forEach(rebuild -> rebuild.snapshotTaken(serial));
    }

    public void report(Readings readings) {
        scrubs.report(readings);
    }
}
