package io.stowage.node;

import static java.util.Objects.requireNonNull;

import io.stowage.loop.Invariant;
import io.stowage.loop.Loop;
import io.stowage.metrics.Readings;
import io.stowage.node.routing.ReplicaDirectory;
import io.stowage.node.routing.StreamRouter;
import io.stowage.protocol.v1.ReplicaAssignment;
import io.stowage.protocol.v1.ReplicaLabel;
import io.stowage.protocol.v1.ReplicaReport;
import io.stowage.protocol.v1.VolumeDescription;
import io.stowage.replica.Port;
import io.stowage.replica.ReplicaHost;
import io.stowage.replica.ReplicaHost.LabelListener;
import io.stowage.replica.Reply;
import io.stowage.replica.Request;
import io.stowage.store.Pool;
import io.stowage.store.StoreStatus;
import io.stowage.store.StoredReplica;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Creates and deletes replicas as assigned, offers them to targets, and reports every one, assigned or not. */
final class ReplicaKeeper {
    private static final Logger LOG = LoggerFactory.getLogger(ReplicaKeeper.class);
    private static final Duration RETRY = Duration.ofSeconds(5);

    private final ReplicaHost host;
    private final Loop loop;
    private final ReplicaDirectory directory;
    private final StreamRouter router;
    private final ReportTable<ReplicaReport> reports;
    private final Runnable spaceFreed;
    private final PacedReports pacedReports;
    private final Map<String, Pool> poolsById = new LinkedHashMap<>();
    private final Map<String, ReplicaAssignment> assignments = new LinkedHashMap<>();
    /** Has no copies of snapshots, except those whose replica is missing. */
    private final Map<String, Pool> poolsByReplicaId = new HashMap<>();
    /** Replicas that are being created or deleted, or wait to try again. */
    private final Set<String> changing = new HashSet<>();

    private final Map<UUID, PoolMeter> meters = new HashMap<>();
    private final Map<UUID, SnapshotCounter> counters = new HashMap<>();

    ReplicaKeeper(
            Loop loop,
            ReplicaDirectory directory,
            ReportTable<ReplicaReport> reports,
            Runnable spaceFreed,
            Function<Port<Reply>, Port<Request>> ownTargets) {
        this.loop = loop;
        this.directory = directory;
        this.reports = reports;
        this.spaceFreed = spaceFreed;
        this.pacedReports = new PacedReports(loop, this::reconcile);
        this.host = new ReplicaHost(loop, new LabelListener() {
            @Override
            public void changed(StoredReplica replica) {
                checkSnapshotSizes(replica);
                reconcile(replica.id().toString());
            }

            @Override
            public void generationRaised(StoredReplica replica) {
                pacedReports.changed(replica.id().toString());
            }
        });
        this.router = new StreamRouter(
                loop, directory, replies -> new MeteredStream(loop, this::meterOf, host::accept, replies), ownTargets);
    }

    StreamRouter router() {
        return router;
    }

    private void list(String replicaId, Pool pool) {
        poolsByReplicaId.put(replicaId, pool);
        directory.add(replicaId, pool.id(), router);
    }

    private @Nullable ReplicaMeter meterOf(String replicaId) {
        Pool pool = poolsByReplicaId.get(replicaId);
        return pool == null ? null : meterOf(pool).replica(replicaId);
    }

    private PoolMeter meterOf(Pool pool) {
        return meters.computeIfAbsent(pool.id(), _ -> new PoolMeter());
    }

    void measure(Readings readings, Pool pool, String poolName) {
        meterOf(pool).measureTotals(readings, poolName);
        // A pool may have both a replica and a shard of one volume. They are measured together.
        Map<String, List<StoredReplica>> byVolume = new LinkedHashMap<>();
        for (StoredReplica replica : pool.replicas()) {
            ReplicaAssignment assignment = assignments.get(replica.id().toString());
            if (assignment != null && assignment.getIntent() != ReplicaAssignment.Intent.DELETE) {
                byVolume.computeIfAbsent(assignment.getVolume().getName(), _ -> new ArrayList<>())
                        .add(replica);
            }
        }
        byVolume.forEach((volume, replicas) -> meterOf(pool).measure(readings, replicas, volume, poolName));
    }

    List<Readiness.Replica> progress() {
        return assignments.values().stream()
                .map(this::progressOf)
                .filter(Readiness.Replica::inOpenPool)
                .toList();
    }

    private Readiness.Replica progressOf(ReplicaAssignment assignment) {
        String replicaId = assignment.getReplicaId();
        Pool pool = poolsByReplicaId.get(replicaId);
        StoredReplica replica = pool == null ? null : pool.replica(UUID.fromString(replicaId));
        ReplicaLabel label = replica == null ? null : ReplicaHost.labelOf(replica);
        ReplicaMeter meter = meterOf(replicaId);
        return new Readiness.Replica(
                assignment,
                label != null,
                meter != null && meter.openStreams() > 0,
                replica != null && label != null && ReplicaReports.inSync(label, replica));
    }

    /**
     * Serves and reports the pool's replicas. Returns false, and does nothing, if a pool with that id is open already.
     */
    boolean poolOpened(Pool pool) {
        if (!directory.claimPool(pool.id())) {
            return false;
        }
        poolsById.put(pool.id().toString(), pool);
        counters.put(pool.id(), new SnapshotCounter(loop, pool, host::snapshotsOf, this::snapshotSizesChanged));
        for (StoredReplica replica : host.offerAll(pool)) {
            list(replica.id().toString(), pool);
            checkSnapshotSizes(replica);
            reconcile(replica.id().toString());
        }
        assignedTo(pool).forEach(this::reconcile);
        return true;
    }

    /** Ends the streams to the pool's replicas with that reason, and stops reporting them. */
    void poolClosing(Pool pool, String reason) {
        poolsById.remove(pool.id().toString());
        for (StoredReplica replica : pool.replicas()) {
            host.withdraw(replica, reason);
            reports.remove(replica.id().toString());
        }
        poolsByReplicaId.values().removeIf(pool::equals);
        meters.remove(pool.id());
        counterOf(pool).close();
        counters.remove(pool.id());
        assignedTo(pool).forEach(reports::remove);
        directory.releasePool(pool.id());
    }

    private List<String> assignedTo(Pool pool) {
        return assignments.values().stream()
                .filter(assignment -> assignment.getPoolId().equals(pool.id().toString()))
                .map(ReplicaAssignment::getReplicaId)
                .toList();
    }

    long snapshotBytes(Pool pool) {
        return counterOf(pool).poolSnapshotBytes();
    }

    void checkSnapshotSizes(Pool pool) {
        counterOf(pool).checkAll();
    }

    private void checkSnapshotSizes(StoredReplica replica) {
        Pool pool = poolsByReplicaId.get(replica.id().toString());
        ReplicaLabel label = ReplicaHost.labelOf(replica);
        if (pool != null && label != null) {
            counterOf(pool).check(replica, label);
        }
    }

    private SnapshotCounter counterOf(Pool pool) {
        return requireNonNull(counters.get(pool.id()), "the pool is not open");
    }

    /** A new snapshot may be waiting for the figures after a deletion, so those are not held back. */
    private void snapshotSizesChanged(String replicaId, boolean otherSnapshots) {
        if (otherSnapshots) {
            reconcile(replicaId);
        } else {
            pacedReports.changed(replicaId);
        }
    }

    void assign(ReplicaAssignment assignment) {
        assignments.put(assignment.getReplicaId(), assignment);
        reconcile(assignment.getReplicaId());
    }

    void unassign(String replicaId) {
        assignments.remove(replicaId);
        reconcile(replicaId);
    }

    /** Compares the replica with its assignment, and creates, deletes or just reports it. */
    private void reconcile(String replicaId) {
        if (changing.contains(replicaId)) {
            return;
        }
        ReplicaAssignment assignment = assignments.get(replicaId);
        Pool pool = assignment == null ? poolsByReplicaId.get(replicaId) : poolsById.get(assignment.getPoolId());
        UUID id = Ids.parse(replicaId);
        if (pool == null || id == null) {
            reports.remove(replicaId);
            return;
        }
        StoredReplica replica = pool.replica(id);
        if (replica != null && assignment != null && ordersDeletion(assignment, replica)) {
            delete(pool, replica, assignment);
        } else if (replica != null) {
            reports.put(
                    replicaId,
                    ReplicaReports.present(pool, replica, counterOf(pool).sizesOf(replica)));
        } else if (assignment == null) {
            reports.remove(replicaId);
        } else if (assignment.getIntent() == ReplicaAssignment.Intent.CREATE) {
            create(pool, id, assignment);
        } else {
            reportAbsent(assignment, "");
        }
    }

    /** Both the replica's and the volume's id must match, so that a mistaken assignment frees nothing. */
    private static boolean ordersDeletion(ReplicaAssignment assignment, StoredReplica replica) {
        return assignment.getIntent() == ReplicaAssignment.Intent.DELETE
                && assignment.getVolume().getId().equals(replica.volumeId().toString());
    }

    private void create(Pool pool, UUID id, ReplicaAssignment assignment) {
        VolumeDescription volume = assignment.getVolume();
        UUID volumeId = Ids.parse(volume.getId());
        long size = volume.getSizeBytes();
        byte[] label = ReplicaLabel.newBuilder().setVolume(volume).build().toByteArray();
        if (volumeId == null
                || size <= 0
                || size > StoredReplica.SIZE_BYTES_MAX
                || size % StoredReplica.BLOCK_BYTES != 0
                || label.length > StoredReplica.LABEL_BYTES_MAX) {
            reportAbsent(assignment, "the volume's id, size or description is not valid");
            return;
        }
        String replicaId = assignment.getReplicaId();
        StoredReplica source = assignment.hasSource() ? pool.replica(ReplicaHost.idOf(assignment.getSource())) : null;
        if (assignment.hasSource() && source == null) {
            reportAbsent(assignment, "the snapshot to clone is not in this pool");
            return;
        }
        beginChange(replicaId);
        StoredReplica.Done created = status -> {
            StoredReplica replica = pool.replica(id);
            if (status == StoreStatus.NO_SPACE && isOpen(pool)) {
                reportAbsent(assignment, "the pool has no room for another replica");
                loop.schedule(RETRY, () -> endChange(replicaId));
                return;
            }
            if (replica != null && isOpen(pool)) {
                LOG.info("{}: created replica {}", volume.getName(), replicaId);
                list(replicaId, pool);
                host.offer(pool, replica);
                checkSnapshotSizes(replica);
                if (source != null) {
                    counterOf(pool).cloned(assignment.getSource());
                }
            }
            finish(replicaId, status);
        };
        if (source == null) {
            pool.createReplica(id, volumeId, size, label, created);
        } else {
            // A snapshot's copy that was rebuilt after the volume grew has the later size, and a clone cannot be
            // smaller.
            pool.cloneReplica(source.id(), id, volumeId, Math.max(size, source.sizeBytes()), label, created);
        }
    }

    private void delete(Pool pool, StoredReplica replica, ReplicaAssignment assignment) {
        String replicaId = assignment.getReplicaId();
        beginChange(replicaId);
        poolsByReplicaId.remove(replicaId);
        directory.remove(replicaId);
        meterOf(pool).replicaDeleted(replicaId);
        counterOf(pool).remove(replica);
        host.delete(pool, replica, status -> {
            if (status == StoreStatus.OK) {
                LOG.info("{}: deleted replica {}", assignment.getVolume().getName(), replicaId);
                spaceFreed.run();
            }
            finish(replicaId, status);
        });
    }

    /**
     * After a failure the replica may or may not exist, so it is not reported before the retry. Its pool is failing.
     */
    private void finish(String replicaId, StoreStatus status) {
        if (status == StoreStatus.OK) {
            endChange(replicaId);
        } else {
            loop.schedule(RETRY, () -> endChange(replicaId));
        }
    }

    private void beginChange(String replicaId) {
        Invariant.check(changing.add(replicaId), "a replica is created or deleted twice at once");
    }

    private void endChange(String replicaId) {
        changing.remove(replicaId);
        reconcile(replicaId);
    }

    private boolean isOpen(Pool pool) {
        return pool.equals(poolsById.get(pool.id().toString()));
    }

    private void reportAbsent(ReplicaAssignment assignment, String message) {
        reports.put(assignment.getReplicaId(), ReplicaReports.absent(assignment, message));
    }
}
