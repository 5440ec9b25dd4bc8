package io.stowage.operator.gateway;

import io.stowage.crds.StoragePool;
import io.stowage.protocol.Features;
import io.stowage.protocol.v1.Assignments;
import io.stowage.protocol.v1.PoolAssignment;
import io.stowage.protocol.v1.ReplicaAssignment;
import io.stowage.protocol.v1.ReplicaAssignment.Intent;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** What one agent has been told, so that it hears only of changes. */
final class Feed {
    private final Map<String, PoolAssignment> pools = new TreeMap<>();
    private final Map<String, Share> shares = new HashMap<>();
    private final Map<String, ReplicaAssignment> replicas = new HashMap<>();
    private final Set<String> staleVolumes = new LinkedHashSet<>();
    private boolean begun;

    @Nullable
    Intent intent(String replicaId) {
        ReplicaAssignment replica = replicas.get(replicaId);
        return replica == null ? null : replica.getIntent();
    }

    void reconsider(String volumeName) {
        staleVolumes.add(volumeName);
    }

    /** The next message, if there is news. It counts as sent. */
    Optional<Assignments> next(Session session, Catalog catalog) {
        Assignments.Builder message = Assignments.newBuilder().setComplete(!begun);
        if (!begun) {
            message.addAllFeatures(Features.OURS);
        }
        begun = true;
        addPools(message, session, catalog);
        Map<String, String> leftReplicas = new LinkedHashMap<>();
        Set<String> leftTargets = new LinkedHashSet<>();
        List<Share> current = new ArrayList<>();
        for (String name : staleVolumes) {
            Share before = shares.getOrDefault(name, Share.NONE);
            Share after = catalog.volume(name)
                    .map(volume -> Share.of(volume, session, catalog))
                    .orElse(Share.NONE);
            if (after.equals(Share.NONE)) {
                shares.remove(name);
            } else {
                shares.put(name, after);
            }
            before.replicas()
                    .forEach(replica -> leftReplicas.put(
                            replica.getReplicaId(), replica.getVolume().getId()));
            before.target()
                    .ifPresent(target -> leftTargets.add(target.getVolume().getId()));
            after.target().filter(_ -> !after.target().equals(before.target())).ifPresent(message::addTargets);
            current.add(after);
        }
        staleVolumes.clear();
        // In a second pass, since a recovered volume keeps its UUIDs under another name.
        for (Share share : current) {
            share.target()
                    .ifPresent(target -> leftTargets.remove(target.getVolume().getId()));
            for (ReplicaAssignment replica : share.replicas()) {
                leftReplicas.remove(replica.getReplicaId());
                if (!replica.equals(replicas.put(replica.getReplicaId(), replica))) {
                    message.addReplicas(replica);
                }
            }
        }
        leftReplicas.forEach((replicaId, volumeId) -> {
            replicas.remove(replicaId);
            session.forgetIfAbsent(volumeId);
        });
        leftTargets.forEach(session::forgetTarget);
        Assignments built = message.addAllRemovedReplicaIds(leftReplicas.keySet())
                .addAllRemovedTargetVolumeIds(leftTargets)
                .build();
        return Optional.of(built).filter(news -> !news.equals(Assignments.getDefaultInstance()));
    }

    private void addPools(Assignments.Builder message, Session session, Catalog catalog) {
        Set<String> left = new TreeSet<>(pools.keySet());
        for (StoragePool pool : catalog.poolsOn(session.node)) {
            left.remove(pool.name());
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
        for (String name : left) {
            pools.remove(name);
            session.forgetPool(name);
            message.addRemovedPoolNames(name);
        }
    }

    /** The schema lets through sizes beyond a long. The agent then refuses that pool alone, for want of its file. */
    private static long fileSizeBytes(StoragePool pool) {
        try {
            return pool.getSpec().fileSizeBytes();
        } catch (IllegalArgumentException e) {
            return 0;
        }
    }
}
