package io.stowage.operator.planner.placement;

import io.stowage.crds.Member;
import io.stowage.crds.Names;
import io.stowage.crds.Space;
import io.stowage.crds.StoragePool;
import io.stowage.operator.planner.placement.Placement.Choice;
import io.stowage.operator.planner.view.ClusterView;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * The pools of a clone's first replicas, which share the data of its source and so must be the source's pools.
 *
 * @param temporary the one pool cannot keep the replica, which serves only to copy the clone to other pools
 */
public record ClonePlacement(List<StoragePool> pools, boolean temporary, Shortfall shortfall) {
    /**
     * Prefers the source's pools that have room for the whole clone, and then other pools that have.
     *
     * <p>A snapshot can be restored even if those are too few. In the source's pools it then needs room only for what
     * it is larger by, and it waits for no room for further replicas.
     */
    public static ClonePlacement choose(PoolChecks checks, Collection<StoragePool> sourcePools, long sourceBytes) {
        ClusterView cluster = checks.cluster();
        int wanted = checks.spec().replicas();
        List<StoragePool> first = new ArrayList<>(
                Placement.choose(checks, sourcePools, wanted, List.of()).pools());
        Choice others = Placement.choose(checks, cluster.pools(), wanted - first.size(), nodes(first));
        if (others.shortfall().isEmpty() && !first.isEmpty()) {
            return new ClonePlacement(first, false, Shortfall.NONE);
        }
        Optional<StoragePool> lender = bestToCopyFrom(cluster, sourcePools).filter(pool -> canCopyFrom(pool, checks));
        if (others.shortfall().isEmpty() && lender.isPresent()) {
            return new ClonePlacement(List.of(lender.get()), true, Shortfall.NONE);
        }
        if (checks.spec().restores()) {
            PoolChecks growth = checks.withBytes(checks.bytes() - Space.replicaBytes(sourceBytes));
            List<String> taken = new ArrayList<>(nodes(first));
            taken.addAll(nodes(others.pools()));
            first.addAll(Placement.choose(growth, sourcePools, wanted - taken.size(), taken)
                    .pools());
            if (first.isEmpty()) {
                first.addAll(Placement.choose(growth, sourcePools, 1, List.of()).pools());
            }
            if (!first.isEmpty()) {
                Choice further =
                        Placement.choose(checks.withBytes(0), cluster.pools(), wanted - first.size(), nodes(first));
                return new ClonePlacement(first, false, further.shortfall());
            }
        }
        Choice refusal = others.shortfall().isEmpty() ? Placement.choose(checks, sourcePools, 1, List.of()) : others;
        return new ClonePlacement(List.of(), false, refusal.shortfall());
    }

    /** Whether other pools can take all the replicas, while this one has a temporary one. */
    public static boolean canCopyFrom(StoragePool pool, PoolChecks checks) {
        Member temporary = new Member("", pool.status().poolId(), pool.getSpec().node(), false, true);
        PoolChecks beside =
                new PoolChecks(checks.cluster(), checks.spec(), checks.status(), List.of(temporary), checks.bytes());
        List<StoragePool> others = checks.cluster().pools().stream()
                .filter(other -> !other.name().equals(pool.name()))
                .toList();
        return Placement.choose(beside, others, checks.spec().replicas(), List.of())
                .shortfall()
                .isEmpty();
    }

    /** A pool that is full, cordoned or not selected will do, but not one whose resource may go at any moment. */
    private static Optional<StoragePool> bestToCopyFrom(ClusterView cluster, Collection<StoragePool> pools) {
        return pools.stream()
                .filter(pool -> pool.hasFinalizer(Names.FINALIZER) && !pool.isMarkedForDeletion())
                .min(Comparator.comparing((StoragePool pool) ->
                                PoolChecks.whyClosed(cluster, pool).isPresent())
                        .thenComparingLong(pool -> -pool.status().freeBytes()));
    }

    private static List<String> nodes(List<StoragePool> pools) {
        return pools.stream().map(pool -> pool.getSpec().node()).toList();
    }
}
