package io.stowage.operator.planner.placement;

import io.stowage.crds.AttachmentRequest;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.Member;
import io.stowage.crds.Obstacle.Cause;
import io.stowage.crds.Space;
import io.stowage.crds.StoragePool;
import io.stowage.operator.planner.placement.Placement.Choice;
import io.stowage.operator.planner.view.ClusterView;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Says where one replica may move to. The planner and rebalancing both ask here, so that they agree. */
public final class MovePlacement {
    private final PoolChecks checks;
    private final Member source;

    /** The members include the source. */
    public MovePlacement(ClusterView cluster, BlockVolume volume, List<Member> members, Member source) {
        List<Member> set = members.stream()
                .filter(member -> member.mirrors() == source.mirrors())
                .toList();
        this.checks = new PoolChecks(
                cluster,
                volume.getSpec(),
                volume.status(),
                set,
                bytes(volume.status(), source),
                !source.mirrors(),
                Map.of());
        this.source = source;
    }

    /** The most that a replica brings to its new pool: its size, and what its snapshots hold beyond that. */
    public static long bytes(BlockVolumeStatus status, Member member) {
        return Space.claimedBytes(status, member) + Space.snapshotBytes(status, member.mirrors());
    }

    /** Whether the volume's locality would bring a replica back to the node. */
    public static boolean keepsReplicaOn(BlockVolumeSpec spec, String node) {
        AttachmentRequest attachment = spec.attachment();
        return spec.locality() && attachment != null && attachment.node().equals(node);
    }

    /** Chooses one of these pools, and one on the source's own node only if no other will do. */
    public Choice choose(Collection<StoragePool> pools) {
        List<StoragePool> fit =
                pools.stream().filter(pool -> whyNot(pool).isEmpty()).toList();
        if (fit.isEmpty()) {
            return new Choice(
                    fit,
                    Shortfall.of(pools.stream()
                            .flatMap(pool -> whyNot(pool).stream())
                            .toList()));
        }
        List<StoragePool> away = fit.stream()
                .filter(pool -> !pool.getSpec().node().equals(source.node()))
                .toList();
        List<String> stayingNodes = checks.members().stream()
                .filter(member -> !member.equals(source))
                .map(Member::node)
                .toList();
        return Placement.choose(checks, away.isEmpty() ? fit : away, 1, stayingNodes);
    }

    public Optional<PoolRefusal> whyNot(StoragePool pool) {
        String node = pool.getSpec().node();
        if (pool.status().poolId().equals(source.poolId())) {
            return PoolRefusal.of(
                    pool, Cause.HAS_REPLICA, source.mirrors() ? "has that replica already" : "has that shard already");
        }
        if (hasOtherOn(node)) {
            return PoolRefusal.of(
                    pool,
                    Cause.HAS_REPLICA,
                    "is on a node that has another " + (source.mirrors() ? "replica" : "shard"));
        }
        if (othersIn(zoneOf(node)) > othersIn(zoneOf(source.node()))) {
            return PoolRefusal.of(pool, Cause.ZONE_SPREAD, "would leave the replicas less spread over zones");
        }
        if (source.mirrors() && !node.equals(source.node()) && keepsReplicaOn(checks.spec(), source.node())) {
            return PoolRefusal.of(pool, Cause.LOCALITY, "is not on the node where locality keeps the replica");
        }
        return checks.whyNot(pool);
    }

    private boolean hasOtherOn(String node) {
        for (Member member : checks.members()) {
            if (member.node().equals(node) && !member.equals(source)) {
                return true;
            }
        }
        return false;
    }

    private int othersIn(String zone) {
        int count = 0;
        for (Member member : checks.members()) {
            if (zoneOf(member.node()).equals(zone) && !member.equals(source)) {
                count++;
            }
        }
        return count;
    }

    private String zoneOf(String node) {
        return checks.cluster().node(node).zone();
    }
}
