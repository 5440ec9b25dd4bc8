package io.stowage.simulator.scenarios;

import static io.stowage.simulator.oracle.Stamps.SECTOR;
import static io.stowage.simulator.oracle.Stamps.SECTORS_PER_BLOCK;
import static io.stowage.simulator.world.Scheduler.SECOND;

import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.simulator.oracle.CheckedCluster;
import io.stowage.simulator.oracle.SectorRange;
import io.stowage.simulator.oracle.VolumeModel;
import io.stowage.simulator.workload.Admin;
import io.stowage.simulator.workload.Client;
import io.stowage.simulator.workload.Consumers;
import io.stowage.simulator.world.Machine;
import io.stowage.simulator.world.ProtocolEvent;
import io.stowage.simulator.world.World;
import io.stowage.store.StoredReplica;
import java.util.function.BooleanSupplier;

/** A simulated cluster with one attached volume, for a script of faults. The promises are checked as in any run. */
final class Scenario {
    static final int GRANULE_SECTORS = StoredReplica.GRANULE_BYTES / SECTOR;
    private static final long WAIT_NANOS_MAX = 120 * SECOND;

    final World world;
    final CheckedCluster cluster;
    final Admin admin;
    final Consumers consumers;
    final VolumeModel volume;

    /** The node without a pool, on which the volume is attached at first. */
    final Machine host;

    private final Convergence convergence;

    Scenario(long seed, int pools, int replicas) {
        this(new World(seed, null), pools, replicas);
    }

    Scenario(World world, int pools, int replicas) {
        this(world, pools, BlockVolumeSpec.of(VolumeModel.SIZE_BYTES_MAX, replicas));
    }

    Scenario(World world, int pools, BlockVolumeSpec spec) {
        this.world = world;
        cluster = new CheckedCluster(world, pools, 1);
        admin = new Admin(cluster);
        consumers = new Consumers(cluster, admin);
        convergence = new Convergence(cluster, admin, consumers);
        host = cluster.machines.getLast();
        volume = admin.create(spec, null);
        admin.attach(volume, host);
        consumers.stopRequests();
        consumers.serve(volume);
        awaitHealth();
    }

    Machine replica(int index) {
        return volume.inSync().get(index).machine;
    }

    Client client() {
        return consumers.client(volume);
    }

    BlockVolumeStatus status() {
        return cluster.resource(volume).status();
    }

    boolean inSync(Machine machine) {
        return volume.inSync().stream().anyMatch(replica -> replica.machine.equals(machine));
    }

    /** Writes the first block of a granule, and waits for the answer. */
    void write(int granule) {
        beginWrite(granule);
        await("the write is answered", client()::idle);
    }

    void beginWrite(int granule) {
        volume.hotRanges.add(new SectorRange(granule * GRANULE_SECTORS, SECTORS_PER_BLOCK));
        client().session().write(granule * GRANULE_SECTORS, SECTORS_PER_BLOCK, false, false);
    }

    /** Runs the task once, right after the next such event. */
    void at(ProtocolEvent event, Runnable task) {
        boolean[] due = {true};
        world.listen((reached, _) -> {
            if (reached == event && due[0]) {
                due[0] = false;
                world.scheduler.after(0, task);
            }
        });
    }

    void await(String what, BooleanSupplier condition) {
        cluster.await(WAIT_NANOS_MAX, () -> condition.getAsBoolean() ? "" : "it is not so that " + what);
    }

    void awaitHealth() {
        convergence.awaitHealth(() -> {});
    }

    /** Checks that the volume heals, and that every replica has the right data. */
    void finish() {
        consumers.stopRequests();
        awaitHealth();
        convergence.checkData();
    }
}
