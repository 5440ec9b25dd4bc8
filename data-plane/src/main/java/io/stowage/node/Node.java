package io.stowage.node;

import io.stowage.metrics.Metric;
import io.stowage.metrics.Readings;
import io.stowage.protocol.Features;
import io.stowage.protocol.Release;
import io.stowage.protocol.v1.AgentStatus;
import io.stowage.protocol.v1.Assignments;
import io.stowage.protocol.v1.PoolAssignment;
import io.stowage.protocol.v1.ReplicaAssignment;
import io.stowage.replica.Port;
import io.stowage.replica.Reply;
import io.stowage.replica.Request;
import io.stowage.volume.Target;
import io.stowage.volume.TargetPorts;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One node's data plane. It goes on with its last assignments while the control plane is away. */
public final class Node {
    private final NodePorts ports;
    private final Reporter reporter;
    private final Map<String, PoolKeeper> pools = new LinkedHashMap<>();
    private final ReplicaKeeper replicas;
    private final TargetKeeper targets;
    private final Readiness readiness;
    private boolean assigned;
    private boolean closing;

    public Node(NodePorts ports) {
        this.ports = ports;
        this.reporter = new Reporter(ports.name(), ports.loop());
        this.replicas =
                new ReplicaKeeper(ports.loop(), reporter, () -> pools.values().forEach(PoolKeeper::reportUsage));
        TargetPorts targetPorts = new TargetPorts(
                ports.name(),
                ports.bootId(),
                ports.loop(),
                ports.records(),
                (_, _, replies) -> replicas.accept(replies),
                ports.network(),
                ports.newId(),
                ports.memory());
        this.targets = new TargetKeeper(targetPorts, ports.exports(), ports.secrets(), reporter);
        this.readiness = new Readiness(ports.loop(), replicas::standings, targets::openingNames);
    }

    /** A watch has had its first message, which was given to {@link #assign} just before. */
    public void watchBegan(ReportSink sink) {
        if (!closing) {
            reporter.watchBegan(sink);
        }
    }

    public void watchEnded() {
        reporter.watchEnded();
    }

    public void assign(Assignments message) {
        if (closing) {
            return;
        }
        Assignments changes = message.getComplete() ? withRemovals(message) : message;
        changes.getRemovedTargetVolumeIdsList().forEach(targets::unassign);
        changes.getRemovedReplicaIdsList().forEach(replicas::unassign);
        changes.getRemovedPoolNamesList().forEach(this::closePool);
        changes.getPoolsList().forEach(this::assignPool);
        changes.getReplicasList().forEach(replicas::assign);
        changes.getTargetsList().forEach(targets::assign);
        if (message.getComplete() && !assigned) {
            assigned = true;
            ports.exports().markComplete();
        }
    }

    private Assignments withRemovals(Assignments complete) {
        return complete.toBuilder()
                .addAllRemovedPoolNames(
                        absent(List.copyOf(pools.keySet()), complete.getPoolsList(), PoolAssignment::getName))
                .addAllRemovedReplicaIds(
                        absent(replicas.assignedIds(), complete.getReplicasList(), ReplicaAssignment::getReplicaId))
                .addAllRemovedTargetVolumeIds(absent(
                        targets.assignedVolumeIds(),
                        complete.getTargetsList(),
                        target -> target.getVolume().getId()))
                .build();
    }

    private static <T> List<String> absent(List<String> known, List<T> assigned, Function<T, String> key) {
        Set<String> keys = assigned.stream().map(key).collect(Collectors.toSet());
        return known.stream().filter(name -> !keys.contains(name)).toList();
    }

    private void assignPool(PoolAssignment assignment) {
        PoolKeeper keeper = pools.get(assignment.getName());
        if (keeper == null) {
            keeper = new PoolKeeper(ports.loop(), ports.pools(), replicas, reporter, assignment);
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

    /** Serves a replication stream from another node. */
    public Port<Request> accept(Port<Reply> replies) {
        return replicas.accept(replies);
    }

    /** The node that runs the target of that replica's volume; empty if there is none, or the replica is not here. */
    public String targetNodeOf(String replicaId) {
        return replicas.targetNodeOf(replicaId);
    }

    /** Null unless the replica is in an open pool of this node. */
    public @Nullable UUID poolIdOf(String replicaId) {
        return replicas.poolIdOf(replicaId);
    }

    /** The target behind the LUN of that volume, if this node has it. */
    public @Nullable Target exportedTarget(String volumeName) {
        return targets.exported(volumeName);
    }

    /** With or without a LUN. */
    public List<Target> targets() {
        return targets.all();
    }

    /** Whether the node knows which volumes it should have. */
    public boolean assigned() {
        return assigned;
    }

    /** Why the next node should not restart yet; empty when it may. */
    public String obstacle() {
        if (closing) {
            return "the agent is stopping";
        }
        if (!assigned) {
            return "the agent has not heard from the control plane";
        }
        return !readiness.reached() && pools.values().stream().anyMatch(PoolKeeper::opening)
                ? "a pool is opening"
                : readiness.obstacle();
    }

    public Readings readings() {
        Readings readings = new Readings();
        readings.add(Metric.AGENT_READY, obstacle().isEmpty());
        readings.add(Metric.AGENT_GATEWAY_CONNECTED, reporter.watching());
        pools.values().forEach(pool -> pool.measure(readings));
        targets.report(readings);
        return readings;
    }

    public AgentStatus status() {
        return AgentStatus.newBuilder()
                .setNode(ports.name())
                .setReady(assigned && !closing && pools.values().stream().noneMatch(PoolKeeper::opening))
                .setGatewayConnected(reporter.watching())
                .addAllAttachedVolumeNames(targets.exportedNames())
                .setRebuildCopiedBytes(targets.rebuildCopiedBytes())
                .addAllFeatures(Features.OURS)
                .setVersion(Release.VERSION)
                .build();
    }

    /** Stops the targets and then the pools. End the initiators' sessions first, or their requests will fail. */
    public void close(Runnable closed) {
        closing = true;
        reporter.watchEnded();
        targets.closeAll(() -> Closing.all(List.copyOf(pools.values()), PoolKeeper::close, closed));
    }
}
