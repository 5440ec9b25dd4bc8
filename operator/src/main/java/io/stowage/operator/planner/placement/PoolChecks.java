package io.stowage.operator.planner.placement;

import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.Member;
import io.stowage.crds.Names;
import io.stowage.crds.Obstacle.Cause;
import io.stowage.crds.Space;
import io.stowage.crds.StoragePool;
import io.stowage.crds.StoragePoolSpec;
import io.stowage.crds.StoragePoolStatus;
import io.stowage.crds.TargetStatus;
import io.stowage.operator.planner.view.ClusterView;
import io.stowage.operator.wire.FeatureChecks;
import io.stowage.protocol.Features;
import io.stowage.resources.NodeFacts;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Says whether a pool can have a further replica of one volume.
 *
 * @param members the members of the same set that it has by now, which may differ from those in the status
 * @param bytes what the pool must be able to promise. With none, even a full pool will do
 * @param shard the new member is a shard
 * @param unstored what the volume has just taken beyond its status, by pool UUID
 */
public record PoolChecks(
        ClusterView cluster,
        BlockVolumeSpec spec,
        BlockVolumeStatus status,
        List<Member> members,
        long bytes,
        boolean shard,
        Map<String, Long> unstored) {
    private static final List<String> SHARING_A_NODE = List.of(Features.REPLICAS_SHARE_NODES);

    /** For a replica. */
    public PoolChecks(
            ClusterView cluster, BlockVolumeSpec spec, BlockVolumeStatus status, List<Member> members, long bytes) {
        this(cluster, spec, status, members, bytes, false, Map.of());
    }

    PoolChecks withBytes(long other) {
        return new PoolChecks(cluster, spec, status, members, other, shard, unstored);
    }

    long reservedBytes(StoragePool pool) {
        return cluster.reservedBytes(pool) + unstored.getOrDefault(pool.status().poolId(), 0L);
    }

    /** A mirror that cannot convert must still be able to replace its replicas. */
    private List<String> neededFeatures() {
        boolean first = status.members().stream().noneMatch(Member::inSync);
        List<String> needed = new ArrayList<>(status.neededFeatures());
        if (shard || (first && !spec.parity().isEmpty())) {
            needed.add(Features.PARITY);
        }
        if (first && spec.shared()) {
            needed.add(Features.SHARED_VOLUMES);
        }
        return needed;
    }

    public Optional<PoolRefusal> whyNot(StoragePool pool) {
        return whyClosed(cluster, pool).or(() -> whyUnfit(pool)).or(() -> whyNoRoom(pool));
    }

    /** Whether the pool would take the replica that it has, if it did not have it yet. */
    public boolean wouldTakeAgain(StoragePool pool) {
        return whyClosed(cluster, pool).isEmpty()
                && selects(pool)
                && Space.freeBytes(pool, cluster.reservedBytes(pool) - bytes) >= bytes
                && cluster.hasRoom(pool);
    }

    /** Why the pool takes no replica of any volume. */
    public static Optional<PoolRefusal> whyClosed(ClusterView cluster, StoragePool pool) {
        StoragePoolSpec spec = pool.getSpec();
        NodeFacts node = cluster.node(spec.node());
        if (pool.isMarkedForDeletion()) {
            return PoolRefusal.of(pool, Cause.POOL_GIVEN_UP, "is being deleted");
        }
        if (spec.forget()) {
            return PoolRefusal.of(pool, Cause.POOL_GIVEN_UP, "is forgotten");
        }
        if (spec.drain()) {
            return PoolRefusal.of(pool, Cause.POOL_DRAINING, "is being drained");
        }
        if (spec.cordoned()) {
            return PoolRefusal.of(pool, Cause.POOL_CORDONED, "is cordoned");
        }
        if (!pool.ready()) {
            return PoolRefusal.of(
                    pool, Cause.POOL_NOT_READY, "is " + pool.status().phase());
        }
        if (!cluster.ownsItsDisk(pool)) {
            return PoolRefusal.of(pool, Cause.POOL_NOT_READY, "has the UUID of another pool");
        }
        if (!pool.hasFinalizer(Names.FINALIZER)) {
            return PoolRefusal.of(pool, Cause.POOL_NOT_READY, "is not yet protected from deletion");
        }
        if (node.cordoned()) {
            return PoolRefusal.of(pool, Cause.NODE_CORDONED, "is on a cordoned node");
        }
        if (!pool.status().evacuation().isEmpty()) {
            return PoolRefusal.of(pool, Cause.POOL_DRAINING, "is being evacuated");
        }
        return node.ready()
                ? Optional.empty()
                : PoolRefusal.of(pool, Cause.NODE_NOT_READY, "is on a node that is not ready");
    }

    private Optional<PoolRefusal> whyUnfit(StoragePool pool) {
        if (!selects(pool)) {
            return PoolRefusal.of(pool, Cause.SELECTOR_MISMATCH, "does not match the selector");
        }
        return FeatureChecks.whyNotOn(pool, neededFeatures())
                .or(() -> whyNotBesideAnother(pool))
                .flatMap(why -> PoolRefusal.of(pool, Cause.MISSING_FEATURE, "cannot have it, as " + why));
    }

    private boolean selects(StoragePool pool) {
        Map<String, String> own = Objects.requireNonNullElse(pool.getMetadata().getLabels(), Map.of());
        Map<String, String> ofNode = cluster.node(pool.getSpec().node()).labels();
        return spec.poolSelector().entrySet().stream()
                .allMatch(wanted -> wanted.getValue()
                        .equals((own.containsKey(wanted.getKey()) ? own : ofNode).get(wanted.getKey())));
    }

    /**
     * An older target would count two replicas on one node as two for minReplicas. A detached volume's target may run
     * beside any of its replicas, so their agents are asked too.
     */
    private Optional<String> whyNotBesideAnother(StoragePool pool) {
        String node = pool.getSpec().node();
        if (members.stream().noneMatch(member -> member.node().equals(node))) {
            return Optional.empty();
        }
        TargetStatus target = status.target();
        Optional<String> ofTarget = target == null || target.state() != TargetStatus.State.SERVING
                ? Optional.empty()
                : Features.refusal("the volume", SHARING_A_NODE, "its target", target.features());
        return Stream.concat(
                        Stream.of(pool),
                        members.stream().flatMap(member -> cluster.poolWithId(member.poolId()).stream()))
                .filter(StoragePool::ready)
                .flatMap(each -> FeatureChecks.whyNotOn(each, SHARING_A_NODE).stream())
                .findFirst()
                .or(() -> ofTarget);
    }

    private Optional<PoolRefusal> whyNoRoom(StoragePool pool) {
        if (bytes == 0) {
            return Optional.empty();
        }
        long reservedBytes = reservedBytes(pool);
        if (Space.freeBytes(pool, reservedBytes) < bytes) {
            return PoolRefusal.of(pool, Cause.NO_UNRESERVED_SPACE, "has too little unreserved space");
        }
        StoragePoolStatus usage = pool.status();
        if (usage.limitedByHost() && ClusterView.nearlyFull(usage)) {
            return PoolRefusal.of(pool, Cause.HOST_FULL, "is on a host's filesystem that is nearly full");
        }
        boolean overcommits = reservedBytes + usage.otherBytes() + bytes > usage.capacityBytes();
        return overcommits && ClusterView.nearlyFull(usage)
                ? PoolRefusal.of(pool, Cause.POOL_FULL, "is nearly full")
                : Optional.empty();
    }
}
