package io.stowage.simulator;

import static io.stowage.simulator.Scheduler.SECOND;
import static io.stowage.store.StoredReplica.GRANULE_BYTES;

import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.RevertRequest;
import java.time.Duration;
import java.util.stream.IntStream;

/** The {@link Trap}s that check what something costs: in reads, in memory or in time. */
final class LimitScripts {
    private static final Duration YEAR = Duration.ofDays(365);

    private LimitScripts() {}

    /** All is marked, and one granule was ever allocated. */
    static void discardWhileOneIsAway(Stage stage) {
        Machine source = stage.replica(0);
        Machine away = stage.replica(1);
        stage.write(1);
        away.kill(10 * SECOND);
        stage.await("it is dropped", () -> !stage.inSync(away));
        discardAll(stage);
        stage.awaitHealth();
        expectFewReads(source);
    }

    static void discardBeforeACrash(Stage stage) {
        stage.write(1);
        discardAll(stage);
        stage.host.kill(0);
        stage.cluster.runFor(10 * SECOND);
        expectFewReads(stage.replica(0));
    }

    private static void discardAll(Stage stage) {
        stage.volume.client.discardAll();
        stage.await("the discard is answered", stage.volume.client::idle);
    }

    private static void expectFewReads(Machine machine) {
        if (machine.inspections.totalBytes > GRANULE_BYTES) {
            throw Invariant.REPAIR_SKIPS_HOLES.violated("%d bytes were compared", machine.inspections.totalBytes);
        }
    }

    /** The volume takes more than one step, and the budget holds one. */
    static void scrubWithLittleMemory(Stage stage) {
        stage.host.commandBytes = 1200 << 10;
        restartHost(stage);
        IntStream.range(0, VolumeModel.SIZE_BYTES_MAX / GRANULE_BYTES).forEach(stage::write);
        stage.admin.scrub(stage.volume);
        stage.cluster.runFor(10 * SECOND);
        long peakBytes = stage.replica(0).inspections.peakBytes;
        if (peakBytes == 0 || peakBytes > stage.host.commandBytes) {
            throw Invariant.MEMORY_STAYS_IN_BUDGET.violated("a scrub read %d bytes at once", peakBytes);
        }
    }

    /** The revert's writes wait for a second replica, whose rebuild needs all the memory for repairs. */
    static void revertWhileOneIsAway(Stage stage) {
        stage.write(1);
        stage.cluster.api.etcd.snapshots().create(BlockSnapshot.of("before", stage.volume.name));
        stage.await("it is taken", () -> !stage.volume.snapshots.live().isEmpty());
        stage.write(1);
        stage.replica(1).kill(20 * SECOND);
        stage.admin.detach(stage.volume);
        stage.cluster.runFor(10 * SECOND);
        stage.replica(0).repairBytes = 1100 << 10;
        stage.replica(0).kill(0);
        stage.admin.change(
                stage.volume, spec -> spec.withMinReplicas(2).withRevert(new RevertRequest("before", "once")));
        stage.await(
                "it is reverted",
                () -> stage.cluster.resource(stage.volume).revertOutcome().isPresent());
        stage.admin.attach(stage.volume, stage.host);
    }

    /** Twice the budget's worth of writes meets a volume that answers none. */
    static void floodAPausedVolume(Stage stage) {
        stage.host.commandBytes = 4 << 20;
        restartHost(stage);
        stage.replica(0).agent.program.freeze(2 * SECOND);
        for (int megabyte = 0; megabyte < 8; megabyte++) {
            stage.volume.client.session().write(0, (1 << 20) / Stamps.SECTOR, false, false);
        }
        stage.await("all are answered", stage.volume.client::idle);
    }

    private static void restartHost(Stage stage) {
        stage.host.kill(0);
        stage.cluster.runFor(SECOND);
        stage.awaitHealth();
    }

    /** The disk is on the target's own node, and never answers again. */
    static void hangTheLocalDisk(Stage stage) {
        Machine machine = stage.replica(0);
        stage.admin.attach(stage.volume, machine);
        stage.cluster.runFor(SECOND);
        stage.awaitHealth();
        machine.disk().hang();
        stage.beginWrite(1);
        stage.cluster.runFor(6 * SECOND);
        if (!stage.volume.client.idle()) {
            throw Invariant.FAULTS_STAY_APART.violated("a write waits for the disk that hangs");
        }
        stage.await("it is dropped", () -> !stage.inSync(machine));
        stage.cluster.runFor(700 * SECOND);
        if (stage.volume.inSync.size() < 2) {
            throw Invariant.FAULTS_STAY_APART.violated("the replica on the disk that hangs is not replaced");
        }
        machine.resetHungDisk();
    }

    /** A replica is replaced after ten minutes, whatever the date says. */
    static void jumpTheClockWhileOneIsAway(Stage stage) {
        Machine away = stage.replica(1);
        away.kill(3600 * SECOND);
        stage.cluster.runFor(60 * SECOND);
        stage.cluster.control.jumpClock(stage.world.dice.chance(0.5) ? YEAR : YEAR.negated());
        // Any change makes the planner look at the volume.
        stage.admin.change(stage.volume, spec -> spec.withIopsLimit(100_000));
        stage.cluster.runFor(500 * SECOND);
        expectReplaced(stage, away, false);
        stage.cluster.runFor(100 * SECOND);
        expectReplaced(stage, away, true);
        away.startNow();
    }

    private static void expectReplaced(Stage stage, Machine away, boolean expected) {
        boolean replaced = stage.status().members().stream()
                .noneMatch(member -> member.node().equals(away.name));
        if (replaced != expected) {
            throw Invariant.TIMERS_IGNORE_THE_WALL_CLOCK.violated(
                    "the replica is replaced too %s", replaced ? "soon" : "late");
        }
    }
}
