package io.stowage.operator.gateway;

import io.stowage.crds.AgentStatus;
import io.stowage.crds.HostSpace;
import io.stowage.crds.Sizes;
import io.stowage.crds.StoragePool;
import io.stowage.crds.StoragePoolStatus;
import io.stowage.crds.UnknownReplica;
import io.stowage.operator.index.PoolOwners;
import io.stowage.operator.wire.ReplicaLabels;
import io.stowage.protocol.Features;
import io.stowage.protocol.v1.PoolReport;
import io.stowage.protocol.v1.ReplicaReport;
import io.stowage.resources.Event;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** A pool's status as its agent reports it. Pure. */
final class PoolObserver {
    /** Keeps the resource well below etcd's limit. */
    private static final int UNKNOWN_LABELS_BYTES_MAX = 512 << 10;

    private PoolObserver() {}

    static StoragePoolStatus observe(StoragePool pool, AgentSession session, String gatewayId, ResourceCache cache) {
        StoragePoolStatus status = pool.status()
                .withAgent(new AgentStatus(
                        session.address,
                        gatewayId,
                        session.id,
                        true,
                        "",
                        session.version,
                        session.features,
                        Features.OURS));
        PoolReport report = session.pool(pool.name()).orElse(PoolReport.getDefaultInstance());
        Optional<StoragePool> owner = ownerElsewhere(pool, report, cache);
        if (owner.isPresent()) {
            String name = owner.get().name();
            return status.withPhase(
                    StoragePoolStatus.Phase.REFUSED,
                    "its disk has the UUID of pool " + name + " on "
                            + owner.get().getSpec().node() + ". If the disk has moved here, run `stowage pool forget "
                            + name
                            + "` and restart this node's agent");
        }
        if (report.getState() == PoolReport.State.READY && report.getHung()) {
            return unavailable(status, "its disk has not answered for over a minute");
        }
        return switch (report.getState()) {
            case READY ->
                withUnknown(
                                withRoom(status, report),
                                session.presentIn(report.getPoolId())
                                        .filter(replica -> !cache.knows(replica))
                                        .toList())
                        .withPhase(StoragePoolStatus.Phase.READY, "")
                        .withDisk(report.getPoolId(), report.getCapacityBytes(), report.getUsedBytes())
                        .withSnapshotBytes(report.getSnapshotBytes());
            case FAILED -> status.withPhase(StoragePoolStatus.Phase.FAILED, report.getMessage());
            case REFUSED ->
                status.phase() == StoragePoolStatus.Phase.FAILED
                        ? status
                        : status.withPhase(StoragePoolStatus.Phase.REFUSED, report.getMessage());
            case OPENING, UNRECOGNIZED -> unavailable(status, "the agent is opening it");
        };
    }

    private static StoragePoolStatus withRoom(StoragePoolStatus status, PoolReport report) {
        // An agent that has just opened the pool does not know the sizes that it reached before.
        long reachedBefore = report.getPoolId().equals(status.poolId()) ? status.fileSizeBytes() : 0;
        return status.with()
                .hostFreeBytes(report.hasHostFreeBytes() ? report.getHostFreeBytes() : null)
                .fileSizeBytes(Math.max(reachedBefore, report.getFileSizeBytes()))
                .host(
                        report.getHostSizeBytes() == 0
                                ? null
                                : new HostSpace(report.getHostSizeBytes(), report.getHostRoomBytes()))
                .growthError(report.getGrowthError())
                .build();
    }

    /**
     * Replicas follow their pool's UUID, so a cloned disk or a lying agent could otherwise take over another node's.
     */
    private static Optional<StoragePool> ownerElsewhere(StoragePool pool, PoolReport report, ResourceCache cache) {
        if (report.getState() != PoolReport.State.READY) {
            return Optional.empty();
        }
        // Clones that come up at the same moment may both get the UUID into their status.
        boolean claimed = report.getPoolId().equals(pool.status().poolId());
        return cache.pools().stream()
                .filter(other -> other.status().poolId().equals(report.getPoolId())
                        && !other.getSpec().node().equals(pool.getSpec().node())
                        && !other.getSpec().forget())
                .filter(other -> !claimed
                        || (!pool.getSpec().forget()
                                && PoolOwners.of(pool, other).name().equals(other.name())))
                .findFirst();
    }

    /** A failed pool stays failed until it has been opened again. */
    static StoragePoolStatus unavailable(StoragePoolStatus status, String why) {
        if (status.phase() == StoragePoolStatus.Phase.FAILED) {
            return status;
        }
        return status.withPhase(
                status.poolId().isEmpty() ? StoragePoolStatus.Phase.PENDING : StoragePoolStatus.Phase.OFFLINE, why);
    }

    private static StoragePoolStatus withUnknown(StoragePoolStatus status, List<ReplicaReport> unknown) {
        List<UnknownReplica> listed = new ArrayList<>();
        int room = UNKNOWN_LABELS_BYTES_MAX;
        for (ReplicaReport replica : unknown) {
            String label = ReplicaLabels.encode(replica.getLabel());
            room -= label.length();
            if (room < 0 || listed.size() == StoragePoolStatus.UNKNOWN_LISTED_MAX) {
                break;
            }
            listed.add(new UnknownReplica(
                    replica.getReplicaId(),
                    replica.getVolumeId(),
                    replica.getLabel().getVolume().getName(),
                    label));
        }
        long bytes = unknown.stream()
                .mapToLong(replica -> ReplicaLabels.claimedBytes(replica.getLabel(), replica.getReplicaId()))
                .sum();
        return status.withUnknown(listed, unknown.size(), bytes);
    }

    static List<Event> events(StoragePoolStatus before, StoragePoolStatus after) {
        List<Event> events = new ArrayList<>();
        if (after.phase() != before.phase() && after.phase() != StoragePoolStatus.Phase.PENDING) {
            boolean ready = after.phase() == StoragePoolStatus.Phase.READY;
            events.add(new Event(!ready, after.phase().toString(), ready ? "the pool is open" : after.message()));
        }
        if (!before.poolId().isEmpty() && !after.poolId().equals(before.poolId())) {
            events.add(Event.warning(
                    "DiskReplaced",
                    "the pool was " + before.poolId() + " and is now " + after.poolId()
                            + ": its former replicas are given up"));
        }
        if (after.poolId().equals(before.poolId())
                && after.capacityBytes() > before.capacityBytes()
                && !Sizes.approximate(after.capacityBytes()).equals(Sizes.approximate(before.capacityBytes()))) {
            events.add(Event.normal(
                    "Grown",
                    "the capacity rose from " + Sizes.approximate(before.capacityBytes()) + " to "
                            + Sizes.approximate(after.capacityBytes())));
        }
        if (!after.growthError().isEmpty() && !after.growthError().equals(before.growthError())) {
            events.add(Event.warning("CannotGrow", after.growthError()));
        }
        if (before.unknownReplicaCount() == 0 && after.unknownReplicaCount() > 0) {
            events.add(Event.warning(
                    "UnknownReplicas",
                    "the pool holds replicas that no volume names; they are kept for `stowage recover`"));
        }
        return events;
    }
}
