package io.stowage.node;

import io.stowage.metrics.Metric;
import io.stowage.metrics.Readings;
import io.stowage.protocol.v1.ReplicaAssignment;
import io.stowage.store.Pool;
import io.stowage.store.StoredReplica;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The meters of the open pools and their replicas. */
final class ReplicaMeters {
    private record OfPool(ReplicaMeter.Totals totals, PoolQueue queue, Map<String, ReplicaMeter> replicas) {}

    private final Map<UUID, OfPool> pools = new HashMap<>();

    ReplicaMeter of(Pool pool, String replicaId) {
        OfPool meters = of(pool);
        return meters.replicas().computeIfAbsent(replicaId, _ -> new ReplicaMeter(meters.totals(), meters.queue()));
    }

    private OfPool of(Pool pool) {
        return pools.computeIfAbsent(
                pool.id(), _ -> new OfPool(new ReplicaMeter.Totals(), new PoolQueue(), new HashMap<>()));
    }

    void forget(Pool pool) {
        pools.remove(pool.id());
    }

    void forget(Pool pool, String replicaId) {
        of(pool).replicas().remove(replicaId);
    }

    void report(
            Readings readings, Pool pool, String poolName, Function<String, @Nullable ReplicaAssignment> assignments) {
        ReplicaMeter.Totals totals = of(pool).totals();
        readings.add(Metric.Io.POOL, totals.io, poolName);
        readings.add(Metric.POOL_SUM_ERRORS_TOTAL, (double) totals.sumErrors, poolName);
        for (StoredReplica replica : pool.replicas()) {
            ReplicaAssignment assignment = assignments.apply(replica.id().toString());
            if (assignment != null && assignment.getIntent() != ReplicaAssignment.Intent.DELETE) {
                String volume = assignment.getVolume().getName();
                ReplicaMeter.Totals own = of(pool, assignment.getReplicaId()).own;
                readings.add(Metric.Io.REPLICA, own.io, volume, poolName);
                readings.add(Metric.REPLICA_SUM_ERRORS_TOTAL, (double) own.sumErrors, volume, poolName);
                readings.add(Metric.REPLICA_ALLOCATED_BYTES, (double) replica.mappedBytes(), volume, poolName);
            }
        }
    }
}
