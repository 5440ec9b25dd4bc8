package io.stowage.operator.gateway;

import io.stowage.crds.VolumeRecord;
import io.stowage.operator.wire.Abilities;
import io.stowage.protocol.v1.NodeReport;
import io.stowage.protocol.v1.PoolReport;
import io.stowage.protocol.v1.ReplicaAssignment.Intent;
import io.stowage.protocol.v1.ReplicaReport;
import io.stowage.protocol.v1.TargetReport;
import io.stowage.protocol.v1.WatchRequest;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One watch of one agent: what it was told, and what it has reported since. Guarded by the gateway's lock. */
public final class Session {
    /** A report, and what the agent had been asked to do with the replica when the report arrived. */
    record Sighting(ReplicaReport report, @Nullable Intent asked) {
        boolean present() {
            return report.getState() == ReplicaReport.State.PRESENT;
        }
    }

    final String id;
    final String node;
    final String address;
    final String version;
    final List<String> features;
    final AgentLink link;
    final Feed feed = new Feed();
    /** It has had a complete report, so silence about a pool or a target means something. */
    boolean complete;

    private final Map<String, PoolReport> pools = new HashMap<>();
    private final Map<String, Map<String, Sighting>> sightingsByVolumeId = new TreeMap<>();
    private final Map<String, TargetReport> targetsByVolumeId = new HashMap<>();

    Session(String id, WatchRequest request, AgentLink link) {
        this.id = id;
        this.link = link;
        node = request.getNode();
        address = request.getAddress();
        version = request.getVersion();
        features = List.copyOf(request.getFeaturesList());
    }

    /** Why this agent may have no part in the volume. */
    Optional<String> whyNot(VolumeRecord record) {
        return Abilities.whyNotOn(node, features, record.neededFeatures());
    }

    Optional<PoolReport> pool(String name) {
        return Optional.ofNullable(pools.get(name));
    }

    Optional<TargetReport> target(String volumeId) {
        return Optional.ofNullable(targetsByVolumeId.get(volumeId));
    }

    Collection<Sighting> sightings(String volumeId) {
        return sightingsByVolumeId.getOrDefault(volumeId, Map.of()).values();
    }

    Optional<Sighting> sighting(String volumeId, String replicaId, String poolId) {
        return Optional.ofNullable(
                        sightingsByVolumeId.getOrDefault(volumeId, Map.of()).get(replicaId))
                .filter(sighting -> sighting.report().getPoolId().equals(poolId));
    }

    /** In the order of their volumes' UUIDs. */
    Stream<ReplicaReport> presentIn(String poolId) {
        return sightingsByVolumeId.values().stream()
                .flatMap(sightings -> sightings.values().stream())
                .filter(sighting ->
                        sighting.present() && sighting.report().getPoolId().equals(poolId))
                .map(Sighting::report);
    }

    void absorb(NodeReport report) {
        if (report.getComplete()) {
            complete = true;
            pools.clear();
            sightingsByVolumeId.clear();
            targetsByVolumeId.clear();
        }
        for (PoolReport pool : report.getPoolsList()) {
            PoolReport before = pools.put(pool.getName(), pool);
            if (before != null
                    && (pool.getState() != PoolReport.State.READY
                            || !pool.getPoolId().equals(before.getPoolId()))) {
                voidSightings(before);
            }
        }
        for (ReplicaReport replica : report.getReplicasList()) {
            Sighting sighting = new Sighting(replica, feed.intent(replica.getReplicaId()));
            sightingsByVolumeId
                    .computeIfAbsent(replica.getVolumeId(), _ -> new TreeMap<>())
                    .put(replica.getReplicaId(), sighting);
            forgetIfAbsent(replica.getVolumeId());
        }
        for (TargetReport target : report.getTargetsList()) {
            targetsByVolumeId.put(target.getVolumeId(), target);
        }
    }

    /** Keeps memory bounded by what the node holds. */
    void forgetIfAbsent(String volumeId) {
        sightingsByVolumeId.computeIfPresent(volumeId, (_, sightings) -> {
            sightings
                    .values()
                    .removeIf(sighting ->
                            !sighting.present() && feed.intent(sighting.report().getReplicaId()) == null);
            return sightings.isEmpty() ? null : sightings;
        });
    }

    void forgetTarget(String volumeId) {
        targetsByVolumeId.remove(volumeId);
    }

    void forgetPool(String name) {
        PoolReport before = pools.remove(name);
        if (before != null) {
            voidSightings(before);
        }
    }

    private void voidSightings(PoolReport pool) {
        if (pool.getState() == PoolReport.State.READY) {
            sightingsByVolumeId
                    .values()
                    .forEach(sightings -> sightings
                            .values()
                            .removeIf(sighting -> sighting.report().getPoolId().equals(pool.getPoolId())));
            sightingsByVolumeId.values().removeIf(Map::isEmpty);
        }
    }
}
