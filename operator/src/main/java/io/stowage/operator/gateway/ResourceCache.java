package io.stowage.operator.gateway;

import com.google.common.collect.Sets;
import io.stowage.crds.AgentStatus;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.Member;
import io.stowage.crds.StoragePool;
import io.stowage.crds.Tombstone;
import io.stowage.crds.VolumeRecord;
import io.stowage.operator.index.VolumeIndex;
import io.stowage.operator.wire.ReplicaLabels;
import io.stowage.protocol.v1.ReplicaReport;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/** The gateway's copy of the resources, with the look-ups that it needs. It may be stale. Not thread-safe. */
final class ResourceCache {
    private final VolumeIndex volumes = new VolumeIndex();
    private final Map<String, Set<String>> volumeNamesByNode = new HashMap<>();
    private final Map<String, StoragePool> pools = new TreeMap<>();
    private final Map<String, Map<String, StoragePool>> poolsByNode = new HashMap<>();

    /** Leaves out a deleted volume whose record has passed to a holder. */
    Optional<BlockVolume> volume(String name) {
        return volumes.named(name)
                .filter(volume ->
                        volume.holder() || volumes.holder(volume.volumeId()).isEmpty());
    }

    Optional<BlockVolume> volumeWithId(String id) {
        return volumes.withId(id);
    }

    /** The name of the deleted volume that this holder replaces, while that still exists. */
    Optional<String> replacedBy(BlockVolume volume) {
        return volume.holder() ? volumes.original(volume.volumeId()).map(BlockVolume::name) : Optional.empty();
    }

    /** The volumes that have a part or a user on a node. */
    Set<String> volumesOn(String node) {
        return volumeNamesByNode.getOrDefault(node, Set.of());
    }

    Optional<StoragePool> pool(String name) {
        return Optional.ofNullable(pools.get(name));
    }

    Collection<StoragePool> pools() {
        return pools.values();
    }

    Collection<StoragePool> poolsOn(String node) {
        return poolsByNode.getOrDefault(node, Map.of()).values();
    }

    /** Where the node's replication service was last seen; empty if nowhere. */
    String address(String node) {
        return poolsOn(node).stream()
                .flatMap(pool -> Stream.ofNullable(pool.status().agent()))
                .max(Comparator.comparing(AgentStatus::connected))
                .map(AgentStatus::address)
                .orElse("");
    }

    /** Whether the node has pools, and all say that its agent has left. */
    boolean agentLeft(String node) {
        Collection<StoragePool> own = poolsOn(node);
        return own.stream().anyMatch(pool -> pool.status().agent() != null)
                && own.stream().noneMatch(pool -> pool.status().connected());
    }

    /**
     * Whether a volume's record names this replica. A tombstone does not count if the replica knows a newer record:
     * etcd may have been restored, and a recovery must then be able to find the replica.
     */
    boolean knows(ReplicaReport replica) {
        BlockVolumeStatus status =
                volumeWithId(replica.getVolumeId()).map(BlockVolume::status).orElse(BlockVolumeStatus.NONE);
        VolumeRecord record = status.record();
        String id = replica.getReplicaId();
        if (record == null) {
            return false;
        }
        boolean givenUp = status.tombstones().stream()
                .anyMatch(tombstone -> tombstone.replicaId().equals(id));
        return givenUp
                ? record.members().isEmpty() || !ReplicaLabels.aheadOf(replica.getLabel(), record)
                : record.member(id).isPresent();
    }

    /** The ids of the members, and those of the tombstones. */
    static List<List<String>> replicaIds(BlockVolume volume) {
        BlockVolumeStatus status = volume.status();
        return List.of(
                status.members().stream().map(Member::replicaId).toList(),
                status.tombstones().stream().map(Tombstone::replicaId).toList());
    }

    void setVolume(String name, Optional<BlockVolume> volume) {
        BlockVolume before = volumes.set(name, volume).orElse(null);
        if (before != null) {
            nodesOf(before)
                    .forEach(node -> volumeNamesByNode.computeIfPresent(
                            node, (_, names) -> names.remove(name) && names.isEmpty() ? null : names));
        }
        volume.ifPresent(after -> {
            nodesOf(after)
                    .forEach(node -> volumeNamesByNode
                            .computeIfAbsent(node, _ -> new TreeSet<>())
                            .add(name));
        });
    }

    static Set<String> nodesOf(BlockVolume volume) {
        return Sets.union(volume.status().nodes(), Set.copyOf(volume.getSpec().nfsClients()));
    }

    void setPool(String name, Optional<StoragePool> pool) {
        StoragePool before = pools.remove(name);
        if (before != null) {
            poolsByNode.computeIfPresent(
                    before.getSpec().node(), (_, own) -> own.remove(name) != null && own.isEmpty() ? null : own);
        }
        pool.ifPresent(after -> {
            pools.put(name, after);
            poolsByNode
                    .computeIfAbsent(after.getSpec().node(), _ -> new TreeMap<>())
                    .put(name, after);
        });
    }
}
