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

/**
 * Picks the kinds of fault for a run, and when and where each is injected: at a random time, or right after a {@link
 * ProtocolEvent}.
 */
public final class FaultPicker implements ProtocolEvent.Listener {
    private final CheckedCluster cluster;
    private final World world;
    private final SeededRandom random;
    private final FaultInjector injector;
    private final AdminActions adminActions;

    /** Each kind of fault occurs as often as its weight. */
    private final List<Fault> weightedFaults = new ArrayList<>(List.of(Fault.STREAM_BROKEN));

    private final double armedShare;
    private final double followUpShare;
    private final List<ProtocolEvent> armedEvents = new ArrayList<>();

    /** If the focus names faults, only those are injected. */
    public FaultPicker(CheckedCluster cluster, FaultInjector injector, AdminActions adminActions, List<Fault> focus) {
        this.cluster = cluster;
        this.world = cluster.world;
        this.random = world.random;
        this.injector = injector;
        this.adminActions = adminActions;
        // A run with few kinds of fault repeats each more often, and so reaches deeper states.
        double share = random.oneOf(15, 30, 60, 100) / 100.0;
        for (Fault fault : Fault.values()) {
            weightedFaults.addAll(
                    Collections.nCopies(random.chance(share) ? fault.weight * random.oneOf(1, 1, 4) : 0, fault));
        }
        if (adminActions.volumes.shared()) {
            weightedFaults.addAll(Collections.nCopies(1 + weightedFaults.size() / 8, Fault.DETACHED));
        }
        if (focus.stream().anyMatch(fault -> fault.weight > 0)) {
            weightedFaults.clear();
            focus.stream().filter(fault -> fault.weight > 0).forEach(weightedFaults::add);
        }
        armedShare = random.oneOf(0, 30, 70) / 100.0;
        followUpShare = random.oneOf(0, 25, 50) / 100.0;
        world.listen(this);
    }

    /** Runs the cluster through so many rounds of faults. */
    public void runRounds(int rounds) {
        long gapNanosMax = random.oneOf(1, 4, 15) * SECOND;
        for (int round = 0; round < rounds; round++) {
            if (random.chance(armedShare)) {
                armedEvents.add(random.pick(List.of(ProtocolEvent.values())));
            } else {
                injectOne(pickMachine());
            }
            cluster.runFor(random.logUniform(gapNanosMax / 50, gapNanosMax));
        }
        armedEvents.clear();
    }

    @Override
    public void on(ProtocolEvent event, String node) {
        if (armedEvents.contains(event) && random.chance(0.5)) {
            armedEvents.remove(event);
            long nanos = random.chance(0.2) ? 0 : random.logUniform(10 * MICROSECOND, 30 * MILLISECOND);
            world.scheduler.after(nanos, () -> injectOne(random.chance(0.5) ? cluster.machine(node) : pickMachine()));
        }
    }

    /** Prefers the machines that run a volume's pod or have an in-sync replica. */
    private Machine pickMachine() {
        VolumeModel volume = random.pick(cluster.model.volumes);
        Pod pod = volume.pod();
        if (pod != null && random.chance(0.25)) {
            return pod.machine();
        }
        return !volume.inSync().isEmpty() && random.chance(0.6)
                ? random.pick(volume.members()).machine
                : random.pick(cluster.machines);
    }

    private void injectOne(Machine machine) {
        if (injector.outages.stopped()) {
            return;
        }
        Fault fault = random.pick(weightedFaults);
        if (fault.isAdminAction()) {
            adminActions.perform(fault, machine);
        } else {
            injector.inject(fault, machine);
        }
        if (random.chance(followUpShare)) {
            world.scheduler.after(random.logUniform(100 * MICROSECOND, SECOND), () -> injectOne(pickMachine()));
        }
    }
}
