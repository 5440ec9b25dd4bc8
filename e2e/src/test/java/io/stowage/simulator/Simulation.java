package io.stowage.simulator;

import static io.stowage.simulator.Scheduler.MILLISECOND;
import static io.stowage.simulator.Scheduler.SECOND;

import io.stowage.resources.local.MemoryStore;
import java.util.List;

/** One seed's run: a cluster, its load and its faults, and then the calm in which it must heal. */
final class Simulation {
    private final List<Fault> focus;
    private final Dice dice;
    private final Cluster cluster;
    private final Consumers consumers;
    private final Injector injector;
    private final Chores chores;
    private final Nemesis nemesis;
    private final Convergence convergence;

    /** The focus is empty, or has the only faults to inject. */
    Simulation(World world, List<Fault> focus) {
        this.focus = focus;
        dice = world.dice;
        cluster = new Cluster(world, dice.oneOf(2, 3, 3, 4, 4), dice.oneOf(0, 0, 1));
        Admin admin = new Admin(cluster);
        consumers = new Consumers(cluster, admin);
        injector = new Injector(cluster);
        chores = new Chores(cluster, admin, injector, consumers);
        nemesis = new Nemesis(cluster, injector, chores, focus);
        convergence = new Convergence(cluster, admin);
    }

    /** Throws at the first violation. */
    void run() {
        for (int count = dice.oneOf(1, 1, 1, 2); count > 0; count--) {
            chores.createVolume();
        }
        cluster.runFor(dice.scale(100 * MILLISECOND, 3 * SECOND));
        if (dice.chance(0.4)) {
            chores.perform(Fault.SNAPSHOT_ASKED, cluster.machines.getFirst());
        }
        if (focus.isEmpty() ? dice.chance(0.1) : focus.contains(Fault.ETCD_RESTORED)) {
            loseEtcd();
        }
        injector.timeTravel.allow();
        nemesis.rage(dice.between(4, 20));
        if (dice.chance(0.2)) {
            pause(dice.between(50, 90) * SECOND);
            nemesis.rage(dice.between(1, 8));
        }
        consumers.rest();
        heal();
        convergence.checkData();
        convergence.checkNothingIsLeft();
    }

    private void pause(long nanos) {
        consumers.pause(nanos);
        cluster.runFor(nanos);
    }

    private void heal() {
        injector.calmDown();
        convergence.awaitHealth(chores::tidyUp);
    }

    /** The pools can vouch for a record only if they can be reached, so the loss comes while nothing else is broken. */
    private void loseEtcd() {
        convergence.awaitHealth(chores::tidyUp);
        MemoryStore.Backup backup = cluster.api.etcd.backup();
        nemesis.rage(dice.between(1, 10));
        injector.calmDown();
        chores.tidyUp();
        pause(injector.nanosUntilQuiet());
        chores.tidyUp();
        // The backup then names a replica as in sync that no longer is.
        Machine stale = dice.pick(cluster.storageMachines());
        stale.kill(60 * SECOND);
        cluster.runFor(dice.scale(SECOND, 10 * SECOND));
        stale.startNow();
        EtcdLoss loss = new EtcdLoss(cluster);
        if (dice.chance(0.7)) {
            loss.restore(backup);
        } else {
            loss.empty();
        }
        cluster.runFor(dice.scale(SECOND, 20 * SECOND));
        loss.recover();
        // A snapshot that is deleted before the planner has matched it with its data needs another recovery.
        cluster.runFor(SECOND);
        // So does a volume whose target stored the lost record on a replica just after the recovery had read its label.
        loss.recover();
        cluster.runFor(SECOND);
        chores.tidyUp();
        injector.resume();
    }
}
