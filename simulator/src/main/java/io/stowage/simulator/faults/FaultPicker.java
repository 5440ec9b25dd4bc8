package io.stowage.simulator.faults;

import static io.stowage.simulator.world.Scheduler.MICROSECOND;
import static io.stowage.simulator.world.Scheduler.MILLISECOND;
import static io.stowage.simulator.world.Scheduler.SECOND;

import io.stowage.simulator.oracle.CheckedCluster;
import io.stowage.simulator.oracle.Pod;
import io.stowage.simulator.oracle.VolumeModel;
import io.stowage.simulator.world.Fault;
import io.stowage.simulator.world.Machine;
import io.stowage.simulator.world.ProtocolEvent;
import io.stowage.simulator.world.SeededRandom;
import io.stowage.simulator.world.World;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Chooses this run's kinds of fault, and when and where each strikes: at random, or at a event of the protocol. */
public final class FaultPicker implements ProtocolEvent.Listener {
    private final CheckedCluster cluster;
    private final World world;
    private final SeededRandom random;
    private final FaultInjector injector;
    private final AdminActions adminActions;

    /** Each kind is here as often as it is to be chosen. */
    private final List<Fault> urn = new ArrayList<>(List.of(Fault.STREAM_BROKEN));

    private final double ambushShare;
    private final double followUpShare;
    private final List<ProtocolEvent> ambushes = new ArrayList<>();

    /** With a focus, it takes all faults from there. */
    public FaultPicker(CheckedCluster cluster, FaultInjector injector, AdminActions adminActions, List<Fault> focus) {
        this.cluster = cluster;
        this.world = cluster.world;
        this.random = world.random;
        this.injector = injector;
        this.adminActions = adminActions;
        // A run with few kinds gets further into what each of them can do.
        double share = random.oneOf(15, 30, 60, 100) / 100.0;
        for (Fault fault : Fault.values()) {
            urn.addAll(Collections.nCopies(random.chance(share) ? fault.weight * random.oneOf(1, 1, 4) : 0, fault));
        }
        if (focus.stream().anyMatch(fault -> fault.weight > 0)) {
            urn.clear();
            focus.stream().filter(fault -> fault.weight > 0).forEach(urn::add);
        }
        ambushShare = random.oneOf(0, 30, 70) / 100.0;
        followUpShare = random.oneOf(0, 25, 50) / 100.0;
        world.listen(this);
    }

    /** Runs the cluster through so many rounds of faults. */
    public void runRounds(int rounds) {
        long gapNanosMax = random.oneOf(1, 4, 15) * SECOND;
        for (int round = 0; round < rounds; round++) {
            if (random.chance(ambushShare)) {
                ambushes.add(random.pick(List.of(ProtocolEvent.values())));
            } else {
                strike(victim());
            }
            cluster.runFor(random.scale(gapNanosMax / 50, gapNanosMax));
        }
        ambushes.clear();
    }

    @Override
    public void on(ProtocolEvent event, String node) {
        if (ambushes.contains(event) && random.chance(0.5)) {
            ambushes.remove(event);
            long nanos = random.chance(0.2) ? 0 : random.scale(10 * MICROSECOND, 30 * MILLISECOND);
            world.scheduler.after(nanos, () -> strike(random.chance(0.5) ? cluster.machine(node) : victim()));
        }
    }

    /** Mostly a machine that matters to a volume. */
    private Machine victim() {
        VolumeModel volume = random.pick(cluster.model.volumes);
        Pod pod = volume.pod();
        if (pod != null && random.chance(0.25)) {
            return pod.machine();
        }
        return !volume.inSync().isEmpty() && random.chance(0.6)
                ? random.pick(volume.inSync()).machine
                : random.pick(cluster.machines);
    }

    private void strike(Machine machine) {
        if (injector.stopped()) {
            return;
        }
        Fault fault = random.pick(urn);
        if (fault.byHand()) {
            adminActions.perform(fault, machine);
        } else {
            injector.inject(fault, machine);
        }
        if (random.chance(followUpShare)) {
            world.scheduler.after(random.scale(100 * MICROSECOND, SECOND), () -> strike(victim()));
        }
    }
}
