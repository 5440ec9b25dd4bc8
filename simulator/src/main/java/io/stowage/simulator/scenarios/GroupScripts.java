package io.stowage.simulator.scenarios;

import static io.stowage.simulator.world.Scheduler.MICROSECOND;
import static io.stowage.simulator.world.Scheduler.MILLISECOND;
import static io.stowage.simulator.world.Scheduler.SECOND;

import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.Snapshot;
import io.stowage.crds.SnapshotGroup;
import io.stowage.simulator.oracle.CheckedCluster;
import io.stowage.simulator.oracle.VolumeModel;
import io.stowage.simulator.workload.NumberedWriter;
import io.stowage.simulator.world.ControlPlane;
import io.stowage.simulator.world.Invariant;
import io.stowage.simulator.world.Machine;
import io.stowage.simulator.world.Network;
import io.stowage.simulator.world.NodePlugin;
import io.stowage.simulator.world.ProtocolEvent;
import io.stowage.simulator.world.SeededRandom;
import java.util.ArrayList;
import java.util.List;

/** Groups of three volumes on different nodes, under a {@link NumberedWriter}. */
final class GroupScripts {
    private static final long HOLD_NANOS = 5 * SECOND;

    private final Scenario scenario;
    private final CheckedCluster cluster;
    private final SeededRandom random;
    private final List<VolumeModel> volumes = new ArrayList<>();
    private final NumberedWriter writer;
    private final List<String> groups = new ArrayList<>();

    private GroupScripts(Scenario scenario) {
        this.scenario = scenario;
        cluster = scenario.cluster;
        random = scenario.world.random;
        volumes.add(scenario.volume);
        for (int i = 0; i < 2; i++) {
            VolumeModel volume = scenario.admin.create(BlockVolumeSpec.of(1 << 20, 2 + i), null);
            scenario.admin.attach(volume, cluster.machines.get(i));
            scenario.consumers.serve(volume);
            volumes.add(volume);
        }
        scenario.awaitHealth();
        cluster.machines.forEach(machine -> machine.agent().plugin.makeReliable());
        writer = new NumberedWriter(cluster, scenario.consumers, volumes);
        writer.start();
        scenario.await("each volume has a write", () -> writer.acknowledged() >= volumes.size());
    }

    /** Without faults every group succeeds, though several want the same volumes at once. */
    static void overlap(Scenario scenario) {
        GroupScripts scripts = new GroupScripts(scenario);
        scripts.ask(scripts.volumes, false);
        scripts.ask(scripts.volumes.reversed(), true);
        scripts.ask(scripts.volumes.subList(1, 3), false);
        scripts.ask(scripts.volumes, false);
        scripts.awaitVerdicts();
        for (BlockSnapshot member : scenario.cluster.api.etcd.snapshots().list()) {
            if (!member.ready()) {
                throw Invariant.CONVERGES.violated("%s is %s", member.name(), member.status());
            }
        }
        scripts.finish();
    }

    /** A fault strikes at a random moment of each group. */
    static void underFaults(Scenario scenario) {
        GroupScripts scripts = new GroupScripts(scenario);
        SeededRandom random = scripts.random;
        for (int round = 0; round < 4; round++) {
            long nanos = random.logUniform(100 * MICROSECOND, 300 * MILLISECOND);
            scenario.at(ProtocolEvent.SHARING, () -> scenario.world.scheduler.after(nanos, scripts::injectFault));
            for (int count = random.oneOf(1, 1, 2); count > 0; count--) {
                scripts.ask(scripts.volumes, random.chance(0.3));
            }
            scripts.awaitVerdicts();
        }
        scripts.finish();
    }

    private void injectFault() {
        VolumeModel volume = random.pick(volumes);
        Machine target = scenario.consumers.client(volume).machine;
        long nanos = random.logUniform(100 * MILLISECOND, 8 * SECOND);
        switch (random.between(0, 6)) {
            case 0 -> random.pick(volume.inSync()).machine.kill(nanos);
            case 1 -> target.kill(nanos);
            case 2 -> cluster.control.kill(nanos);
            case 3 -> cluster.network.block(ControlPlane.HOST, target.name, nanos);
            case 4 -> cluster.network.block(target.name, random.pick(volume.inSync()).machine.name, nanos);
            case 5 -> scenario.admin.attach(volume, random.pick(cluster.machines));
            default ->
                cluster.machines.stream()
                        .filter(Machine::running)
                        .forEach(machine -> machine.agent().plugin.restart());
        }
    }

    /** The control plane dies during a hold. Writes go on without it, and the other members are taken too late. */
    static void loseTheControlPlane(Scenario scenario) {
        GroupScripts scripts = new GroupScripts(scenario);
        scenario.at(ProtocolEvent.SHARING, () -> scenario.cluster.control.kill(3 * HOLD_NANOS));
        scripts.ask(scripts.volumes, false);
        scripts.awaitVerdicts();
        if (scripts.writer.longestWaitNanos() > 2 * HOLD_NANOS) {
            throw Invariant.PAUSES_END.violated(
                    "a write waited for %d ms", scripts.writer.longestWaitNanos() / MILLISECOND);
        }
        scripts.finish();
    }

    /** One target hears of the group only when the others have given up their holds. */
    static void takeOneTooLate(Scenario scenario) {
        GroupScripts scripts = new GroupScripts(scenario);
        scenario.cluster.network.block(ControlPlane.HOST, scenario.host.name, HOLD_NANOS + 2 * SECOND);
        scripts.ask(scripts.volumes, false);
        scripts.awaitVerdicts();
        scripts.finish();
    }

    /** A target dies with its release in the record. The next one takes the snapshot later, in a hold of its own. */
    static void killAtTheRelease(Scenario scenario) {
        GroupScripts scripts = new GroupScripts(scenario);
        scripts.ask(scripts.volumes, true);
        scenario.cluster.runUntil(
                60 * SECOND,
                () -> scenario.status().snapshots().stream()
                        .map(Snapshot::terms)
                        .anyMatch(terms -> terms != null && terms.releasedSerial() != 0));
        scenario.host.kill(SECOND);
        scripts.awaitVerdicts();
        scripts.finish();
    }

    /** A freeze ends early, or its target does. Neither may leave a Ready snapshot or a frozen filesystem. */
    static void interruptFreezes(Scenario scenario) {
        GroupScripts scripts = new GroupScripts(scenario);
        NodePlugin plugin = scenario.host.agent().plugin;
        for (Runnable fault : List.<Runnable>of(
                plugin::restart,
                () -> scenario.cluster.network.openOn(scenario.host.name).forEach(Network.Connection::cut))) {
            scripts.ask(List.of(scenario.volume), true);
            scenario.cluster.runUntil(60 * SECOND, () -> plugin.isFrozen(scenario.volume.name));
            fault.run();
            scripts.awaitVerdicts();
        }
        scripts.finish();
        scenario.cluster.runFor(30 * SECOND);
    }

    private void ask(List<VolumeModel> members, boolean freeze) {
        String name = "group-" + (groups.size() + 1);
        groups.add(name);
        SnapshotGroup.members(name, members.stream().map(volume -> volume.name).toList(), freeze)
                .forEach(cluster.api.etcd.snapshots()::create);
    }

    private void awaitVerdicts() {
        scenario.await(
                "each group is taken or has failed",
                () -> cluster.api.etcd.snapshots().list().stream().noneMatch(BlockSnapshot::undecided));
    }

    private void finish() {
        writer.stop();
        // The last fault may be still to come.
        cluster.runFor(SECOND);
        scenario.awaitHealth();
        for (String group : groups) {
            List<BlockSnapshot> ready = cluster.api.etcd.snapshots().list().stream()
                    .filter(member -> member.groupName().equals(group) && member.ready())
                    .toList();
            if (!ready.isEmpty()) {
                writer.checkPrefix(ready);
            }
        }
    }
}
