package io.stowage.volume;

import io.stowage.loop.Invariant;
import io.stowage.loop.Scope;
import io.stowage.metrics.Readings;
import io.stowage.protocol.v1.CommitRequest;
import io.stowage.protocol.v1.TargetReport;
import io.stowage.protocol.v1.VolumeRecord;
import io.stowage.volume.io.BlockReader;
import io.stowage.volume.io.IoPath;
import io.stowage.volume.io.MirrorLayout;
import io.stowage.volume.io.RequestQueue;
import io.stowage.volume.io.VolumeLayout;
import io.stowage.volume.link.Link;
import io.stowage.volume.link.MemberSets;
import io.stowage.volume.link.ReplicaSet;
import io.stowage.volume.lock.RangeLocks;
import io.stowage.volume.membership.Committer;
import io.stowage.volume.membership.Fencing;
import io.stowage.volume.membership.IncarnationContext;
import io.stowage.volume.membership.MemberConnector;
import io.stowage.volume.membership.MemberGenerations;
import io.stowage.volume.membership.Membership;
import io.stowage.volume.membership.MembershipRules.Step;
import io.stowage.volume.membership.SharingCommits;
import io.stowage.volume.membership.VolumeView;
import io.stowage.volume.parity.ParityLayout;
import io.stowage.volume.repair.RangeScanFactory;
import io.stowage.volume.repair.RepairHistory;
import io.stowage.volume.repair.Repairs;
import io.stowage.volume.repair.ReplicaRepairer;
import io.stowage.volume.repair.SetRepairs;
import io.stowage.volume.snapshot.RevertScheduler;
import io.stowage.volume.snapshot.SnapshotCatalog;
import io.stowage.volume.snapshot.SnapshotHolds;
import io.stowage.volume.snapshot.SnapshotScheduler;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One opening of a volume, from its commit until its streams are lost. Opening again makes a new one, so no late answer
 * to an old one can be mistaken for current. It builds and wires the parts, and calls each from {@link #advance}.
 */
final class Incarnation {
    private static final Logger LOG = LoggerFactory.getLogger(Incarnation.class);

    interface Listener {
        /** Requests may start on this path. */
        void serving(IoPath path);

        /** The incarnation has ended by itself, and the volume must open again. */
        void lost(String reason);

        /** The target's report may have changed. */
        void reportChanged();
    }

    private final Listener listener;
    private final Scope scope;
    private final VolumeView volume;
    private final MemberGenerations generations;
    private final RepairHistory history;
    private final RequestQueue requests;
    private final SharingCommits sharing;
    private final MemberSets members;
    private final Membership membership;
    private final MemberConnector connector;
    private final Fencing fencing;
    private final Preparation preparation;
    private final VolumeLayout layout;
    private final Repairs repairs;
    private final SnapshotScheduler snapshots;
    private final SnapshotHolds holds;
    private final RevertScheduler reverts;
    private final IoPath ioPath;
    private IncarnationState state = new IncarnationState.FencingReplicas();
    private boolean advanceScheduled;

    /** The record is the one that this incarnation's opening commit made. */
    Incarnation(TargetContext target, Scope scope, Committer committer, VolumeRecord record, Listener listener) {
        this.listener = listener;
        this.scope = scope;
        volume = target.volume();
        generations = target.generations();
        history = target.repairHistory();
        requests = target.requests();
        sharing = target.sharing();

        RangeLocks locks = new RangeLocks();
        members = new MemberSets(record);
        ReplicaSet replicas = members.sets().getFirst();
        membership = new Membership(
                volume, target.waitReason(), generations, members, committer, sharing, record, new MembershipEvents());
        IncarnationContext context = new IncarnationContext(
                scope,
                volume,
                target.waitReason(),
                generations,
                members,
                replicas,
                locks,
                membership,
                this::scheduleAdvance);
        connector = new MemberConnector(
                context, target.ports().local(), target.ports().remote(), this::linkChanged);
        fencing = new Fencing(context, connector, this::fenced);

        SnapshotCatalog catalog = new SnapshotCatalog(context);
        RangeScanFactory scans =
                new RangeScanFactory(context, target.busyTime(), target.ports().memory());
        SetRepairs ofReplicas = new SetRepairs(context, catalog, history, scans, ReplicaRepairer::new);
        BlockReader reader = new BlockReader(context, ofReplicas.ranges(), history.counters());
        layout = record.hasParity()
                ? new ParityLayout(
                        context,
                        new ParityLayout.Parts(
                                ofReplicas,
                                reader,
                                catalog,
                                history,
                                requests,
                                target.busyTime(),
                                target.ports().memory()),
                        listener::reportChanged)
                : new MirrorLayout(context, ofReplicas, reader, requests);
        repairs = new Repairs(context, connector, history, layout.sets());
        holds = new SnapshotHolds(context, catalog);
        snapshots = new SnapshotScheduler(
                context,
                catalog,
                holds,
                repairs::swept,
                requests,
                target.ports().freezes(),
                repairs::snapshotTaken);
        reverts = new RevertScheduler(context, catalog, layout, repairs::swept, scans, requests);
        preparation = new Preparation(context, layout, repairs, reverts, this::prepared);
        ioPath = new IoPath(scope, replicas, locks, catalog, layout, ofReplicas.cleaner(), this::scheduleAdvance);
    }

    void open() {
        fencing.start();
    }

    private void fenced(List<Link> links) {
        if (state instanceof IncarnationState.Closing) {
            return;
        }
        Invariant.check(state instanceof IncarnationState.FencingReplicas, "an incarnation fences once, and first");
        state = new IncarnationState.Preparing();
        members.settle(links);
        scheduleAdvance();
        preparation.start();
    }

    /**
     * A volume that is attached only for background work, such as a rebuild, has no consumer whose boot must be
     * recorded.
     */
    private void prepared() {
        if (membership.record().getAttachment().getExported()) {
            membership.recordBoot();
        } else {
            serve();
        }
    }

    private void serve() {
        if (state instanceof IncarnationState.Closing) {
            return;
        }
        Invariant.check(state instanceof IncarnationState.Preparing, "an incarnation serves only after it has fenced");
        LOG.info(
                "{}: open at epoch {} with {} in sync",
                volume.name(),
                membership.record().getEpoch(),
                members.inSync().size());
        state = new IncarnationState.Serving();
        listener.serving(ioPath);
        scheduleAdvance();
    }

    /** Something has changed. However often this is called, {@link #advance} runs once, later in this turn. */
    void scheduleAdvance() {
        if (!advanceScheduled) {
            advanceScheduled = true;
            scope.execute(this::advance);
        }
    }

    private void advance() {
        advanceScheduled = false;
        switch (state) {
            case IncarnationState.FencingReplicas _ -> {
                if (!membership.reopenIfOvertaken()) {
                    fencing.finishIfReady();
                }
            }
            case IncarnationState.Preparing _ -> {
                if (membership.advance() == Step.START_SERVING) {
                    serve();
                }
            }
            case IncarnationState.Serving _ -> {
                holds.followRecord();
                if (membership.consumerWentBack()) {
                    reopen("this node went back in time");
                } else if (membership.advance() == Step.IDLE) {
                    commitWhatIsDue();
                }
            }
            case IncarnationState.Closing _, IncarnationState.Ended _ -> {}
        }
        if (state instanceof IncarnationState.Serving) {
            requests.releaseHeld();
            listener.reportChanged();
            repairs.advance();
            layout.advance();
        }
    }

    private void commitWhatIsDue() {
        CommitRequest.Builder commit = membership.newCommit();
        boolean snapshotsChanged = snapshots.advance(commit);
        boolean reverted = reverts.advance(commit);
        boolean sharingChanged = sharing.advance(membership.record(), commit);
        if (snapshotsChanged || reverted || sharingChanged) {
            membership.raiseAndCommit(commit);
        }
    }

    private void linkChanged(Link link) {
        if (link.up()) {
            generations.learn(link.memberGenerations());
            generations.learn(link.replicaId(), link.generation());
        }
        if (link.down()) {
            if (link.fault() == Link.Fault.STALE) {
                membership.haltIfRestored(link);
            }
            if (state instanceof IncarnationState.Serving) {
                history.linkFailed(link);
            }
        }
        scheduleAdvance();
    }

    private void reopen(String reason) {
        end(reason);
        listener.lost(reason);
    }

    /** Leaves the replicas flushed and unmarked if it can. The continuation may never run, so set a timeout. */
    void close(Runnable next) {
        boolean serving = state instanceof IncarnationState.Serving;
        state = new IncarnationState.Closing();
        holds.close();
        layout.close();
        if (serving && members.settled()) {
            repairs.forAllSets((set, done) -> set.cleaner().flushAndClearMarks(done), next);
        } else {
            next.run();
        }
    }

    void end(String reason) {
        state = new IncarnationState.Ended();
        scope.end();
        connector.closeAll(reason);
    }

    void report(TargetReport.Builder report) {
        holds.report(report);
        layout.report(report);
    }

    void report(Readings readings) {
        repairs.report(readings);
        layout.report(readings);
    }

    private final class MembershipEvents implements Membership.Listener {
        @Override
        public void scheduleAdvance() {
            Incarnation.this.scheduleAdvance();
        }

        @Override
        public void reopen(String reason) {
            Incarnation.this.reopen(reason);
        }

        @Override
        public boolean changesRevert(VolumeRecord newer) {
            return reverts.changedBy(newer);
        }

        @Override
        public void revertCommitted() {
            reverts.committed();
        }
    }
}
