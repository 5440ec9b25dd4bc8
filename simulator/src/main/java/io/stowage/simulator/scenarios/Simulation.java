package io.stowage.simulator.scenarios;

import static io.stowage.simulator.world.Scheduler.MILLISECOND;
import static io.stowage.simulator.world.Scheduler.SECOND;

import io.stowage.crds.ParityScheme;
import io.stowage.protocol.Features;
import io.stowage.resources.local.MemoryStore;
import io.stowage.simulator.faults.AdminActions;
import io.stowage.simulator.faults.EtcdLoss;
import io.stowage.simulator.faults.FaultInjector;
import io.stowage.simulator.faults.FaultPicker;
import io.stowage.simulator.faults.VolumeKinds;
import io.stowage.simulator.oracle.CheckedCluster;
import io.stowage.simulator.workload.Admin;
import io.stowage.simulator.workload.Consumers;
import io.stowage.simulator.world.Fault;
import io.stowage.simulator.world.Machine;
import io.stowage.simulator.world.SeededRandom;
import io.stowage.simulator.world.World;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One seed's run: a cluster under load and faults, and then a time without faults in which it must heal. */
public final class Simulation {
    private final List<Fault> focus;
    private final SeededRandom random;
    private final Admin admin;
    private final @Nullable ParityScheme parity;
    private final boolean shared;
    private final CheckedCluster cluster;
    private final Consumers consumers;
    private final FaultInjector injector;
    private final AdminActions adminActions;
    private final FaultPicker faultPicker;
    private final Convergence convergence;

    /** {@code focus} names the only faults to inject. If it is empty, any may be. A quarter of the shared runs have parity anyway. */
    public Simulation(World world, List<Fault> focus, boolean withParity, boolean shared) {
        this.shared = shared;
        this.focus = focus;
        random = world.random;
        parity = withParity || (shared && random.chance(0.25)) ? ParityScripts.anyScheme(random) : null;
        cluster = new CheckedCluster(
                world,
                parity == null ? random.oneOf(2, 3, 3, 4, 4) : parity.shards() + random.oneOf(0, 1, 1),
                random.oneOf(0, 0, 1));
        admin = new Admin(cluster);
        consumers = new Consumers(cluster, admin);
        injector = new FaultInjector(cluster);
        adminActions = new AdminActions(cluster, admin, injector.outages, consumers, new VolumeKinds(parity, shared));
        faultPicker = new FaultPicker(cluster, injector, adminActions, focus);
        convergence = new Convergence(cluster, admin, consumers);
    }

    /** Throws at the first violation. */
    public void run() {
        boolean secondDisks = (focus.isEmpty() || focus.contains(Fault.REPLICA_MOVED)) && random.chance(0.2);
        if (secondDisks) {
            cluster.storageMachines().stream().filter(_ -> random.chance(0.7)).forEach(cluster::addSecondDisk);
        }
        // Every agent with parity or shared volumes has these features.
        if (parity == null && !shared && random.chance(0.2)) {
            cluster.machines.forEach(machine -> {
                machine.setAnnounces(Features.CHANGED_BLOCKS, random.chance(0.5));
                machine.setAnnounces(Features.CARRIED_CHECKSUMS, random.chance(0.5));
            });
        }
        for (int count = random.oneOf(1, 1, 1, 2); count > 0; count--) {
            adminActions.volumes.createVolume();
        }
        cluster.runFor(random.logUniform(100 * MILLISECOND, 3 * SECOND));
        if (random.chance(0.4)) {
            adminActions.perform(Fault.SNAPSHOT_ASKED, cluster.machines.getFirst());
        }
        // The model cannot follow sharers that a restored record brings back.
        if (!shared && (focus.isEmpty() ? random.chance(0.1) : focus.contains(Fault.ETCD_RESTORED))) {
            loseEtcd();
        }
        // A copy of a machine has only its first disk.
        if (!secondDisks) {
            injector.earlierCopies.allow();
        }
        faultPicker.runRounds(random.between(4, 20));
        if (random.chance(0.2)) {
            pause(random.between(50, 90) * SECOND);
            faultPicker.runRounds(random.between(1, 8));
        }
        consumers.stopRequests();
        heal();
        if (parity != null && !shared && random.chance(0.4)) {
            loseNodesInAFold();
        }
        convergence.checkData();
        convergence.checkPools();
        convergence.checkNothingIsLeft();
    }

    private void loseNodesInAFold() {
        convergence.checkData();
        cluster.model.liveVolumes().stream()
                .filter(volume -> volume.dataShards() > 0)
                .findFirst()
                .ifPresent(volume -> {
                    new ParityScripts(cluster, admin, consumers, volume).loseNodesInAFold();
                    heal();
                });
    }

    private void pause(long nanos) {
        consumers.pause(nanos);
        cluster.runFor(nanos);
    }

    private void heal() {
        injector.stopFaults();
        convergence.awaitHealth(adminActions::removeObstacles);
    }

    /** Recovery needs to reach the pools, so etcd is lost only while nothing else is broken. */
    private void loseEtcd() {
        convergence.awaitHealth(adminActions::removeObstacles);
        MemoryStore.Backup backup = cluster.api.etcd.backup();
        faultPicker.runRounds(random.between(1, 10));
        injector.stopFaults();
        adminActions.removeObstacles();
        pause(injector.outages.nanosUntilQuiet());
        adminActions.removeObstacles();
        // Dropping a replica now makes the backup name one as in sync that no longer is.
        Machine stale = random.pick(cluster.storageMachines());
        stale.kill(60 * SECOND);
        cluster.runFor(random.logUniform(SECOND, 10 * SECOND));
        stale.startNow();
        EtcdLoss loss = new EtcdLoss(cluster);
        if (random.chance(0.7)) {
            loss.restore(backup);
        } else {
            loss.empty();
        }
        cluster.runFor(random.logUniform(SECOND, 20 * SECOND));
        loss.recover();
        // A snapshot that is deleted before the planner has matched it with its data needs another recovery.
        cluster.runFor(SECOND);
        // So does a volume whose target stored the lost record on a replica just after the recovery had read its label.
        loss.recover();
        cluster.runFor(SECOND);
        adminActions.removeObstacles();
        injector.outages.resume();
    }
}
