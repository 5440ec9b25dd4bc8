package io.stowage.node;

import io.stowage.metrics.IoMeter;
import io.stowage.metrics.Metric;
import io.stowage.metrics.Readings;
import io.stowage.store.StoredReplica;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The meters of one open pool's replicas. A request is recorded only in its replica's meter, and the pool's totals are
 * added up when they are read.
 */
final class PoolMeter {
    private final PoolQueue queue = new PoolQueue();
    private final Map<String, ReplicaMeter> replicas = new HashMap<>();
    // What deleted replicas had counted. Without it the pool's counters would fall, which looks like a restart.
    private final IoMeter deletedIo = new IoMeter();
    private long deletedChecksumErrors;

    ReplicaMeter replica(String replicaId) {
        return replicas.computeIfAbsent(replicaId, _ -> new ReplicaMeter(queue));
    }

    void replicaDeleted(String replicaId) {
        ReplicaMeter meter = replicas.remove(replicaId);
        if (meter != null) {
            deletedIo.add(meter.io());
            deletedChecksumErrors += meter.checksumErrors();
        }
    }

    void measureTotals(Readings readings, String poolName) {
        IoMeter io = new IoMeter();
        io.add(deletedIo);
        long checksumErrors = deletedChecksumErrors;
        for (ReplicaMeter meter : replicas.values()) {
            io.add(meter.io());
            checksumErrors += meter.checksumErrors();
        }
        readings.add(Metric.Io.POOL, io, poolName);
        readings.add(Metric.POOL_SUM_ERRORS_TOTAL, (double) checksumErrors, poolName);
    }

    void measure(Readings readings, List<StoredReplica> ofVolume, String volume, String poolName) {
        IoMeter io = new IoMeter();
        long checksumErrors = 0;
        long mappedBytes = 0;
        for (StoredReplica replica : ofVolume) {
            ReplicaMeter meter = replica(replica.id().toString());
            io.add(meter.io());
            checksumErrors += meter.checksumErrors();
            mappedBytes += replica.mappedBytes();
        }
        readings.add(Metric.Io.REPLICA, io, volume, poolName);
        readings.add(Metric.REPLICA_SUM_ERRORS_TOTAL, (double) checksumErrors, volume, poolName);
        readings.add(Metric.REPLICA_ALLOCATED_BYTES, (double) mappedBytes, volume, poolName);
    }
}
