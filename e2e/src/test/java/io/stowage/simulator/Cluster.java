package io.stowage.simulator;

import static io.stowage.simulator.Scheduler.MILLISECOND;
import static io.stowage.simulator.Scheduler.SECOND;

import io.stowage.crds.BlockVolume;
import io.stowage.crds.StoragePool;
import io.stowage.crds.StoragePoolSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The machines, the network and the control plane of one run, and the stepping that checks them against the model. */
final class Cluster {
    private static final long STEPS_MAX = 3_000_000;
    private static final long POLL_NANOS = 100 * MILLISECOND;

    final World world;
    final Model model;
    final Network network;
    final ApiServer api;
    final ControlPlane control;
    final List<Machine> machines = new ArrayList<>();
    /** A machine that was started from a copy of another's disk; null while there is none. */
    Machine clone;

    private long writesSeen;

    Cluster(World world, int nodesWithPools, int nodesWithout) {
        this.world = world;
        model = new Model(world);
        network = new Network(world);
        control = new ControlPlane(this);
        api = new ApiServer(world, control::wake);
        for (int i = 0; i < nodesWithPools + nodesWithout; i++) {
            Machine machine = new Machine(this, "node-" + (i + 1), i < nodesWithPools);
            machines.add(machine);
            if (machine.hasPool) {
                StoragePoolSpec spec = StoragePoolSpec.device(machine.name, Machine.DISK_PATH);
                api.etcd.pools().create(StoragePool.of(machine.poolName(), spec.withOvercommitPercent(1000)));
            }
        }
        control.start();
        machines.forEach(Machine::start);
    }

    Machine machine(String name) {
        return Stream.concat(machines.stream(), Stream.ofNullable(clone))
                .filter(machine -> machine.name.equals(name))
                .findFirst()
                .orElseThrow();
    }

    List<Machine> storageMachines() {
        return machines.stream().filter(machine -> machine.hasPool).toList();
    }

    /** Null if there is no such resource. */
    BlockVolume resource(VolumeModel volume) {
        return api.etcd.volumes().get(volume.name).orElse(null);
    }

    /** The resource with the volume's record, which passes to another when a volume with snapshots is deleted. */
    BlockVolume keeper(VolumeModel volume) {
        if (!volume.deleted || volume.record == null) {
            return resource(volume);
        }
        return api.etcd.volumes().list().stream()
                .filter(other -> other.holder() && other.volumeId().equals(volume.record.volumeId()))
                .findFirst()
                .orElse(resource(volume));
    }

    void runFor(long nanos) {
        long endNanos = world.now() + nanos;
        follow();
        while (world.scheduler.step(endNanos)) {
            follow();
            model.check();
            if (world.scheduler.steps() > STEPS_MAX) {
                throw Invariant.NO_CRASH.violated("the cluster never comes to rest");
            }
        }
    }

    /** Runs until nothing is lacking, which the supplier says with an empty text. */
    void await(long limitNanos, Supplier<String> lacking) {
        long endNanos = world.now() + limitNanos;
        long pollNanos = POLL_NANOS;
        for (String lack = lacking.get(); !lack.isEmpty(); lack = lacking.get()) {
            if (world.now() >= endNanos) {
                throw Invariant.CONVERGES.violated("after %d s, %s", limitNanos / SECOND, lack);
            }
            runFor(pollNanos);
            pollNanos = Math.min(pollNanos + pollNanos / 8, SECOND);
        }
    }

    private void checkCloneIsUnused(BlockVolume volume) {
        if (clone != null
                && volume.status().members().stream()
                        .anyMatch(member -> member.node().equals(clone.name))) {
            throw Invariant.NO_EARLIER_COPY_IS_USED.violated("%s has a replica on a cloned disk", volume.name());
        }
    }

    /** Tells the model what has changed in etcd. */
    void follow() {
        if (writesSeen != api.etcd.writes()) {
            writesSeen = api.etcd.writes();
            for (VolumeModel volume : model.volumes) {
                BlockVolume resource = keeper(volume);
                if (resource != null) {
                    checkCloneIsUnused(resource);
                    volume.statusChanged(resource.status());
                }
            }
        }
    }
}
