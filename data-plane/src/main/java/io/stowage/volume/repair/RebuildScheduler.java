package io.stowage.volume.repair;

import io.stowage.loop.Loop;
import io.stowage.loop.Scope;
import io.stowage.protocol.v1.Member;
import io.stowage.protocol.v1.Peer;
import io.stowage.volume.link.Link;
import io.stowage.volume.link.MemberSets;
import io.stowage.volume.link.ReplicaSet;
import io.stowage.volume.membership.IncarnationContext;
import io.stowage.volume.membership.MemberConnector;
import io.stowage.volume.membership.MemberGenerations;
import io.stowage.volume.membership.Membership;
import io.stowage.volume.membership.VolumeView;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Picks one set's out-of-sync members one at a time, connects to each, and runs its {@link ReplicaRebuild}. */
final class RebuildScheduler {
    private static final Logger LOG = LoggerFactory.getLogger(RebuildScheduler.class);

    private sealed interface State {
        /** No member needs a rebuild, or none may have one yet. */
        record Idle() implements State {}

        record Connecting(Link link) implements State {}

        record Rebuilding(Link link, ReplicaRebuild rebuild) implements State {}
    }

    private final Scope scope;
    private final VolumeView volume;
    private final MemberGenerations generations;
    private final MemberSets members;
    private final ReplicaSet set;
    private final Membership membership;
    private final Runnable scheduleAdvance;
    private final MemberConnector connector;
    private final RepairHistory history;
    private final RebuildFailures failures;
    private final RejoinBackoff backoff;
    private final ReplicaRebuild.Factory rebuilds;
    private State state = new State.Idle();
    private Loop.Timer retry = Loop.Timer.NONE;

    RebuildScheduler(
            IncarnationContext context,
            MemberConnector connector,
            RepairHistory history,
            ReplicaRebuild.Factory rebuilds) {
        this.scope = context.scope();
        this.volume = context.volume();
        this.generations = context.generations();
        this.members = context.members();
        this.set = context.replicas();
        this.membership = context.membership();
        this.scheduleAdvance = context.scheduleAdvance();
        this.connector = connector;
        this.history = history;
        this.failures = history.failures();
        this.backoff = history.backoff();
        this.rebuilds = rebuilds;
    }

    void advance() {
        // The commit that admits the joiner is under way, and its outcome decides what comes next.
        if (members.admissionPending()) {
            return;
        }
        switch (state) {
            case State.Idle _ -> {}
            case State.Connecting(Link link) -> followConnection(link);
            case State.Rebuilding(Link link, ReplicaRebuild rebuild) -> followRebuild(link, rebuild);
        }
        if (state instanceof State.Idle && members.settled()) {
            connectToNext();
        }
    }

    void snapshotTaken(long serial) {
        if (state instanceof State.Rebuilding rebuilding) {
            rebuilding.rebuild().snapshotTaken(serial);
        }
    }

    private void connectToNext() {
        retry.cancel();
        outOfSync().stream()
                .filter(member -> volume.peer(member.getReplicaId()).getMayRebuild())
                .filter(member -> !failures.stalled(member.getReplicaId()))
                // One that was only away catches up quickly, so it goes before a new one.
                .min(Comparator.<Member>comparingLong(member -> backoff.nanosToWait(member.getReplicaId()))
                        .thenComparing(Member::getBlank))
                .ifPresent(member -> {
                    long nanos = backoff.nanosToWait(member.getReplicaId());
                    if (nanos > 0) {
                        retry = scope.schedule(Duration.ofNanos(nanos), scheduleAdvance);
                    } else {
                        state = new State.Connecting(connector.connect(member));
                    }
                });
    }

    private void followConnection(Link link) {
        closeIfUnwanted(link);
        if (link.down()) {
            failures.didNotOpen(link.replicaId());
            becomeIdle(link);
        } else if (link.up()) {
            startRebuild(link);
        }
    }

    private void startRebuild(Link link) {
        boolean wentBack = generations.wentBack(link);
        if (wentBack) {
            LOG.warn("{}: {} went back in time, and is rebuilt whole", volume.name(), link);
        } else {
            LOG.info("{}: rebuilding {}", volume.name(), link);
        }
        failures.rebuildStarted(link.replicaId());
        ReplicaRebuild rebuild = rebuilds.create(link, wentBack);
        state = new State.Rebuilding(link, rebuild);
        rebuild.start();
    }

    private void followRebuild(Link link, ReplicaRebuild rebuild) {
        if (members.inSync().contains(link)) {
            LOG.info("{}: {} is in sync", volume.name(), link);
            failures.joined(link.replicaId());
        } else {
            closeIfUnwanted(link);
            if (link.up()) {
                rebuild.resume();
                return;
            }
            countFailure(link);
        }
        rebuild.stop();
        becomeIdle(link);
    }

    private void countFailure(Link link) {
        LOG.warn("{}: the rebuild of {} stopped: {}", volume.name(), link, link.reason());
        failures.rebuildStopped(link.replicaId());
        // A replica that was late has been backed off already, when its link went down.
        if (failures.stalled(link.replicaId()) && link.fault() != Link.Fault.LATE) {
            backoff.backOff(link.replicaId());
        }
    }

    private void closeIfUnwanted(Link link) {
        if (outOfSync().stream().noneMatch(member -> member.getReplicaId().equals(link.replicaId()))) {
            link.fail("it is no longer wanted");
        }
    }

    private void becomeIdle(Link link) {
        state = new State.Idle();
        history.rebuildEnded(link.replicaId());
    }

    private List<Member> outOfSync() {
        return membership.record().getMembersList().stream()
                .filter(member -> !member.getInSync() && set.redundancy().includes(member))
                .filter(member -> volume.peer(member.getReplicaId()).getFate() == Peer.Fate.STAY)
                .toList();
    }
}
