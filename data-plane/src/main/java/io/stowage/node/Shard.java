package io.stowage.node;

import io.stowage.loop.Countdown;
import io.stowage.metrics.Metric;
import io.stowage.metrics.Readings;
import io.stowage.protocol.v1.Assignments;
import io.stowage.protocol.v1.PoolAssignment;
import io.stowage.replica.Port;
import io.stowage.replica.Reply;
import io.stowage.replica.Request;
import io.stowage.volume.Target;
import io.stowage.volume.TargetPorts;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * One loop with its own pools, their replicas, targets, connections and memory. All I/O of a node happens in a shard.
 * Every method must be called on the shard's loop.
 */
final class Shard {
    private final ShardPorts ports;
    private final ShardReports reports;
    private final Map<String, PoolKeeper> pools = new LinkedHashMap<>();
    private final ReplicaKeeper replicas;
    private final TargetKeeper targets;

    Shard(NodePorts node, ShardPorts ports, ShardReports reports) {
        this.ports = ports;
        this.reports = reports;
        this.replicas = new ReplicaKeeper(
                ports.loop(), reports.replicas(), () -> pools.values().forEach(PoolKeeper::reportUsage));
        TargetPorts targetPorts = new TargetPorts(
                node.name(),
                node.bootId(),
                ports.loop(),
                node.records(),
                (_, _, replies) -> replicas.accept(replies),
                ports.network(),
                node.newId(),
                ports.memory());
        this.targets = new TargetKeeper(targetPorts, node.exports(), node.secrets(), reports.targets());
    }

    /** Targets use replicas, and replicas use pools. So targets are removed first, and pools are added first. */
    void apply(Assignments changes) {
        changes.getRemovedTargetVolumeIdsList().forEach(targets::unassign);
        changes.getRemovedReplicaIdsList().forEach(replicas::unassign);
        changes.getRemovedPoolNamesList().forEach(this::closePool);
        changes.getPoolsList().forEach(this::assignPool);
        changes.getReplicasList().forEach(replicas::assign);
        changes.getTargetsList().forEach(targets::assign);
    }

    private void assignPool(PoolAssignment assignment) {
        PoolKeeper keeper = pools.get(assignment.getName());
        if (keeper == null) {
            keeper = new PoolKeeper(ports.loop(), ports.pools(), replicas, reports.pools(), assignment);
            pools.put(assignment.getName(), keeper);
            keeper.start();
        } else {
            keeper.update(assignment);
        }
    }

    private void closePool(String name) {
        PoolKeeper keeper = pools.remove(name);
        if (keeper != null) {
            keeper.close(() -> {});
        }
    }

    Port<Request> accept(Port<Reply> replies) {
        return replicas.accept(replies);
    }

    String targetNodeOf(String replicaId) {
        return replicas.targetNodeOf(replicaId);
    }

    @Nullable
    UUID poolIdOf(String replicaId) {
        return replicas.poolIdOf(replicaId);
    }

    @Nullable
    Target exportedTarget(String volumeName) {
        return targets.exported(volumeName);
    }

    List<Target> targets() {
        return targets.all();
    }

    boolean anyPoolOpening() {
        return pools.values().stream().anyMatch(PoolKeeper::opening);
    }

    List<Readiness.Replica> replicaProgress() {
        return replicas.progress();
    }

    List<String> openingVolumeNames() {
        return targets.openingNames();
    }

    List<String> exportedVolumeNames() {
        return targets.exportedNames();
    }

    long rebuildCopiedBytes() {
        return targets.rebuildCopiedBytes();
    }

    void measure(Readings readings) {
        pools.values().forEach(pool -> pool.measure(readings));
        targets.measure(readings);
        ports.memory().forEach((use, budget) -> {
            readings.add(Metric.AGENT_BUDGET_LIMIT_BYTES, (double) budget.limitBytes(), use);
            readings.add(Metric.AGENT_BUDGET_USED_BYTES, (double) budget.usedBytes(), use);
            readings.add(Metric.AGENT_BUDGET_WAITING, budget.waitingRequests(), use);
        });
    }

    /** Closes the targets first, since they use their replicas until they have closed. */
    void close(Runnable closed) {
        targets.closeAll(() -> closePools(closed));
    }

    private void closePools(Runnable closed) {
        Countdown countdown = new Countdown(closed);
        List.copyOf(pools.values()).forEach(pool -> pool.close(countdown.step()));
        countdown.start();
    }
}
