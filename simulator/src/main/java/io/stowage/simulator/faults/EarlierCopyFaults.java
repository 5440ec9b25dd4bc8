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
    private final FaultInjector injector;
    /** The machines with a copy that waits to be put back. */
    private final Set<Machine> copied = new HashSet<>();

    private boolean allowed;
    private @Nullable Machine runningClone;

    EarlierCopyFaults(CheckedCluster cluster, FaultInjector injector) {
        this.cluster = cluster;
        this.world = cluster.world;
        this.random = world.random;
        this.injector = injector;
    }

    /** Not before a loss of etcd, which takes the generations that it knew. */
    public void allow() {
        allowed = true;
    }

    /** Always false, since nothing has struck yet. */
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
        if (injector.stopped() || tries == 0 || machines.stream().anyMatch(copied::contains)) {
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
            world.scheduler.after(random.scale(SECOND, 20 * SECOND), () -> putBack(fault, copies, TRIES));
        }
    }

    private void putBack(Fault fault, List<MachineCopy> copies, int tries) {
        boolean possible = !injector.stopped() && copies.stream().allMatch(copy -> isPossible(fault, copy));
        if (!possible && !injector.stopped() && tries > 0) {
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
            case STOPPED_POOL_PUT_BACK, RUNNING_POOL_PUT_BACK -> copy.putBackPool(injector.outage());
            case SCRATCH_PUT_BACK -> copy.putBackScratch(injector.outage());
            // Their consumers are from the past, so somebody starts them anew.
            case NODE_RESUMED_FROM_SNAPSHOT ->
                copy.resume().forEach(volume -> new Admin(cluster).attach(volume, copy.machine));
            case DISK_CLONED -> startClone(copy);
            default -> copy.putBackNode(injector.outage());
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

    /** Once its original is given up, the clone passes for that disk in a new place, which the model cannot follow. */
    void removeClone() {
        Machine clone = runningClone;
        if (clone != null) {
            runningClone = null;
            clone.kill(Long.MAX_VALUE / 2);
            cluster.api.etcd.pools().delete(clone.poolName());
        }
    }
}
