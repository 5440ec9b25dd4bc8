package io.stowage.node;

import io.stowage.protocol.v1.PoolReport;
import io.stowage.protocol.v1.ReplicaReport;
import io.stowage.protocol.v1.TargetReport;

/**
 * A shard's only way to reach its {@link Node}.
 *
 * @param pools by the pool's name
 * @param replicas by the replica's id
 * @param targets by the volume's id
 */
record ShardReports(
        ReportTable<PoolReport> pools, ReportTable<ReplicaReport> replicas, ReportTable<TargetReport> targets) {}
