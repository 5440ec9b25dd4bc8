package io.stowage.node;

import io.stowage.metrics.Metric;
import io.stowage.metrics.Readings;
import io.stowage.protocol.Features;
import io.stowage.protocol.Release;
import io.stowage.protocol.v1.AgentStatus;
import io.stowage.protocol.v1.Assignments;
import io.stowage.replica.Port;
import io.stowage.replica.Reply;
import io.stowage.replica.Request;
import io.stowage.volume.Target;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A node's data plane, as the agent sees it. It passes assignments to the {@link Shard}, which does all I/O, and
 * gathers the shard's reports, metrics and readiness. While the control plane is unreachable, the last assignments stay
 * in force.
 *
 * <p>There is one shard, and this class runs on that shard's loop.
 */
public final class Node {
    private final NodePorts ports;
    private final AssignmentIndex assignments = new AssignmentIndex();
    private final Reporter reporter;
    private final Shard shard;
    private final Readiness readiness;
    private boolean assigned;
    private boolean closing;

    public Node(NodePorts ports, ShardPorts shardPorts) {
        this.ports = ports;
        this.reporter = new Reporter(ports.name(), shardPorts.loop());
        this.shard = new Shard(ports, shardPorts, reporter.shardReports());
        this.readiness = new Readiness(shardPorts.loop(), shard::replicaProgress, shard::openingVolumeNames);
    }

    /** Starts reporting to a new watch. Give the watch's first message to {@link #assign} before this. */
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
        shard.apply(assignments.apply(message));
        if (message.getComplete() && !assigned) {
            assigned = true;
            ports.exports().markComplete();
        }
    }

    /** Serves a replication stream from another node. */
    public Port<Request> accept(Port<Reply> replies) {
        return shard.accept(replies);
    }

    /** The node that runs the target of that replica's volume; empty if there is none, or the replica is not here. */
    public String targetNodeOf(String replicaId) {
        return shard.targetNodeOf(replicaId);
    }

    /** Null unless the replica is in an open pool of this node. */
    public @Nullable UUID poolIdOf(String replicaId) {
        return shard.poolIdOf(replicaId);
    }

    /** The target behind the LUN of that volume, if this node has it. */
    public @Nullable Target exportedTarget(String volumeName) {
        return shard.exportedTarget(volumeName);
    }

    /** All targets, with or without a LUN. */
    public List<Target> targets() {
        return shard.targets();
    }

    /** Whether the node has had a complete list of its assignments, and so knows which volumes it should have. */
    public boolean assigned() {
        return assigned;
    }

    /** Why a rolling upgrade must not restart the next node yet; empty when it may. */
    public String notReadyReason() {
        if (closing) {
            return "the agent is stopping";
        }
        if (!assigned) {
            return "the agent has not heard from the control plane";
        }
        return !readiness.reached() && shard.anyPoolOpening() ? "a pool is opening" : readiness.notReadyReason();
    }

    public Readings readings() {
        Readings readings = new Readings();
        readings.add(Metric.AGENT_READY, notReadyReason().isEmpty());
        readings.add(Metric.AGENT_GATEWAY_CONNECTED, reporter.watching());
        shard.measure(readings);
        return readings;
    }

    public AgentStatus status() {
        return AgentStatus.newBuilder()
                .setNode(ports.name())
                .setReady(assigned && !closing && !shard.anyPoolOpening())
                .setGatewayConnected(reporter.watching())
                .addAllAttachedVolumeNames(shard.exportedVolumeNames())
                .setRebuildCopiedBytes(shard.rebuildCopiedBytes())
                .addAllFeatures(Features.OURS)
                .setVersion(Release.VERSION)
                .build();
    }

    /** Stops the targets and then the pools. End the initiators' sessions first, or their requests will fail. */
    public void close(Runnable closed) {
        closing = true;
        reporter.watchEnded();
        shard.close(closed);
    }
}
