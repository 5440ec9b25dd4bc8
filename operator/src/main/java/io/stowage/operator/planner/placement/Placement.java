package io.stowage.operator.planner.placement;

import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.Obstacle.Cause;
import io.stowage.crds.ParityScheme;
import io.stowage.crds.Sizes;
import io.stowage.crds.Space;
import io.stowage.crds.StoragePool;
import io.stowage.operator.planner.view.ClusterView;
import io.stowage.operator.wire.FeatureChecks;
import io.stowage.protocol.Features;
import io.stowage.resources.NodeFacts;
import io.stowage.resources.ResourceStore;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Chooses pools for new replicas. */
public final class Placement {
    /** The pools found. If they are fewer than asked for, the shortfall says why. */
    public record Choice(List<StoragePool> pools, Shortfall shortfall) {}

    private Placement() {}

    /** Why a new volume could not be placed now; empty if it could. */
    public static Optional<String> whyNot(ResourceStore store, BlockVolumeSpec spec) {
        return whyNot(store.pools().list(), store.nodes(), store.volumes().list(), spec);
    }

    public static Optional<String> whyNot(
            List<StoragePool> pools, List<NodeFacts> nodes, List<BlockVolume> volumes, BlockVolumeSpec spec) {
        // Whether a restore needs any room is for the planner to say, which knows the snapshot's size.
        long sizeBytes = spec.restores() ? 0 : spec.sizeBytes();
        ClusterView cluster = ClusterView.of(pools, nodes, volumes);
        long bytes = Space.replicaBytes(sizeBytes);
        Map<String, Long> ofShards = new HashMap<>();
        ParityScheme scheme = spec.parityScheme().orElse(null);
        if (scheme != null && spec.restores()) {
            // It shares the shards that its source has left, and cannot ask for fewer.
            return Optional.empty();
        }
        if (scheme != null) {
            Choice shards = chooseShards(cluster, spec, scheme, sizeBytes);
            if (!shards.shortfall().isEmpty()) {
                return Optional.of(shards.shortfall().text());
            }
            shards.pools().forEach(pool -> ofShards.put(pool.status().poolId(), Space.shardBytes(sizeBytes, scheme)));
            bytes = Space.hotBytes(sizeBytes, spec.hotBudgetBytes(sizeBytes));
        }
        PoolChecks checks = new PoolChecks(cluster, spec, BlockVolumeStatus.NONE, List.of(), bytes, false, ofShards);
        return choose(checks, cluster.pools(), spec.replicas(), List.of())
                .shortfall()
                .ifAny();
    }

    /** Why a mirrored volume could not get the shards that this spec asks for; empty if it could. */
    public static Optional<String> whyNotConvert(ResourceStore store, BlockVolume volume, BlockVolumeSpec spec) {
        ClusterView cluster = ClusterView.of(
                store.pools().list(), store.nodes(), store.volumes().list());
        return whyNotConvert(cluster, volume.status())
                .or(() -> chooseShards(
                                cluster,
                                spec,
                                spec.parityScheme().orElseThrow(),
                                volume.status().sizeBytes())
                        .shortfall()
                        .ifAny());
    }

    /** Names a part of the volume that would take a shard for a replica. A target that has not reported yet is not asked. */
    public static Optional<String> whyNotConvert(ClusterView cluster, BlockVolumeStatus status) {
        BlockVolumeStatus asked = status.target() == null && status.record() != null
                ? status.withRecord(status.record().withAttachment(null))
                : status;
        return FeatureChecks.whyNot(List.of(Features.PARITY), asked, cluster::poolWithId);
    }

    private static Choice chooseShards(ClusterView cluster, BlockVolumeSpec spec, ParityScheme scheme, long sizeBytes) {
        PoolChecks checks = new PoolChecks(
                cluster, spec, BlockVolumeStatus.NONE, List.of(), Space.shardBytes(sizeBytes, scheme), true, Map.of());
        return choose(checks, cluster.pools(), scheme.shards(), List.of());
    }

    /** Chooses one of that node's pools. For a node without pools, both the choice and the shortfall are empty. */
    public static Choice chooseOn(String node, PoolChecks checks) {
        List<StoragePool> pools = checks.cluster().poolsOn(node);
        List<StoragePool> chosen = choose(checks, pools, 1, List.of()).pools();
        return new Choice(chosen, chosen.isEmpty() ? Shortfall.of(refusals(checks, pools)) : Shortfall.NONE);
    }

    /**
     * Chooses up to {@code count} of these pools, each on a node of its own.
     *
     * @param stayingNodes the nodes whose replica will stay. They get no other, and count for the spread over zones
     */
    public static Choice choose(
            PoolChecks checks, Collection<StoragePool> pools, int count, List<String> stayingNodes) {
        ClusterView cluster = checks.cluster();
        List<StoragePool> elsewhere = pools.stream()
                .filter(pool -> !stayingNodes.contains(pool.getSpec().node()))
                .toList();
        List<StoragePool> candidates = new ArrayList<>(elsewhere);
        candidates.removeIf(pool -> checks.whyNot(pool).isPresent());
        List<String> zones = new ArrayList<>(
                stayingNodes.stream().map(node -> cluster.node(node).zone()).toList());
        Comparator<StoragePool> best = Comparator.comparing((StoragePool pool) ->
                        !pool.getSpec().node().equals(checks.spec().preferredNode()))
                .thenComparing(cluster::lastResort)
                .thenComparingInt(pool -> Collections.frequency(
                        zones, cluster.node(pool.getSpec().node()).zone()))
                .thenComparing(
                        pool -> pool.status().limitedByHost() && pool.status().freeBytes() < checks.bytes())
                .thenComparingLong(pool -> -Space.freeBytes(pool, checks.reservedBytes(pool)))
                .thenComparing(StoragePool::name);
        List<StoragePool> chosen = new ArrayList<>();
        while (chosen.size() < count && !candidates.isEmpty()) {
            StoragePool pool = Collections.min(candidates, best);
            String node = pool.getSpec().node();
            chosen.add(pool);
            zones.add(cluster.node(node).zone());
            candidates.removeIf(other -> other.getSpec().node().equals(node));
        }
        return new Choice(
                chosen,
                chosen.size() == count
                        ? Shortfall.NONE
                        : explain(checks, stayingNodes.size() + chosen.size(), refusals(checks, elsewhere)));
    }

    private static List<PoolRefusal> refusals(PoolChecks checks, List<StoragePool> pools) {
        return pools.stream().flatMap(pool -> checks.whyNot(pool).stream()).toList();
    }

    /** The text has no figure that changes with other volumes, since each new text costs a write and an event. */
    private static Shortfall explain(PoolChecks checks, int found, List<PoolRefusal> refusals) {
        BlockVolumeSpec spec = checks.spec();
        String room = spec.parity().isEmpty() ? spec.size() : Sizes.format(checks.bytes());
        String need = checks.shard()
                ? "parity " + spec.parity() + " needs "
                        + spec.parityScheme().map(ParityScheme::shards).orElse(0) + " different nodes"
                : spec.replicas() == 1
                        ? "1 replica needs a node"
                        : spec.replicas() + " replicas need " + spec.replicas() + " different nodes";
        String noPool = checks.cluster().pools().isEmpty() ? "there are no pools" : "no other node has a pool";
        return (refusals.isEmpty() ? Shortfall.of(Cause.NO_OTHER_POOL, noPool) : Shortfall.of(refusals))
                .after(need
                        + (checks.bytes() == 0 && !spec.parity().isEmpty() ? " with a pool" : " with room for " + room)
                        + ", but " + (found == 0 ? "none has" : found == 1 ? "only 1 has" : "only " + found + " have")
                        + " it: ");
    }
}
