package io.stowage.simulator.scenarios;

import static io.stowage.simulator.world.Scheduler.MILLISECOND;
import static io.stowage.simulator.world.Scheduler.SECOND;

import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.simulator.faults.MachineCopy;
import io.stowage.simulator.oracle.ReplicaModel;
import io.stowage.simulator.oracle.VolumeModel;
import io.stowage.simulator.workload.Client;
import io.stowage.simulator.world.ControlPlane;
import io.stowage.simulator.world.Fault;
import io.stowage.simulator.world.Invariant;
import io.stowage.simulator.world.Machine;
import io.stowage.simulator.world.Network;
import io.stowage.simulator.world.ProtocolEvent;
import java.util.List;
import java.util.function.BooleanSupplier;

/** The {@link Trap}s that put back an earlier copy of a disk or a node. Each leaves only one way to detect it. */
final class EarlierCopyScripts {
    /** Longer than it takes for the marks to clear, and for every generation to be reported. */
    private static final long SETTLE_NANOS = 15 * SECOND;

    private EarlierCopyScripts() {}

    /**
     * The target dies as the marks clear, while the control plane is down. Only the other replica knows the newer
     * generation.
     */
    static void putBackAsMarksClear(Scenario scenario) {
        Machine machine = scenario.replica(scenario.world.random.between(0, 1));
        MachineCopy copy = writeAndCopy(scenario, machine);
        scenario.cluster.control.kill(5 * SECOND);
        scenario.at(
                ProtocolEvent.MARKS_CLEARED,
                () -> scenario.world.scheduler.after(100 * MILLISECOND, () -> {
                    scenario.host.kill(SECOND);
                    copy.putBackNode(0);
                }));
        scenario.write(1);
        scenario.cluster.runFor(SETTLE_NANOS);
    }

    /** The generation has not been raised since the write, so only the other replica's mark reveals the loss. */
    static void putBackRightAfterAWrite(Scenario scenario) {
        ReplicaModel replica = scenario.volume.inSync().get(scenario.world.random.between(0, 1));
        MachineCopy copy = writeAndCopy(scenario, replica.machine);
        scenario.write(1);
        scenario.host.kill(SECOND);
        copy.putBackNode(0);
        // The replica stays in sync without the write until it is reconciled, so the model ignores it meanwhile.
        replica.setDestroyed(true);
        scenario.cluster.runFor(SETTLE_NANOS);
        replica.setDestroyed(false);
        scenario.volume.touchAll();
    }

    /** The marks have cleared, so they don't show what the replica lacks. Once it has rejoined, it must serve alone. */
    static void putBackWhileAway(Scenario scenario) {
        Machine source = scenario.replica(0);
        Machine machine = scenario.replica(1);
        MachineCopy copy = writeAndCopy(scenario, machine);
        scenario.write(1);
        scenario.cluster.runFor(SETTLE_NANOS);
        copy.putBackNode(5 * SECOND);
        scenario.await("it is dropped", () -> !scenario.inSync(machine));
        scenario.at(
                ProtocolEvent.JOIN_SENT,
                () -> scenario.at(ProtocolEvent.COMMIT_APPLIED, () -> {
                    scenario.host.kill(0);
                    source.kill(200 * SECOND);
                }));
        scenario.await("it is the only one in sync", () -> scenario.inSync(machine) && !scenario.inSync(source));
    }

    /** The control plane knows the newer generations only from the replicas' reports. */
    static void putBackAll(Scenario scenario) {
        List<MachineCopy> copies = writeAndCopyAll(scenario);
        scenario.write(1);
        scenario.cluster.runFor(SETTLE_NANOS);
        expectFaulted(scenario, copies);
    }

    /** The control plane knows the newer generations only from the new attachment's commit. */
    static void putBackAllAfterAnAttach(Scenario scenario) {
        List<MachineCopy> copies = writeAndCopyAll(scenario);
        Client before = scenario.client();
        silenceReplicas(scenario);
        scenario.admin.attach(scenario.volume, scenario.host);
        scenario.await("a new pod runs", () -> !scenario.client().equals(before));
        expectFaulted(scenario, copies);
    }

    /** The control plane knows the newer generations only from the snapshot's commit. Marks don't cover snapshots. */
    static void putBackAllAfterASnapshot(Scenario scenario) {
        List<MachineCopy> copies = writeAndCopyAll(scenario);
        silenceReplicas(scenario);
        scenario.cluster.api.etcd.snapshots().create(BlockSnapshot.of("late", scenario.volume.name));
        scenario.await("it is taken", () -> !scenario.volume.snapshots.live().isEmpty());
        expectFaulted(scenario, copies);
    }

    /** The control plane knows of the survivor's last write only from the commit that dropped the other replica. */
    static void putBackTheSurvivor(Scenario scenario) {
        Machine dropped = scenario.replica(1);
        MachineCopy copy = writeAndCopy(scenario, scenario.replica(0));
        silenceReplicas(scenario);
        scenario.write(1);
        dropped.kill(60 * SECOND);
        scenario.await("it is dropped", () -> !scenario.inSync(dropped));
        expectFaulted(scenario, List.of(copy));
    }

    /** The disk is put back while its pool is open. The store must notice at its next log write, or its next probe. */
    static void putBackUnderTheAgent(Scenario scenario) {
        Machine machine = scenario.replica(1);
        MachineCopy copy = writeAndCopy(scenario, machine);
        scenario.write(1);
        scenario.cluster.runFor(SETTLE_NANOS);
        copy.putBackDisk();
        if (scenario.world.random.chance(0.5)) {
            scenario.beginWrite(2);
        }
        expect(scenario, 12 * SECOND, "the pool stays open", () -> machine.pool() == null);
        machine.cutPower(0);
    }

    /** The target comes back with its memory, its local replica and its consumer. */
    static void resumeTheTarget(Scenario scenario) {
        Machine machine = scenario.replica(0);
        scenario.admin.attach(scenario.volume, machine);
        scenario.cluster.runFor(SECOND);
        scenario.awaitHealth();
        MachineCopy copy = writeAndCopy(scenario, machine);
        copy.includeMemory();
        scenario.cluster.runFor(5 * SECOND);
        scenario.awaitHealth();
        scenario.write(1);
        scenario.cluster.runFor(SETTLE_NANOS);
        String attachmentId = scenario.volume.attachmentId();
        copy.resume();
        expect(scenario, 60 * SECOND, "the consumer goes on", () -> !scenario.volume.isAttachment(attachmentId));
    }

    /**
     * As {@link #resumeTheTarget}, but no commit followed the copy, so the target's epoch is still valid. A process
     * cannot be copied, so the script fakes the generation that a replica would have reported since. The target must
     * not drop that newer replica.
     */
    static void resumeTheTargetAtTheSameEpoch(Scenario scenario) {
        Machine newer = scenario.replica(1);
        scenario.write(1);
        scenario.cluster.runFor(SETTLE_NANOS);
        scenario.cluster.api.holdUpWatches(5 * SECOND);
        BlockVolumeStatus status = scenario.status();
        scenario.cluster
                .api
                .etcd
                .volumes()
                .updateStatus(scenario.cluster
                        .resource(scenario.volume)
                        .withStatus(status.withReplicas(status.replicas().stream()
                                .map(each -> each.node().equals(newer.name)
                                        ? each.withGenerationAtLeast(each.generation() + 5)
                                        : each)
                                .toList())));
        String attachmentId = scenario.volume.attachmentId();
        scenario.volume.resumedAttachmentIds.add(attachmentId);
        scenario.cluster.network.openOn(newer.name).forEach(Network.Connection::cut);
        scenario.await("the attachment ends", () -> {
            boolean over = VolumeModel.failed(scenario.volume.record()) || !scenario.volume.isAttachment(attachmentId);
            if (!over && !scenario.inSync(newer)) {
                throw Invariant.NO_EARLIER_COPY_IS_USED.violated("a target from the past has dropped a newer replica");
            }
            return over;
        });
    }

    /** Reports of later generations overtake a join's commit. The target must not be mistaken for an earlier copy. */
    static void raiseDuringASlowCommit(Scenario scenario) {
        Machine joiner = scenario.replica(1);
        joiner.kill(5 * SECOND);
        scenario.write(1);
        String incarnation = scenario.volume.record().incarnation();
        scenario.cluster.control.commitFaults.add(Fault.COMMIT_DELAYED);
        scenario.await("it has joined", () -> scenario.inSync(joiner));
        if (!scenario.volume.record().incarnation().equals(incarnation)) {
            throw Invariant.NO_NEEDLESS_ERROR.violated("a slow commit made the volume open again");
        }
    }

    private static MachineCopy writeAndCopy(Scenario scenario, Machine machine) {
        scenario.write(1);
        // Until the coarse marks have cleared, the copy would count as one that lost its cache.
        scenario.cluster.runFor(90 * SECOND);
        return new MachineCopy(scenario.cluster, machine);
    }

    private static List<MachineCopy> writeAndCopyAll(Scenario scenario) {
        return List.of(
                writeAndCopy(scenario, scenario.replica(0)), new MachineCopy(scenario.cluster, scenario.replica(1)));
    }

    private static void silenceReplicas(Scenario scenario) {
        for (int i = 0; i < 2; i++) {
            scenario.cluster.network.openOn(scenario.replica(i).name).stream()
                    .filter(connection -> connection.server.process.host.equals(ControlPlane.HOST))
                    .forEach(connection -> connection.client.delay(4 * SECOND));
        }
    }

    /**
     * Kills the target and puts back the earlier copies, which must fault the volume. Then the newer disks return, and
     * the volume must recover without help.
     */
    private static void expectFaulted(Scenario scenario, List<MachineCopy> earlier) {
        scenario.host.kill(SECOND);
        List<MachineCopy> newer = earlier.stream()
                .map(copy -> {
                    copy.machine.cutPower(SECOND);
                    return new MachineCopy(scenario.cluster, copy.machine);
                })
                .toList();
        earlier.forEach(copy -> copy.putBackNode(SECOND));
        scenario.cluster.runFor(30 * SECOND);
        BlockVolumeStatus status = scenario.status();
        if (status.phase() != BlockVolumeStatus.Phase.FAULTED
                || !status.message().contains("went back in time")) {
            throw Invariant.NO_EARLIER_COPY_IS_USED.violated("the volume is %s: %s", status.phase(), status.message());
        }
        newer.forEach(copy -> copy.putBackNode(SECOND));
    }

    private static void expect(Scenario scenario, long nanos, String otherwise, BooleanSupplier condition) {
        scenario.cluster.runFor(nanos);
        if (!condition.getAsBoolean()) {
            throw Invariant.NO_EARLIER_COPY_IS_USED.violated("%s", otherwise);
        }
    }
}
