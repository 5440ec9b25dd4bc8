package io.stowage.node.routing;

import io.stowage.protocol.v1.Assignments;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Where a node's replicas and targets are, and who may open the replicas. Any loop may call. */
public final class ReplicaDirectory {
    private record Place(StreamRouter router, UUID poolId) {}

    private final Set<UUID> openPools = ConcurrentHashMap.newKeySet();
    private final Map<String, Place> places = new ConcurrentHashMap<>();
    private final Map<String, StreamRouter> targetsByVolumeId = new ConcurrentHashMap<>();
    private final Map<String, String> targetNodes = new ConcurrentHashMap<>();

    /** False if a pool with that id is open already. */
    public boolean claimPool(UUID poolId) {
        return openPools.add(poolId);
    }

    public void releasePool(UUID poolId) {
        places.values().removeIf(place -> place.poolId.equals(poolId));
        openPools.remove(poolId);
    }

    /** The router is that of the pool's loop. */
    public void add(String replicaId, UUID poolId, StreamRouter router) {
        places.put(replicaId, new Place(router, poolId));
    }

    public void remove(String replicaId) {
        places.remove(replicaId);
    }

    /** Null unless the replica is in an open pool. */
    public @Nullable UUID poolIdOf(String replicaId) {
        Place place = places.get(replicaId);
        return place == null ? null : place.poolId;
    }

    Optional<StreamRouter> routerOf(String replicaId) {
        return Optional.ofNullable(places.get(replicaId)).map(Place::router);
    }

    /** The router is that of the target's loop. */
    public void addTarget(String volumeId, StreamRouter router) {
        targetsByVolumeId.put(volumeId, router);
    }

    /** Does nothing if another loop has the volume's target by now. */
    public void removeTarget(String volumeId, StreamRouter router) {
        targetsByVolumeId.remove(volumeId, router);
    }

    Optional<StreamRouter> routerOfTarget(String volumeId) {
        return Optional.ofNullable(targetsByVolumeId.get(volumeId));
    }

    /** Takes changes whose removals are all listed. */
    public void follow(Assignments changes) {
        changes.getRemovedReplicaIdsList().forEach(targetNodes::remove);
        changes.getReplicasList().forEach(replica -> targetNodes.put(replica.getReplicaId(), replica.getTargetNode()));
    }

    /** The node that runs the target of that replica's volume; empty if there is none, or the replica is not here. */
    public String targetNodeOf(String replicaId) {
        return targetNodes.getOrDefault(replicaId, "");
    }
}
