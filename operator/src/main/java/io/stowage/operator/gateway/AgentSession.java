package io.stowage.operator.gateway;

import com.google.common.net.InetAddresses;
import io.stowage.crds.VolumeRecord;
import io.stowage.operator.wire.FeatureChecks;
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

/** One watch of one agent: what it was sent, and what it has reported since. Guarded by the gateway's lock. */
public final class AgentSession {
    private static final int ADDRESSES_MAX = 32;

    /** A report, and what the agent had been asked to do with the replica when the report arrived. */
    record ReportedReplica(ReplicaReport report, @Nullable Intent asked) {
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
    final AssignmentFeed feed = new AssignmentFeed();
    /** The agent has sent a complete report, so a pool or target that it has not reported is not there. */
    private boolean complete;

    private List<String> interfaceAddresses = List.of();

    private final Map<String, PoolReport> pools = new HashMap<>();
    private final Map<String, Map<String, ReportedReplica>> replicasByVolumeId = new TreeMap<>();
    private final Map<String, TargetReport> targetsByVolumeId = new HashMap<>();

    AgentSession(String id, WatchRequest request, AgentLink link) {
        this.id = id;
        this.link = link;
        node = request.getNode();
        address = request.getAddress();
        version = request.getVersion();
        features = List.copyOf(request.getFeaturesList());
    }

    boolean complete() {
        return complete;
    }

    List<String> interfaceAddresses() {
        return interfaceAddresses;
    }

    /** Why this agent may have no part in the volume. */
    Optional<String> whyNot(VolumeRecord record) {
        return FeatureChecks.whyNotOn(node, features, record.neededFeatures());
    }

    Optional<PoolReport> pool(String name) {
        return Optional.ofNullable(pools.get(name));
    }

    Optional<TargetReport> target(String volumeId) {
        return Optional.ofNullable(targetsByVolumeId.get(volumeId));
    }

    Collection<ReportedReplica> reportedReplicas(String volumeId) {
        return replicasByVolumeId.getOrDefault(volumeId, Map.of()).values();
    }

    Optional<ReportedReplica> reported(String volumeId, String replicaId, String poolId) {
        return Optional.ofNullable(
                        replicasByVolumeId.getOrDefault(volumeId, Map.of()).get(replicaId))
                .filter(reported -> reported.report().getPoolId().equals(poolId));
    }

    /** In the order of their volumes' UUIDs. */
    Stream<ReplicaReport> presentIn(String poolId) {
        return replicasByVolumeId.values().stream()
                .flatMap(reportedReplicas -> reportedReplicas.values().stream())
                .filter(reported ->
                        reported.present() && reported.report().getPoolId().equals(poolId))
                .map(ReportedReplica::report);
    }

    void apply(NodeReport report) {
        if (report.getComplete()) {
            complete = true;

            pools.clear();
            replicasByVolumeId.clear();
            targetsByVolumeId.clear();
        }
        if (report.getAddressesCount() > 0) {
            interfaceAddresses = report.getAddressesList().stream()
                    .filter(InetAddresses::isInetAddress)
                    .limit(ADDRESSES_MAX)
                    .toList();
        }
        for (PoolReport pool : report.getPoolsList()) {
            PoolReport before = pools.put(pool.getName(), pool);
            if (before != null
                    && (pool.getState() != PoolReport.State.READY
                            || !pool.getPoolId().equals(before.getPoolId()))) {
                forgetReplicasIn(before);
            }
        }
        for (ReplicaReport received : report.getReplicasList()) {
            ReplicaReport replica = SharedMessages.share(received);
            ReportedReplica reported = new ReportedReplica(replica, feed.intent(replica.getReplicaId()));
            replicasByVolumeId
                    .computeIfAbsent(replica.getVolumeId(), _ -> new TreeMap<>())
                    .put(replica.getReplicaId(), reported);
            forgetIfAbsent(replica.getVolumeId());
        }
        for (TargetReport target : report.getTargetsList()) {
            targetsByVolumeId.put(target.getVolumeId(), target);
        }
    }

    /** Forgets absent replicas that are no longer assigned, so that memory is bounded by what the node holds. */
    void forgetIfAbsent(String volumeId) {
        replicasByVolumeId.computeIfPresent(volumeId, (_, reportedReplicas) -> {
            reportedReplicas
                    .values()
                    .removeIf(reported ->
                            !reported.present() && feed.intent(reported.report().getReplicaId()) == null);
            return reportedReplicas.isEmpty() ? null : reportedReplicas;
        });
    }

    void forgetTarget(String volumeId) {
        targetsByVolumeId.remove(volumeId);
    }

    void forgetPool(String name) {
        PoolReport before = pools.remove(name);
        if (before != null) {
            forgetReplicasIn(before);
        }
    }

    private void forgetReplicasIn(PoolReport pool) {
        if (pool.getState() == PoolReport.State.READY) {
            replicasByVolumeId
                    .values()
                    .forEach(reportedReplicas -> reportedReplicas
                            .values()
                            .removeIf(reported -> reported.report().getPoolId().equals(pool.getPoolId())));
            replicasByVolumeId.values().removeIf(Map::isEmpty);
        }
    }
}
