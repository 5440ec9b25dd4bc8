package io.stowage.simulator;

import static io.stowage.simulator.Scheduler.MILLISECOND;
import static io.stowage.simulator.Scheduler.SECOND;

import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolumeStatus;
import java.util.List;
import java.util.function.BooleanSupplier;

/** The {@link Trap}s in which disks or nodes go back in time, each with just one witness left. */
final class PastScripts {
    /** Longer than it takes for the marks to clear, and for every generation to be reported. */
    private static final long SETTLE_NANOS = 15 * SECOND;

    private PastScripts() {}

    /** The target dies as the marks clear, and the control plane has heard nothing. Only the other replica knows. */
    static void putBackAsMarksClear(Stage stage) {
        Machine machine = stage.replica(stage.world.dice.between(0, 1));
        MachineCopy copy = writeAndCopy(stage, machine);
        stage.cluster.control.kill(5 * SECOND);
        stage.at(
                Moment.MARKS_CLEARED,
                () -> stage.world.scheduler.after(100 * MILLISECOND, () -> {
                    stage.host.kill(SECOND);
                    copy.putBackNode(0);
                }));
        stage.write(1);
        stage.cluster.runFor(SETTLE_NANOS);
    }

    /** No generation tells of the write yet, but the other replica's mark does. */
    static void putBackRightAfterAWrite(Stage stage) {
        ReplicaModel replica = stage.volume.inSync.get(stage.world.dice.between(0, 1));
        MachineCopy copy = writeAndCopy(stage, replica.machine);
        stage.write(1);
        stage.host.kill(SECOND);
        copy.putBackNode(0);
        // It is in sync without the write until it has been reconciled.
        replica.destroyed = true;
        stage.cluster.runFor(SETTLE_NANOS);
        replica.destroyed = false;
        stage.volume.touchAll();
    }

    /** The marks no longer say what it lacks. Once it has joined, it must be able to serve alone. */
    static void putBackWhileAway(Stage stage) {
        Machine source = stage.replica(0);
        Machine machine = stage.replica(1);
        MachineCopy copy = writeAndCopy(stage, machine);
        stage.write(1);
        stage.cluster.runFor(SETTLE_NANOS);
        copy.putBackNode(5 * SECOND);
        stage.await("it is dropped", () -> !stage.inSync(machine));
        stage.at(
                Moment.JOIN_SENT,
                () -> stage.at(Moment.COMMIT_APPLIED, () -> {
                    stage.host.kill(0);
                    source.kill(200 * SECOND);
                }));
        stage.await("it is the only one in sync", () -> stage.inSync(machine) && !stage.inSync(source));
    }

    /** Only the replicas' own reports have told the control plane. */
    static void putBackAll(Stage stage) {
        List<MachineCopy> copies = writeAndCopyAll(stage);
        stage.write(1);
        stage.cluster.runFor(SETTLE_NANOS);
        expectFaulted(stage, copies);
    }

    /** Only the commit of the new attachment has told the control plane. */
    static void putBackAllAfterAnAttach(Stage stage) {
        List<MachineCopy> copies = writeAndCopyAll(stage);
        Client before = stage.volume.client;
        silenceReplicas(stage);
        stage.admin.attach(stage.volume, stage.host);
        stage.await("a new pod runs", () -> !stage.volume.client.equals(before));
        expectFaulted(stage, copies);
    }

    /** Only the snapshot's commit has told the control plane. No mark tells of a missing snapshot. */
    static void putBackAllAfterASnapshot(Stage stage) {
        List<MachineCopy> copies = writeAndCopyAll(stage);
        silenceReplicas(stage);
        stage.cluster.api.etcd.snapshots().create(BlockSnapshot.of("late", stage.volume.name));
        stage.await("it is taken", () -> !stage.volume.snapshots.live().isEmpty());
        expectFaulted(stage, copies);
    }

    /** Only the drop's commit has told the control plane of the survivor's last write. */
    static void putBackTheSurvivor(Stage stage) {
        Machine dropped = stage.replica(1);
        MachineCopy copy = writeAndCopy(stage, stage.replica(0));
        silenceReplicas(stage);
        stage.write(1);
        dropped.kill(60 * SECOND);
        stage.await("it is dropped", () -> !stage.inSync(dropped));
        expectFaulted(stage, List.of(copy));
    }

    /** The agent has the disk open. Its next commit must notice, or else its next probe. */
    static void putBackUnderTheAgent(Stage stage) {
        Machine machine = stage.replica(1);
        MachineCopy copy = writeAndCopy(stage, machine);
        stage.write(1);
        stage.cluster.runFor(SETTLE_NANOS);
        copy.putBackDisk();
        if (stage.world.dice.chance(0.5)) {
            stage.beginWrite(2);
        }
        expect(stage, 12 * SECOND, "the pool stays open", () -> machine.pool() == null);
        machine.cutPower(0);
    }

    /** The target comes back with its memory, its local replica and its consumer. */
    static void resumeTheTarget(Stage stage) {
        Machine machine = stage.replica(0);
        stage.admin.attach(stage.volume, machine);
        stage.cluster.runFor(SECOND);
        stage.awaitHealth();
        MachineCopy copy = writeAndCopy(stage, machine);
        copy.includeMemory();
        stage.cluster.runFor(5 * SECOND);
        stage.awaitHealth();
        stage.write(1);
        stage.cluster.runFor(SETTLE_NANOS);
        String attachmentId = stage.volume.record.attachment().id();
        copy.resume();
        expect(stage, 60 * SECOND, "the consumer goes on", () -> !stage.volume.isAttachment(attachmentId));
    }

    /**
     * As above, where no commit came after the copy, so the target's epoch is still good. A program cannot be copied, so
     * the script writes what the lost future would have reported. The target must not drop the newer replica.
     */
    static void resumeTheTargetAtTheSameEpoch(Stage stage) {
        Machine newer = stage.replica(1);
        stage.write(1);
        stage.cluster.runFor(SETTLE_NANOS);
        stage.cluster.api.holdUpWatches(5 * SECOND);
        BlockVolumeStatus status = stage.status();
        stage.cluster
                .api
                .etcd
                .volumes()
                .updateStatus(stage.cluster
                        .resource(stage.volume)
                        .withStatus(status.withReplicas(status.replicas().stream()
                                .map(each -> each.node().equals(newer.name)
                                        ? each.withGenerationAtLeast(each.generation() + 5)
                                        : each)
                                .toList())));
        String attachmentId = stage.volume.record.attachment().id();
        stage.volume.resumedAttachmentIds.add(attachmentId);
        stage.cluster.network.openOn(newer.name).forEach(Network.Connection::cut);
        stage.await("the attachment ends", () -> {
            boolean over = VolumeModel.failed(stage.volume.record) || !stage.volume.isAttachment(attachmentId);
            if (!over && !stage.inSync(newer)) {
                throw Invariant.NO_EARLIER_COPY_IS_USED.violated("a target from the past has dropped a newer replica");
            }
            return over;
        });
    }

    /** Reports of later generations overtake a join's commit. The target must not be taken for one from the past. */
    static void raiseDuringASlowCommit(Stage stage) {
        Machine joiner = stage.replica(1);
        joiner.kill(5 * SECOND);
        stage.write(1);
        String incarnation = stage.volume.record.incarnation();
        stage.cluster.control.commitFaults.add(Fault.COMMIT_DELAYED);
        stage.await("it has joined", () -> stage.inSync(joiner));
        if (!stage.volume.record.incarnation().equals(incarnation)) {
            throw Invariant.NO_NEEDLESS_ERROR.violated("a slow commit made the volume open again");
        }
    }

    private static MachineCopy writeAndCopy(Stage stage, Machine machine) {
        stage.write(1);
        // Until the coarse marks have cleared, the copy would count as one that lost its cache.
        stage.cluster.runFor(90 * SECOND);
        return new MachineCopy(stage.cluster, machine);
    }

    private static List<MachineCopy> writeAndCopyAll(Stage stage) {
        return List.of(writeAndCopy(stage, stage.replica(0)), new MachineCopy(stage.cluster, stage.replica(1)));
    }

    private static void silenceReplicas(Stage stage) {
        for (int i = 0; i < 2; i++) {
            stage.cluster.network.openOn(stage.replica(i).name).stream()
                    .filter(line -> line.server.process.host.equals(ControlPlane.HOST))
                    .forEach(line -> line.client.delay(4 * SECOND));
        }
    }

    /** Kills the target too. Afterwards the newer disks return, and the volume must go on by itself. */
    private static void expectFaulted(Stage stage, List<MachineCopy> earlier) {
        stage.host.kill(SECOND);
        List<MachineCopy> newer = earlier.stream()
                .map(copy -> {
                    copy.machine.cutPower(SECOND);
                    return new MachineCopy(stage.cluster, copy.machine);
                })
                .toList();
        earlier.forEach(copy -> copy.putBackNode(SECOND));
        stage.cluster.runFor(30 * SECOND);
        BlockVolumeStatus status = stage.status();
        if (status.phase() != BlockVolumeStatus.Phase.FAULTED
                || !status.message().contains("went back in time")) {
            throw Invariant.NO_EARLIER_COPY_IS_USED.violated("the volume is %s: %s", status.phase(), status.message());
        }
        newer.forEach(copy -> copy.putBackNode(SECOND));
    }

    private static void expect(Stage stage, long nanos, String otherwise, BooleanSupplier condition) {
        stage.cluster.runFor(nanos);
        if (!condition.getAsBoolean()) {
            throw Invariant.NO_EARLIER_COPY_IS_USED.violated("%s", otherwise);
        }
    }
}
