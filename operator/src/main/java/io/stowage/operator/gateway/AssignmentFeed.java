package io.stowage.operator.gateway;

import io.stowage.crds.StoragePool;
import io.stowage.protocol.Features;
import io.stowage.protocol.v1.Assignments;
import io.stowage.protocol.v1.PoolAssignment;
import io.stowage.protocol.v1.ReplicaAssignment;
import io.stowage.protocol.v1.ReplicaAssignment.Intent;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The assignments that one agent has been sent, so that it is sent only changes. */
final class AssignmentFeed {
    private final Map<String, PoolAssignment> pools = new TreeMap<>();
    private final Map<String, NodeAssignment> assignmentsByVolume = new HashMap<>();
    private final Map<String, ReplicaAssignment> replicas = new HashMap<>();
    private final Set<String> staleVolumes = new LinkedHashSet<>();
    private final Set<String> nfsVolumes = new HashSet<>();
    private boolean firstSent;

    @Nullable
    Intent intent(String replicaId) {
        ReplicaAssignment replica = replicas.get(replicaId);
        return replica == null ? null : replica.getIntent();
    }

    void markStale(String volumeName) {
        staleVolumes.add(volumeName);
    }

    /** The next message, if anything has changed. From now on it counts as sent. */
    Optional<Assignments> next(AgentSession session, ResourceCache cache) {
        Assignments.Builder message = Assignments.newBuilder().setComplete(!firstSent);
        if (!firstSent) {
            message.addAllFeatures(Features.OURS);
        }
        firstSent = true;
        addPools(message, session, cache);
        Map<String, String> removedReplicas = new LinkedHashMap<>();
        Set<String> removedTargets = new LinkedHashSet<>();
        Set<String> removedForwarders = new LinkedHashSet<>();
        List<NodeAssignment> current = new ArrayList<>();
        for (String name : staleVolumes) {
            addNfs(
                    message,
                    name,
                    cache.volume(name)
                            .filter(volume -> volume.getSpec().nfsClients().contains(session.node))
                            .isPresent());
            NodeAssignment before = assignmentsByVolume.getOrDefault(name, NodeAssignment.NONE);
            NodeAssignment after = cache.volume(name)
                    .map(volume -> NodeAssignment.of(volume, session, cache))
                    .orElse(NodeAssignment.NONE);
            if (after.equals(NodeAssignment.NONE)) {
                assignmentsByVolume.remove(name);
            } else {
                assignmentsByVolume.put(name, after);
            }
            before.replicas()
                    .forEach(replica -> removedReplicas.put(
                            replica.getReplicaId(), replica.getVolume().getId()));
            before.target()
                    .ifPresent(target -> removedTargets.add(target.getVolume().getId()));
            after.target().filter(_ -> !after.target().equals(before.target())).ifPresent(message::addTargets);
            before.forwarder().ifPresent(forwarder -> removedForwarders.add(forwarder.getVolumeId()));
            after.forwarder()
                    .filter(_ -> !after.forwarder().equals(before.forwarder()))
                    .ifPresent(message::addForwarders);
            current.add(after);
        }
        staleVolumes.clear();
        // In a second pass, since a recovered volume keeps its UUIDs under another name.
        for (NodeAssignment assignment : current) {
            assignment
                    .target()
                    .ifPresent(
                            target -> removedTargets.remove(target.getVolume().getId()));
            assignment.forwarder().ifPresent(forwarder -> removedForwarders.remove(forwarder.getVolumeId()));
            for (ReplicaAssignment replica : assignment.replicas()) {
                removedReplicas.remove(replica.getReplicaId());
                if (!replica.equals(replicas.put(replica.getReplicaId(), replica))) {
                    message.addReplicas(replica);
                }
            }
        }
        removedReplicas.forEach((replicaId, volumeId) -> {
            replicas.remove(replicaId);
            session.forgetIfAbsent(volumeId);
        });
        removedTargets.forEach(session::forgetTarget);
        Assignments built = message.addAllRemovedReplicaIds(removedReplicas.keySet())
                .addAllRemovedTargetVolumeIds(removedTargets)
                .addAllRemovedForwarderVolumeIds(removedForwarders)
                .build();
        return Optional.of(built).filter(changes -> !changes.equals(Assignments.getDefaultInstance()));
    }

    private void addNfs(Assignments.Builder message, String volumeName, boolean isClient) {
        if (isClient && nfsVolumes.add(volumeName)) {
            message.addNfsVolumeNames(volumeName);
        } else if (!isClient && nfsVolumes.remove(volumeName)) {
            message.addRemovedNfsVolumeNames(volumeName);
        }
    }

    private void addPools(Assignments.Builder message, AgentSession session, ResourceCache cache) {
        Set<String> removed = new TreeSet<>(pools.keySet());
        for (StoragePool pool : cache.poolsOn(session.node)) {
            removed.remove(pool.name());
            String poolId = pool.status().poolId();
            PoolAssignment assignment = PoolAssignment.newBuilder()
                    .setName(pool.name())
                    .setPath(pool.getSpec().path())
                    .setFileSizeBytes(fileSizeBytes(pool))
                    .setPoolId(poolId)
                    .setWipe(pool.getSpec().wipe() && poolId.isEmpty())
                    .build();
            if (!assignment.equals(pools.put(pool.name(), assignment))) {
                message.addPools(assignment);
            }
        }
        for (String name : removed) {
            pools.remove(name);
            session.forgetPool(name);
            message.addRemovedPoolNames(name);
        }
    }

    /**
     * The schema allows sizes that overflow a long. Such a pool gets size 0, so that the agent refuses this pool alone,
     * for lack of its file.
     */
    private static long fileSizeBytes(StoragePool pool) {
        try {
            return pool.getSpec().fileSizeBytes();
        } catch (IllegalArgumentException e) {
            return 0;
        }
    }
}
