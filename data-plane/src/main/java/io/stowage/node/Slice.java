package io.stowage.node;

import io.stowage.loop.Countdown;
import io.stowage.loop.Loop;
import io.stowage.metrics.Readings;
import io.stowage.node.routing.ReplicaDirectory;
import io.stowage.protocol.v1.AgentStatus;
import io.stowage.protocol.v1.Assignments;
import io.stowage.protocol.v1.PoolAssignment;
import io.stowage.protocol.v1.PoolReport;
import io.stowage.protocol.v1.ReplicaReport;
import io.stowage.protocol.v1.TargetReport;
import io.stowage.replica.Port;
import io.stowage.replica.Reply;
import io.stowage.replica.Request;
import io.stowage.sharing.JoinedStream;
import io.stowage.volume.RunningTarget;
import io.stowage.volume.Target;
import io.stowage.volume.TargetPorts;
import io.stowage.volume.membership.CommitPort;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One data loop with its own pools, their replicas, targets and connections. All I/O of a node happens in a slice. Every
 * method must be called on the slice's loop.
 */
public final class Slice {
    /**
     * @param pools by the pool's name
     * @param replicas by the replica's id
     * @param targets by the volume's id
     */
    record Reports(
            ReportTable<PoolReport> pools, ReportTable<ReplicaReport> replicas, ReportTable<TargetReport> targets) {}

    private final SlicePorts ports;
    private final Reports reports;
    private final Map<String, PoolKeeper> pools = new LinkedHashMap<>();
    private final ReplicaKeeper replicas;
    private final TargetKeeper targets;
    private final ForwarderKeeper forwarders;

    private final ReplicaDirectory directory;

    Slice(NodePorts node, SlicePorts ports, ReplicaDirectory directory, Reports reports) {
        this.ports = ports;
        this.reports = reports;
        this.directory = directory;
        this.replicas = new ReplicaKeeper(
                ports.loop(),
                directory,
                reports.replicas(),
                () -> pools.values().forEach(PoolKeeper::reportUsage),
                this::acceptForwarder);
        TargetPorts targetPorts = new TargetPorts(
                node.name(),
                node.bootId(),
                ports.loop(),
                throughControlLoop(node, ports.loop()),
                node.freezes(),
                (_, _, replies) -> accept(replies),
                ports.network(),
                node.newId(),
                node.memory());
        this.targets = new TargetKeeper(targetPorts, ports.exports(), node.secrets(), reports.targets());
        this.forwarders = new ForwarderKeeper(targetPorts, ports.exports(), node.secrets());
    }

    private static CommitPort throughControlLoop(NodePorts node, Loop loop) {
        return (request, answered, unanswered) -> node.control()
                .execute(() -> node.records()
                        .commit(
                                request,
                                reply -> loop.execute(() -> answered.accept(reply)),
                                reason -> loop.execute(() -> unanswered.accept(reason))));
    }

    /** Any thread may ask. */
    public Loop loop() {
        return ports.loop();
    }

    /** Targets use replicas, and replicas use pools. So targets are removed first, and pools are added first. */
    void apply(Assignments changes) {
        changes.getRemovedForwarderVolumeIdsList().forEach(forwarders::unassign);
        changes.getRemovedTargetVolumeIdsList().forEach(targets::unassign);
        changes.getRemovedTargetVolumeIdsList()
                .forEach(volumeId -> directory.removeTarget(volumeId, replicas.router()));
        changes.getRemovedReplicaIdsList().forEach(replicas::unassign);
        changes.getRemovedPoolNamesList().forEach(this::closePool);
        changes.getPoolsList().forEach(this::assignPool);
        changes.getReplicasList().forEach(replicas::assign);
        changes.getTargetsList().forEach(targets::assign);
        changes.getTargetsList()
                .forEach(target -> directory.addTarget(target.getVolume().getId(), replicas.router()));
        changes.getForwardersList().forEach(forwarders::assign);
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

    /** Serves a replication stream from another node, to a replica or a target on any loop. */
    public Port<Request> accept(Port<Reply> replies) {
        return replicas.router().accept(replies);
    }

    private Port<Request> acceptForwarder(Port<Reply> replies) {
        return new JoinedStream(ports.loop(), targets::shared, replies);
    }

    public Optional<ServedLun> lun(String volumeName) {
        return Optional.ofNullable(targets.exported(volumeName))
                .map(ServedLun::of)
                .or(() -> forwarders.all().stream()
                        .filter(forwarder ->
                                forwarder.assignment().getVolumeName().equals(volumeName))
                        .findFirst()
                        .map(ServedLun::of));
    }

    /** The target behind the LUN of that volume, if this slice has it. */
    public @Nullable Target exportedTarget(String volumeName) {
        return targets.exported(volumeName);
    }

    List<RunningTarget> targets() {
        return targets.all().stream()
                .map(target ->
                        new RunningTarget(target.assignment(), ports.loop(), target.device(), target.snapshots()))
                .toList();
    }

    /** @param replicas those that are assigned, and in an open pool of the slice */
    record Progress(boolean anyPoolOpening, List<Readiness.Replica> replicas, List<String> openingVolumeNames) {}

    Progress progress() {
        return new Progress(anyPoolOpening(), replicas.progress(), targets.openingNames());
    }

    /** This slice's part of the agent's status. */
    AgentStatus status() {
        return AgentStatus.newBuilder()
                .setReady(!anyPoolOpening())
                .addAllAttachedVolumeNames(targets.exportedNames())
                .addAllAttachedVolumeNames(forwarders.all().stream()
                        .map(forwarder -> forwarder.assignment().getVolumeName())
                        .toList())
                .setRebuildCopiedBytes(targets.rebuildCopiedBytes())
                .build();
    }

    private boolean anyPoolOpening() {
        return pools.values().stream().anyMatch(PoolKeeper::opening);
    }

    Readings readings() {
        Readings readings = new Readings();
        pools.values().forEach(pool -> pool.measure(readings));
        targets.measure(readings);
        forwarders.all().forEach(forwarder -> forwarder.report(readings));
        return readings;
    }

    void closeTargets(Runnable closed) {
        forwarders.closeAll();
        targets.closeAll(closed);
    }

    void closePools(Runnable closed) {
        Countdown countdown = new Countdown(closed);
        List.copyOf(pools.values()).forEach(pool -> pool.close(countdown.step()));
        countdown.start();
    }
}
