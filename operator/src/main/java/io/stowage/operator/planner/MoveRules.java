package io.stowage.operator.planner;

import io.stowage.crds.MoveRequest;
import io.stowage.crds.MoveStatus;
import io.stowage.crds.MoveStatus.Phase;
import io.stowage.crds.Obstacle;
import io.stowage.crds.Obstacle.Cause;
import io.stowage.crds.StoragePool;
import io.stowage.operator.planner.draft.ReplicaDraft;
import io.stowage.operator.planner.draft.SetDraft;
import io.stowage.operator.planner.draft.VolumeDraft;
import io.stowage.operator.planner.placement.MovePlacement;
import io.stowage.operator.planner.placement.Placement.Choice;
import io.stowage.operator.planner.placement.PoolChecks;
import io.stowage.operator.planner.placement.Shortfall;
import io.stowage.resources.Event;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Answers requests for a move. It only adds the replacement, and names the source. {@link ReplicaRules} then retires
 * the source like any other surplus, so a move cannot lower redundancy, and can be given up at any point.
 */
final class MoveRules {
    /** A pool in such a state may be back in a moment, so it gets the time that any absent replica gets. */
    private static final Set<Cause> PASSING = Set.of(Cause.POOL_NOT_READY, Cause.NODE_NOT_READY);

    private final VolumeDraft draft;

    MoveRules(VolumeDraft draft) {
        this.draft = draft;
    }

    /** Ends a running move that is complete, is no longer asked for, or cannot succeed. */
    void review() {
        MoveStatus move = draft.runningMove().orElse(null);
        if (move == null) {
            return;
        }
        MoveRequest request = draft.spec().move();
        ReplicaDraft source = draft.replica(move.replica()).orElse(null);
        ReplicaDraft replacement = draft.replica(move.replacement()).orElse(null);
        boolean cancelled = request == null || !request.request().equals(move.request());
        if (source == null && replacement != null && replacement.inSync() && (cancelled || !awaitsFreeing(move))) {
            draft.setMove(move.withPhase(Phase.DONE));
            draft.addEvent(Event.normal("Moved", "moved a replica from pool " + move.from() + " to " + move.to()));
        } else if (request == null || cancelled) {
            fail(move, Shortfall.of(Cause.CANCELLED, "it was cancelled"));
        } else if (replacement == null) {
            fail(move, Shortfall.of(Cause.REPLICAS_CHANGING, "the new replica was removed"));
        } else if (source != null) {
            whyGiveUp(request, source, replacement).ifPresent(why -> fail(move, why));
        }
    }

    private boolean awaitsFreeing(MoveStatus move) {
        return draft.tombstones().stream()
                .filter(tombstone -> tombstone.replicaId().equals(move.replica()))
                .flatMap(tombstone -> draft.cluster().poolWithId(tombstone.poolId()).stream())
                .anyMatch(StoragePool::ready);
    }

    private Optional<Shortfall> whyGiveUp(MoveRequest request, ReplicaDraft source, ReplicaDraft replacement) {
        if (replacement.gone()) {
            return about(replacement, Cause.REPLICA_FAILING, "is given up, as " + replacement.goneBecause());
        }
        if (replacement.overdue()) {
            return replacement.poolReady()
                    ? about(replacement, Cause.REPLICA_FAILING, "cannot be created or rebuilt")
                    : about(replacement, Cause.REPLICA_OFFLINE, "has been offline for too long");
        }
        if (source.member().mirrors()
                && !replacement.node().equals(source.node())
                && MovePlacement.keepsReplicaOn(draft.spec(), source.node())) {
            return about(source, Cause.LOCALITY, "is where the volume is used now, and locality keeps it there");
        }
        if (replacement.inSync()) {
            return Optional.empty();
        }
        if (draft.waitsForRoom(replacement)) {
            return about(replacement, Cause.POOL_FULL, "has run out of room");
        }
        // Rebalancing makes few moves at a time, and must not spend one on a wait that has no end.
        if (request.reason() != MoveRequest.Reason.MANUAL && draft.targetDown()) {
            return Optional.of(targetDown());
        }
        return Optional.ofNullable(replacement.pool())
                .flatMap(pool -> PoolChecks.whyClosed(draft.cluster(), pool))
                .filter(closed -> !PASSING.contains(closed.cause()))
                .map(closed -> Shortfall.of(List.of(closed)));
    }

    /** Ends a running move if the volume turns out to need its source, or not to need its replacement. */
    void checkAgainst(List<ReplicaDraft> staying) {
        draft.runningMove().ifPresent(move -> {
            if (draft.replica(move.replica()).filter(staying::contains).isPresent()) {
                fail(move, Shortfall.of(Cause.REPLICAS_CHANGING, "the volume needs the old replica as well now"));
            } else if (draft.replica(move.replacement())
                    .filter(staying::contains)
                    .isEmpty()) {
                fail(move, Shortfall.of(Cause.REPLICAS_CHANGING, "the volume no longer keeps the new replica"));
            }
        });
    }

    /**
     * Starts or refuses a move that has no answer yet, and returns the replacement. A refusal is for good: a request
     * that waited would copy data at some time when nobody expects it.
     */
    Optional<ReplicaDraft> start(List<ReplicaDraft> staying) {
        MoveRequest request = draft.spec().move();
        MoveStatus last = draft.move();
        if (request == null || (last != null && last.request().equals(request.request()))) {
            return Optional.empty();
        }
        ReplicaDraft source = draft.replica(request.replica()).orElse(null);
        String from = source == null ? "" : source.status().pool();
        MoveStatus move =
                new MoveStatus(request.request(), Phase.MOVING, request.replica(), "", from, "", "", List.of());
        Choice choice = source == null
                ? refusal(Shortfall.of(Cause.NO_SUCH_REPLICA, "the volume has no replica " + request.replica()))
                : whyNotNow(source, staying).map(MoveRules::refusal).orElseGet(() -> choose(request, source));
        if (source == null || choice.pools().isEmpty()) {
            fail(move, choice.shortfall());
            return Optional.empty();
        }
        StoragePool pool = choice.pools().getFirst();
        ReplicaDraft replacement = draft.add(pool, source.member().shard());
        draft.setMove(move.withReplacement(replacement.member().replicaId()).withTo(pool.name()));
        draft.addEvent(Event.normal("Moving", "moving a replica from pool " + from + " to " + pool.name()));
        return Optional.of(replacement);
    }

    /** The source itself may be offline or stale, as long as another replica can be copied. */
    private Optional<Shortfall> whyNotNow(ReplicaDraft source, List<ReplicaDraft> staying) {
        if (!draft.readable()) {
            return Optional.of(Shortfall.of(Cause.NO_GOOD_REPLICA, "no in-sync replica is within reach"));
        }
        if (draft.targetDown()) {
            return Optional.of(targetDown());
        }
        for (ReplicaDraft other : draft.replicas()) {
            if (!other.equals(source) && !other.poolReady()) {
                return about(other, Cause.REPLICA_OFFLINE, "is offline");
            }
            if (!other.equals(source) && !(other.good() && staying.contains(other))) {
                return about(other, Cause.REPLICAS_CHANGING, other.good() ? "is leaving" : "is not in sync yet");
            }
        }
        SetDraft set = draft.layout().setOf(source);
        return set.members().size() == set.wanted()
                ? Optional.empty()
                : Optional.of(Shortfall.of(
                        Cause.REPLICAS_CHANGING,
                        "the volume has " + set.members().size() + (set.mirrors() ? " replicas" : " shards")
                                + ", and wants " + set.wanted()));
    }

    private Choice choose(MoveRequest request, ReplicaDraft source) {
        List<StoragePool> pools;
        Shortfall none;
        if (!request.pool().isEmpty()) {
            pools = draft.cluster().poolNamed(request.pool()).stream().toList();
            none = Shortfall.of(Cause.NO_SUCH_POOL, "there is no pool " + request.pool());
        } else if (!request.node().isEmpty()) {
            pools = draft.cluster().poolsOn(request.node());
            none = Shortfall.of(Cause.NO_SUCH_POOL, "node " + request.node() + " has no pool");
        } else {
            SetDraft set = draft.layout().setOf(source);
            pools = set.poolsWithoutMember().stream()
                    .filter(pool -> set.members().stream()
                            .noneMatch(other -> !other.equals(source)
                                    && other.node().equals(pool.getSpec().node())))
                    .toList();
            none = Shortfall.of(
                    Cause.NO_OTHER_POOL,
                    "every other pool is on a node that has a " + (set.mirrors() ? "replica" : "shard") + " already");
        }
        return pools.isEmpty()
                ? refusal(none)
                : new MovePlacement(draft.cluster(), draft.volume(), draft.members(), source.member()).choose(pools);
    }

    private void fail(MoveStatus move, Shortfall why) {
        draft.setMove(move.withPhase(Phase.FAILED).withMessage(why.text()).withObstacles(why.obstacles()));
        draft.addEvent(Event.warning("MoveFailed", "a replica was not moved: " + why.text()));
    }

    private static Choice refusal(Shortfall why) {
        return new Choice(List.of(), why);
    }

    private Shortfall targetDown() {
        return new Shortfall(
                "the node that the volume is attached to does not serve it", List.of(Obstacles.targetDown(draft)));
    }

    private static Optional<Shortfall> about(ReplicaDraft replica, Cause cause, String text) {
        Obstacle obstacle = replica.obstacle(cause);
        return Optional.of(new Shortfall("the replica in pool " + obstacle.pool() + " " + text, List.of(obstacle)));
    }
}
