package io.stowage.volume.repair;

import io.stowage.loop.Scope;
import io.stowage.memory.AgentMemory;
import io.stowage.memory.Budget;
import io.stowage.volume.link.ReplicaSet;
import io.stowage.volume.membership.IncarnationContext;
import io.stowage.volume.membership.VolumeView;
import org.roaringbitmap.RoaringBitmap;

/** Makes a {@link PacedRangeScan} with the memory budget and the limits that its kind of work has. */
public final class RangeScanFactory {
    private final Scope scope;
    private final VolumeView volume;
    private final ReplicaSet replicas;
    private final BusyTime application;
    private final AgentMemory memory;

    public RangeScanFactory(IncarnationContext context, BusyTime application, AgentMemory memory) {
        this.scope = context.scope();
        this.volume = context.volume();
        this.replicas = context.replicas();
        this.application = application;
        this.memory = memory;
    }

    /** The caller starts the scan, and may add to {@code granules} until then. */
    public PacedRangeScan create(
            Pace.Kind kind, RoaringBitmap granules, long sizeBytes, PacedRangeScan.Step step, Runnable finished) {
        return new PacedRangeScan(
                scope, application, budgetFor(kind), kind, () -> limitsFor(kind), granules, sizeBytes, step, finished);
    }

    /** A scrub or a revert may have to wait for a rebuild, so it must not hold the memory that rebuilds need. */
    private Budget budgetFor(Pace.Kind kind) {
        return switch (kind) {
            case SWEEP, REBUILD -> memory.repair();
            case SCRUB, REVERT -> memory.commands();
        };
    }

    private Pace.Limits limitsFor(Pace.Kind kind) {
        return kind == Pace.Kind.REBUILD
                ? new Pace.Limits(
                        volume.assignment().getRebuildBytesPerSecondMax(),
                        replicas.inSyncNodes() <= replicas.redundancy().needed())
                : Pace.Limits.DEFAULT;
    }
}
