package io.stowage.operator.rebalance;

import io.stowage.crds.BlockVolume;
import io.stowage.crds.Member;
import io.stowage.crds.MoveRequest;
import io.stowage.crds.MoveRequest.Reason;
import io.stowage.crds.StoragePool;
import io.stowage.operator.planner.placement.MovePlacement;
import io.stowage.operator.planner.placement.PoolChecks;
import io.stowage.operator.planner.view.ClusterView;
import io.stowage.operator.planner.view.Topic;
import io.stowage.resources.NodeFacts;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;

/**
 * Decides which replicas should move: first off full pools, and then from pools that have promised much to those that
 * have promised little. Pure.
 *
 * <p>It comes to an end, and does not undo its own moves, because:
 *
 * <ul>
 *   <li>A move for balance leaves its source at least as filled as its destination. So each lowers the sum of the
 *       pools' squared fills, weighted by their sizes.
 *   <li>Such a move cannot make a pool full, however much of the replica is written.
 *   <li>A move off a full pool may go by an estimate of what the replica holds, but not twice in a row for one volume.
 * </ul>
 */
final class RebalancePlan {
    /** Two pools count as even while the fill of one is within this share of the other's. */
    private static final double TOLERANCE = 0.1;

    /** The volumes and the destinations to leave alone, by name. */
    record Exclusions(Set<String> volumes, Set<String> pools) {
        static final Exclusions NONE = new Exclusions(Set.of(), Set.of());
    }

    private record Route(PoolLoad from, PoolLoad to, Reason reason) {}

    private final ClusterView cluster;
    private final Exclusions excluded;
    /** Only the pools that take replicas. One that is cordoned or away also keeps those that it has. */
    private final Map<String, PoolLoad> loadsByPoolId = new LinkedHashMap<>();

    private final Map<PoolLoad, List<MovableVolume>> movable = new HashMap<>();
    /** No replica can take these routes. Without this, each planned move would try them all again. */
    private final Set<Route> closedRoutes = new HashSet<>();

    private final double meanFill;

    RebalancePlan(List<StoragePool> pools, List<NodeFacts> nodes, List<BlockVolume> volumes, Exclusions excluded) {
        this.cluster = ClusterView.of(pools, nodes, volumes);
        this.excluded = excluded;
        for (StoragePool pool : cluster.pools()) {
            if (PoolChecks.whyClosed(cluster, pool).isEmpty()) {
                loadsByPoolId.put(pool.status().poolId(), new PoolLoad(pool));
            }
        }
        volumes.forEach(this::add);
        meanFill = sum(PoolLoad::promisedBytes) / sum(PoolLoad::promisableBytes);
    }

    /** A move that is under way counts as complete. */
    private void add(BlockVolume volume) {
        volume.status().members().stream().collect(Collectors.partitioningBy(Member::mirrors)).values().stream()
                .filter(set -> !set.isEmpty())
                .forEach(set -> add(volume, set));
    }

    private void add(BlockVolume volume, List<Member> set) {
        long bytes = MovePlacement.bytes(volume.status(), set.getFirst());
        MoveRequest request = volume.moving() ? volume.getSpec().move() : null;
        MovableVolume candidate = bytes > 0
                        && MovableVolume.isAtRest(volume)
                        && !excluded.volumes().contains(volume.name())
                ? new MovableVolume(cluster, volume, set)
                : null;
        Set<String> poolIds = new HashSet<>();
        for (Member member : set) {
            if (request == null || !request.replica().equals(member.replicaId())) {
                poolIds.add(member.poolId());
            }
        }
        boolean movesOtherSet = request != null
                && volume.status().members().stream()
                        .anyMatch(member -> member.replicaId().equals(request.replica()) && !set.contains(member));
        if (request != null && !movesOtherSet) {
            cluster.poolNamed(request.pool())
                    .ifPresent(pool -> poolIds.add(pool.status().poolId()));
        }
        for (String poolId : poolIds) {
            PoolLoad load = loadsByPoolId.get(poolId);
            if (load != null) {
                load.add(bytes, 0);
                if (candidate != null) {
                    volumesIn(load).add(candidate);
                }
            }
        }
    }

    /** The next moves, in order. Each assumes that those before it are made. */
    List<PlannedMove> next(int countMax) {
        List<PlannedMove> moves = new ArrayList<>();
        while (moves.size() < countMax) {
            Optional<PlannedMove> move =
                    next(Reason.FULL_POOL, PoolLoad::usage).or(() -> next(Reason.IMBALANCE, PoolLoad::fill));
            if (move.isEmpty()) {
                break;
            }
            moves.add(move.get());
        }
        return moves;
    }

    /** The pools that are full after the moves that were planned. */
    List<String> fullPools() {
        return loadsByPoolId.values().stream()
                .filter(PoolLoad::full)
                .map(load -> load.pool().name())
                .toList();
    }

    /** Tries the pools that are highest by the measure as sources, and the lowest as destinations. */
    private Optional<PlannedMove> next(Reason reason, ToDoubleFunction<PoolLoad> measure) {
        List<PoolLoad> rising = loadsByPoolId.values().stream()
                .sorted(Comparator.comparingDouble(measure))
                .toList();
        for (PoolLoad from : rising.reversed()) {
            for (PoolLoad to : rising) {
                if (reason == Reason.FULL_POOL ? !from.full() : to.fill() >= from.fill() * (1 - TOLERANCE)) {
                    break;
                }
                Route route = new Route(from, to, reason);
                if (to.hasRoomFor(0)
                        && !cluster.lastResort(to.pool())
                        && !excluded.pools().contains(to.pool().name())
                        && !closedRoutes.contains(route)) {
                    Optional<MovableVolume> volume = bestFor(route);
                    if (volume.isPresent()) {
                        return Optional.of(move(volume.get(), route));
                    }
                    closedRoutes.add(route);
                }
            }
        }
        return Optional.empty();
    }

    /** Leaves a replica where its volume is used if another can go. Then takes the size that is nearest to the need. */
    private Optional<MovableVolume> bestFor(Route route) {
        PoolLoad from = route.from();
        return volumesIn(from).stream()
                .filter(volume -> helps(volume, route)
                        && volume.mayMove(from.pool(), route.to().pool()))
                .min(Comparator.comparing((MovableVolume volume) ->
                                volume.isUsedOn(from.pool().getSpec().node()))
                        .thenComparingDouble(volume -> Math.abs(surplusAfter(volume, route))));
    }

    private static boolean helps(MovableVolume volume, Route route) {
        PoolLoad to = route.to();
        if (route.reason() == Reason.FULL_POOL) {
            return to.hasRoomFor(volume.movedByEstimate() ? volume.usedBytesMax() : estimate(volume, route));
        }
        return to.fillWith(volume.bytes()) <= route.from().fillWith(-volume.bytes())
                && to.hasRoomFor(volume.usedBytesMax());
    }

    /** What should still take the route after this volume has. It is negative if the volume is more than enough. */
    private double surplusAfter(MovableVolume volume, Route route) {
        PoolLoad from = route.from();
        PoolLoad to = route.to();
        if (route.reason() == Reason.FULL_POOL) {
            return from.excessBytes() - estimate(volume, route);
        }
        return Math.min(
                        (from.fill() - meanFill) * from.promisableBytes(),
                        (meanFill - to.fill()) * to.promisableBytes())
                - volume.bytes();
    }

    private static long estimate(MovableVolume volume, Route route) {
        return Math.min(volume.usedBytesMax(), route.from().estimateUsedBy(volume.bytes()));
    }

    private PlannedMove move(MovableVolume volume, Route route) {
        long usedBytes = estimate(volume, route);
        shift(route.from(), -volume.bytes(), -usedBytes);
        shift(route.to(), volume.bytes(), usedBytes);
        volumesIn(route.from()).remove(volume);
        volumesIn(route.to()).add(volume);
        closedRoutes.removeIf(
                closed -> closed.from().equals(route.to()) || closed.to().equals(route.from()));
        return volume.move(route.from().pool(), route.to().pool(), route.reason());
    }

    private void shift(PoolLoad load, long promisedBytes, long usedBytes) {
        load.add(promisedBytes, usedBytes);
        cluster.add(Topic.Type.BYTES.of(load.pool().status().poolId()), promisedBytes);
    }

    private List<MovableVolume> volumesIn(PoolLoad load) {
        return movable.computeIfAbsent(load, _ -> new ArrayList<>());
    }

    private double sum(ToDoubleFunction<PoolLoad> figure) {
        return loadsByPoolId.values().stream().mapToDouble(figure).sum();
    }
}
