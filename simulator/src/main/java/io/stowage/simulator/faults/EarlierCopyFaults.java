package io.stowage.simulator.faults;

import static io.stowage.simulator.world.Scheduler.MILLISECOND;
import static io.stowage.simulator.world.Scheduler.SECOND;

import io.stowage.crds.StoragePool;
import io.stowage.crds.StoragePoolSpec;
import io.stowage.simulator.oracle.CheckedCluster;
import io.stowage.simulator.workload.Admin;
import io.stowage.simulator.world.Fault;
import io.stowage.simulator.world.Machine;
import io.stowage.simulator.world.SeededRandom;
import io.stowage.simulator.world.World;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Copies machines, lets the cluster run on, and puts the copies back. Each fault is counted when that happens. */
public final class EarlierCopyFaults {
    private static final int TRIES = 20;
    private static final long RETRY_NANOS = 500 * MILLISECOND;

    private final CheckedCluster cluster;
    private final World world;
    private final SeededRandom random;
    private final Outages outages;
    /** The machines with a copy that waits to be put back. */
    private final Set<Machine> copied = new HashSet<>();

    private boolean allowed;
    private @Nullable Machine runningClone;

    EarlierCopyFaults(CheckedCluster cluster, Outages outages) {
        this.cluster = cluster;
        this.world = cluster.world;
        this.random = world.random;
        this.outages = outages;
    }

    /** Enables these faults. They must not precede a loss of etcd, which forgets the generations that reveal them. */
    public void allow() {
        allowed = true;
    }

    /** Always returns false: the fault takes effect later, when the copy is put back. */
    boolean begin(Fault fault, Machine machine) {
        List<Machine> machines = cluster.machines.stream()
                .filter(each -> each.equals(machine)
                        || fault == Fault.ALL_NODES_PUT_BACK
                        || (fault == Fault.SOME_NODES_PUT_BACK && random.chance(0.5)))
                .toList();
        if (!allowed || (!machine.hasPool && machines.size() == 1 && fault != Fault.NODE_RESUMED_FROM_SNAPSHOT)) {
            return false;
        }
        if (fault == Fault.STOPPED_POOL_PUT_BACK && machine.running()) {
            machine.stop(2 * RETRY_NANOS);
        }
        copy(fault, machines, TRIES);
        return false;
    }

    private void copy(Fault fault, List<Machine> machines, int tries) {
        if (outages.stopped() || tries == 0 || machines.stream().anyMatch(copied::contains)) {
            return;
        }
        Machine first = machines.getFirst();
        if (!machines.stream().allMatch(each -> MachineCopy.isPossible(cluster.model, each))
                || (fault == Fault.STOPPED_POOL_PUT_BACK && first.running())) {
            world.scheduler.after(RETRY_NANOS, () -> copy(fault, machines, tries - 1));
            return;
        }
        List<MachineCopy> copies =
                machines.stream().map(each -> new MachineCopy(cluster, each)).toList();
        if (fault != Fault.NODE_RESUMED_FROM_SNAPSHOT || copies.getFirst().includeMemory()) {
            world.log("%s copied for %s", machines, fault);
            copied.addAll(machines);
            world.scheduler.after(random.logUniform(SECOND, 20 * SECOND), () -> putBack(fault, copies, TRIES));
        }
    }

    private void putBack(Fault fault, List<MachineCopy> copies, int tries) {
        boolean possible = !outages.stopped() && copies.stream().allMatch(copy -> isPossible(fault, copy));
        if (!possible && !outages.stopped() && tries > 0) {
            world.scheduler.after(RETRY_NANOS, () -> putBack(fault, copies, tries - 1));
            return;
        }
        copies.forEach(copy -> copied.remove(copy.machine));
        if (possible) {
            world.count(fault, copies.stream().map(copy -> copy.machine).toList());
            copies.forEach(copy -> putBack(fault, copy));
        }
    }

    private boolean isPossible(Fault fault, MachineCopy copy) {
        return switch (fault) {
            case STOPPED_POOL_PUT_BACK, RUNNING_POOL_PUT_BACK -> copy.isCovered() && copy.logMovedOn();
            case SCRATCH_PUT_BACK -> copy.sameDisk() && copy.logMovedOn();
            case NODE_RESUMED_FROM_SNAPSHOT -> copy.isCovered() && copy.sameBoot();
            case DISK_CLONED -> cluster.clonedMachine() == null && copy.sameDisk() && isKnown(copy.machine);
            default -> copy.isCovered();
        };
    }

    private boolean isKnown(Machine machine) {
        return !machine.givenUp()
                && cluster.api
                        .etcd
                        .pools()
                        .get(machine.poolName())
                        .orElseThrow()
                        .ready();
    }

    private void putBack(Fault fault, MachineCopy copy) {
        switch (fault) {
            case STOPPED_POOL_PUT_BACK, RUNNING_POOL_PUT_BACK -> copy.putBackPool(outages.nextNanos());
            case SCRATCH_PUT_BACK -> copy.putBackScratch(outages.nextNanos());
            // The consumers on that node were put back too, so an administrator restarts them.
            case NODE_RESUMED_FROM_SNAPSHOT ->
                copy.resume().forEach(volume -> new Admin(cluster).attach(volume, copy.machine));
            case DISK_CLONED -> startClone(copy);
            default -> copy.putBackNode(outages.nextNanos());
        }
    }

    /** A new node is made from the copy, and gets a pool on that disk. */
    void startClone(MachineCopy copy) {
        Machine clone = cluster.addClone();
        copy.cloneTo(clone);
        runningClone = clone;
        copy.machine.beforeGivingUp(this::removeClone);
        cluster.api
                .etcd
                .pools()
                .create(StoragePool.of(clone.poolName(), StoragePoolSpec.device(clone.name, Machine.DISK_PATH)));
        clone.start();
    }

    /**
     * Removes the cloned machine. Once the original is given up, the engine would take the clone for that disk in a new
     * place, which the model cannot follow.
     */
    void removeClone() {
        Machine clone = runningClone;
        if (clone != null) {
            runningClone = null;
            clone.kill(Long.MAX_VALUE / 2);
            cluster.api.etcd.pools().delete(clone.poolName());
        }
    }
}
