package io.stowage.simulator.scenarios;

import static io.stowage.simulator.oracle.Stamps.SECTORS_PER_BLOCK;
import static io.stowage.simulator.world.Scheduler.SECOND;

import io.stowage.crds.BlockVolumeSpec;
import io.stowage.simulator.faults.MachineCopy;
import io.stowage.simulator.oracle.SectorRange;
import io.stowage.simulator.oracle.VolumeModel;
import io.stowage.simulator.workload.Client;
import io.stowage.simulator.workload.Rivalry;
import io.stowage.simulator.workload.Session;
import io.stowage.simulator.world.ControlPlane;
import io.stowage.simulator.world.Machine;
import io.stowage.simulator.world.Network;
import io.stowage.simulator.world.World;
import java.util.List;

/** Scripts for a shared volume, whose faults must meet too exactly for chance. */
final class SharingScripts {
    private SharingScripts() {}

    static Scenario scenario(World world) {
        return new Scenario(
                world, 3, BlockVolumeSpec.of(VolumeModel.SIZE_BYTES_MAX, 3).withShared(true));
    }

    /**
     * The target's node is cut off and detached, but one forwarder still reaches it, and has not heard of that. The new target
     * cannot fence the old one's own replica. The forwarder must not read from there what has been overwritten since.
     */
    static void readFromAReplacedTarget(Scenario scenario) {
        List<Machine> machines = scenario.cluster.storageMachines();
        Machine old = machines.get(0);
        Machine next = machines.get(1);
        Machine reader = scenario.host;
        // The first of equals gets the target.
        scenario.admin.attach(scenario.volume, old);
        scenario.admin.attach(scenario.volume, next);
        scenario.admin.detach(scenario.volume, reader.name);
        scenario.await("the target has moved", () -> targetIsOn(scenario, old));
        scenario.admin.attach(scenario.volume, reader);
        scenario.awaitHealth();
        Session writing = sessionOn(scenario, next);
        Session reading = sessionOn(scenario, reader);
        scenario.volume.hotRanges.add(new SectorRange(0, SECTORS_PER_BLOCK));
        reading.read(0, SECTORS_PER_BLOCK);
        scenario.cluster.runUntil(10 * SECOND, () -> reading.inFlight() == 0);

        long partedNanos = 15 * SECOND;
        scenario.cluster.network.block(ControlPlane.HOST, old.name, partedNanos);
        scenario.cluster.network.block(old.name, ControlPlane.HOST, partedNanos);
        scenario.cluster.network.block(ControlPlane.HOST, reader.name, partedNanos);
        scenario.cluster.network.block(next.name, old.name, partedNanos);
        if (scenario.world.random.chance(0.5)) {
            // A new target does not wait for such a replica, but for the lease.
            scenario.admin.change(old, pool -> pool.withForget(true));
        }
        scenario.admin.detach(scenario.volume, old.name);
        scenario.cluster.runUntil(10 * SECOND, () -> targetIsOn(scenario, next));
        writing.write(0, SECTORS_PER_BLOCK, false, false);
        scenario.cluster.runUntil(10 * SECOND, () -> writing.inFlight() == 0);
        reading.read(0, SECTORS_PER_BLOCK);
        scenario.cluster.runFor(partedNanos);
        scenario.admin.change(old, pool -> pool.withForget(false));
    }

    /** A write is still on its way when its stream breaks. It must not land after its repetition has been overwritten. */
    static void writeOnABrokenStream(Scenario scenario) {
        Machine writer = attachAnother(scenario);
        Session session = sessionOn(scenario, writer);
        scenario.volume.hotRanges.add(new SectorRange(0, SECTORS_PER_BLOCK));
        for (int round = 0; round < 20; round++) {
            List<Network.Connection> streams = scenario.cluster.network.openOn(writer.name).stream()
                    .filter(stream -> stream.client.process.host.equals(writer.name)
                            && stream.server.process.host.equals(scenario.host.name))
                    .toList();
            streams.forEach(stream -> stream.client.delay(SECOND / 2));
            session.write(0, SECTORS_PER_BLOCK, false, false);
            scenario.cluster.runFor(SECOND / 100);
            streams.forEach(Network.Connection::cut);
            scenario.await("the write is answered", () -> session.inFlight() == 0);
            session.write(0, SECTORS_PER_BLOCK, false, false);
            scenario.cluster.runFor(SECOND);
            session.read(0, SECTORS_PER_BLOCK);
            scenario.await("the read is answered", () -> session.inFlight() == 0);
        }
    }

    /** A key is registered while it cannot be committed, and the target dies. If that was answered, the key must last. */
    static void registerWithoutAControlPlane(Scenario scenario) {
        Client client = clientOn(scenario, attachAnother(scenario));
        Rivalry rivalry = new Rivalry(scenario.world, scenario.volume);
        scenario.cluster.network.block(
                scenario.host.name, ControlPlane.HOST, scenario.world.random.between(0, 1) * 3L * SECOND);
        rivalry.register(client);
        scenario.cluster.runFor(SECOND);
        scenario.cluster.network.openOn(scenario.host.name).forEach(Network.Connection::cut);
        scenario.host.kill(5 * SECOND);
        scenario.cluster.runFor(10 * SECOND);
        scenario.awaitHealth();
        // The first may be answered with a unit attention.
        for (int i = 0; i < 2; i++) {
            rivalry.readKeys(client);
            scenario.cluster.runFor(5 * SECOND);
        }
    }

    /** The target's node goes back to a snapshot of its memory, in which it holds a lease. */
    static void readFromAResumedTarget(Scenario scenario) {
        Machine home = attachAnother(scenario);
        scenario.admin.detach(scenario.volume, scenario.host.name);
        scenario.await("the target has moved", () -> targetIsOn(scenario, home));
        scenario.admin.attach(scenario.volume, scenario.host);
        scenario.awaitHealth();
        Session session = sessionOn(scenario, scenario.host);
        scenario.volume.hotRanges.add(new SectorRange(0, SECTORS_PER_BLOCK));
        scenario.cluster.runFor(3 * SECOND);
        session.read(0, SECTORS_PER_BLOCK);
        scenario.cluster.runFor(SECOND / 10);
        MachineCopy copy = new MachineCopy(scenario.cluster, home);
        if (!copy.includeMemory()) {
            return;
        }

        session.write(0, SECTORS_PER_BLOCK, false, true);
        // The simulated clock runs on meanwhile, so this must fit in the lease.
        scenario.cluster.runFor(3 * SECOND / 2);
        if (!copy.isCovered()) {
            return;
        }
        scenario.cluster.network.block(ControlPlane.HOST, home.name, 3 * SECOND);
        copy.resume();
        scenario.cluster.runFor(SECOND / 10);
        session.read(0, SECTORS_PER_BLOCK);
        scenario.cluster.runFor(SECOND);
        scenario.admin.attach(scenario.volume, home);
    }

    private static Machine attachAnother(Scenario scenario) {
        Machine other = scenario.cluster.storageMachines().stream()
                .filter(machine -> !machine.equals(scenario.host))
                .findFirst()
                .orElseThrow();
        scenario.admin.attach(scenario.volume, other);
        scenario.awaitHealth();
        return other;
    }

    private static boolean targetIsOn(Scenario scenario, Machine machine) {
        return scenario.status()
                        .attachment()
                        .filter(attachment -> attachment.node().equals(machine.name))
                        .isPresent()
                && scenario.cluster.resource(scenario.volume).servingOn(machine.name);
    }

    private static Session sessionOn(Scenario scenario, Machine machine) {
        return clientOn(scenario, machine).session();
    }

    private static Client clientOn(Scenario scenario, Machine machine) {
        return scenario.consumers.running(scenario.volume).stream()
                .filter(client -> client.machine.equals(machine))
                .findFirst()
                .orElseThrow();
    }
}
