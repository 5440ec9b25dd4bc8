package io.stowage.simulator.scenarios;

import static io.stowage.simulator.world.Scheduler.MICROSECOND;
import static io.stowage.simulator.world.Scheduler.MILLISECOND;
import static io.stowage.simulator.world.Scheduler.SECOND;

import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.RevertRequest;
import io.stowage.protocol.Features;
import io.stowage.simulator.world.Invariant;
import io.stowage.simulator.world.Machine;
import io.stowage.simulator.world.ProtocolEvent;
import java.util.List;

/** The {@link Trap}s around a revert. */
final class RevertScripts {
    private static final String SNAPSHOT = "before";

    private RevertScripts() {}

    /** The copy's writes wait for a third replica, whose rebuild needs all the memory for repairs. */
    static void copyWhileOneIsAway(Scenario scenario) {
        scenario.admin.change(scenario.volume, spec -> spec.withReplicas(3));
        scenario.await("it has three", () -> scenario.volume.inSync().size() == 3);
        snapshotAndChange(scenario, SNAPSHOT);
        List<Machine> staying = List.of(scenario.replica(0), scenario.replica(1));
        scenario.replica(2).kill(20 * SECOND);
        detach(scenario);
        for (Machine machine : staying) {
            machine.setAnnounces(Features.INSTANT_REVERT, false);
            machine.setRepairBytes(1100 << 10);
            machine.kill(0);
        }
        // A revert that is asked for before they are back is refused.
        scenario.cluster.runFor(3 * SECOND);
        scenario.admin.change(scenario.volume, spec -> spec.withMinReplicas(3));
        revert(scenario, SNAPSHOT);
        attach(scenario);
    }

    /** A copy's write is unanswered when an instant revert to another snapshot takes its place. */
    static void revertOverACopy(Scenario scenario) {
        snapshotAndChange(scenario, "first");
        snapshotAndChange(scenario, "second");
        detach(scenario);
        scenario.cluster.machines.forEach(machine -> machine.setAnnounces(Features.INSTANT_REVERT, false));
        scenario.at(ProtocolEvent.WRITING, () -> {
            besideTheTarget(scenario).agent().process.freeze(20 * SECOND);
            ask(scenario, "second");
        });
        revert(scenario, "first");
        attach(scenario);
    }

    static void revertBelowMinReplicas(Scenario scenario) {
        snapshotAndChange(scenario, SNAPSHOT);
        scenario.replica(1).kill(30 * SECOND);
        detach(scenario);
        scenario.admin.change(scenario.volume, spec -> spec.withMinReplicas(2));
        revert(scenario, SNAPSHOT);
        if (scenario.volume.inSync().size() < 2) {
            throw Invariant.ENOUGH_REPLICAS.violated("a revert has ended on one replica");
        }
        attach(scenario);
    }

    /** Only marks can tell the absent replica what it missed, and the other crashes while it reverts. */
    static void missARevertAndItsSnapshot(Scenario scenario) {
        snapshotAndChange(scenario, SNAPSHOT);
        Machine source = scenario.replica(0);
        Machine away = scenario.replica(1);
        away.kill(300 * SECOND);
        detach(scenario);
        crashAt(ProtocolEvent.REVERTING, scenario, source);
        revert(scenario, SNAPSHOT);
        scenario.admin.delete(
                scenario.cluster.api.etcd.snapshots().get(SNAPSHOT).orElseThrow());
        scenario.await("it is deleted", () -> scenario.status().snapshots().isEmpty());
        away.startNow();
        attach(scenario);
    }

    static void missARevertInAFullPool(Scenario scenario) {
        List<Machine> full = discardAndFill(scenario);
        Machine away = full.getLast();
        away.kill(300 * SECOND);
        withoutWrites(scenario, () -> {
            revert(scenario, SNAPSHOT);
            away.startNow();
            scenario.await("it is back", () -> scenario.inSync(away));
        });
        makeRoomAndAttach(scenario, full);
    }

    /** Either replica, or both, may have done the revert when one or both crash. */
    static void crashDuringARevert(Scenario scenario) {
        List<Machine> full = discardAndFill(scenario);
        if (scenario.world.random.chance(0.5)) {
            // Only the target's own replica gets to revert.
            scenario.at(ProtocolEvent.MARKS_INHERITED, () -> {
                besideTheTarget(scenario).agent().process.freeze(2 * SECOND);
                scenario.world.scheduler.after(SECOND, () -> full.forEach(machine -> machine.kill(0)));
            });
        } else {
            ProtocolEvent event = scenario.world.random.pick(
                    List.of(ProtocolEvent.MARKS_INHERITED, ProtocolEvent.REVERTING, ProtocolEvent.MARKS_CLEARED));
            full.subList(scenario.world.random.between(0, 1), 2).forEach(machine -> crashAt(event, scenario, machine));
        }
        withoutWrites(scenario, () -> {
            revert(scenario, SNAPSHOT);
            scenario.cluster.runFor(10 * SECOND);
            scenario.await("both are in sync", () -> scenario.volume.inSync().size() == 2);
        });
        makeRoomAndAttach(scenario, full);
    }

    /** The drop stores a label on the survivor, whose revert is between its two steps. */
    static void dropDuringARevert(Scenario scenario) {
        snapshotAndChange(scenario, SNAPSHOT);
        detach(scenario);
        scenario.volume.inSync().forEach(replica -> replica.machine.setDiskLatency(50 * MILLISECOND));
        scenario.at(
                ProtocolEvent.MARKS_INHERITED, () -> besideTheTarget(scenario).kill(5 * SECOND));
        revert(scenario, SNAPSHOT);
        attach(scenario);
    }

    /** The revert's target dies as the revert ends. The next one must find nothing to compare. */
    static void attachAfterARevert(Scenario scenario) {
        snapshotAndChange(scenario, SNAPSHOT);
        detach(scenario);
        scenario.at(ProtocolEvent.REVERTING, () -> {
            Machine target = scenario.cluster.machine(targetNode(scenario));
            scenario.at(ProtocolEvent.COMMIT_APPLIED, () -> target.kill(0));
        });
        revert(scenario, SNAPSHOT);
        attach(scenario);
        scenario.cluster.runFor(10 * SECOND);
        long bytes = scenario.cluster.model.activityOn(scenario.replica(0)).inspectedBytes();
        if (bytes > 0) {
            throw Invariant.REPAIR_SKIPS_HOLES.violated("%d bytes were compared after a revert", bytes);
        }
    }

    /** Leaves no marks of the change. */
    private static void snapshotAndChange(Scenario scenario, String name) {
        scenario.write(1);
        int before = scenario.volume.snapshots.live().size();
        scenario.cluster.api.etcd.snapshots().create(BlockSnapshot.of(name, scenario.volume.name));
        scenario.await("it is taken", () -> scenario.volume.snapshots.live().size() > before);
        scenario.write(1);
        scenario.write(3);
        scenario.cluster.runFor(10 * SECOND);
    }

    /** Detaches a volume whose data only a snapshot has, and returns its machines, whose pools are then full. */
    private static List<Machine> discardAndFill(Scenario scenario) {
        snapshotAndChange(scenario, SNAPSHOT);
        scenario.client().discardAll();
        scenario.await("the discard is answered", scenario.client()::idle);
        detach(scenario);
        List<Machine> machines = List.of(scenario.replica(0), scenario.replica(1));
        machines.forEach(machine -> machine.filler.set(true));
        scenario.cluster.runFor(15 * SECOND);
        return machines;
    }

    private static void makeRoomAndAttach(Scenario scenario, List<Machine> full) {
        full.forEach(machine -> machine.filler.set(false));
        attach(scenario);
    }

    private static void withoutWrites(Scenario scenario, Runnable steps) {
        boolean[] watching = {true};
        scenario.world.listen((event, node) -> {
            if (watching[0] && event == ProtocolEvent.WRITING) {
                throw Invariant.REVERTS_NEED_NO_ROOM.violated("data is written on %s", node);
            }
        });
        steps.run();
        watching[0] = false;
    }

    private static void crashAt(ProtocolEvent event, Scenario scenario, Machine machine) {
        Runnable crash = scenario.world.random.chance(0.5) ? () -> machine.kill(0) : () -> machine.cutPower(0);
        long nanos = scenario.world.random.logUniform(10 * MICROSECOND, 30 * MILLISECOND);
        scenario.at(event, () -> scenario.world.scheduler.after(nanos, crash));
    }

    /** The machine of the in-sync replica that does not run the target. */
    private static Machine besideTheTarget(Scenario scenario) {
        return scenario.replica(scenario.replica(0).name.equals(targetNode(scenario)) ? 1 : 0);
    }

    private static String targetNode(Scenario scenario) {
        return scenario.status().attachment().orElseThrow().node();
    }

    private static void detach(Scenario scenario) {
        scenario.admin.detach(scenario.volume);
        scenario.cluster.runFor(10 * SECOND);
    }

    private static void attach(Scenario scenario) {
        scenario.admin.attach(scenario.volume, scenario.host);
    }

    private static void ask(Scenario scenario, String snapshot) {
        scenario.admin.change(scenario.volume, spec -> spec.withRevert(new RevertRequest(snapshot, snapshot)));
    }

    private static void revert(Scenario scenario, String snapshot) {
        ask(scenario, snapshot);
        scenario.await(
                "it is reverted",
                () -> scenario.cluster
                        .resource(scenario.volume)
                        .revertOutcome()
                        .filter(outcome -> outcome.failure().isEmpty())
                        .isPresent());
    }
}
