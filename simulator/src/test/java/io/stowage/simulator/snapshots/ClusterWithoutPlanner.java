package io.stowage.simulator.snapshots;

import static io.stowage.simulator.world.Scheduler.MICROSECOND;
import static io.stowage.simulator.world.Scheduler.SECOND;

import io.stowage.crds.BlockVolume;
import io.stowage.simulator.world.Cluster;
import io.stowage.simulator.world.ClusterSettings;
import io.stowage.simulator.world.Machine;
import io.stowage.simulator.world.Observer;
import io.stowage.simulator.world.World;
import java.util.Random;
import java.util.function.BooleanSupplier;

/**
 * Three fast machines of the simulator's world. The tests play the planner, so that they can ask for what it would refuse
 * or put off. They compare bytes themselves, so there is no oracle.
 */
final class ClusterWithoutPlanner extends Cluster {
    /** An outage that only {@link Machine#startNow} ends. */
    static final long UNTIL_STARTED = 1_000_000 * SECOND;

    private static final long WAIT_NANOS_MAX = 120 * SECOND;

    final Random random = world.random.generator;

    ClusterWithoutPlanner(long seed, long diskBytes) {
        super(new World(seed, null), new ClusterSettings(3, 0, diskBytes, 100 * MICROSECOND, false), Observer.NONE);
        awaitPools();
    }

    String newId() {
        return world.random.uuid().toString();
    }

    void awaitPools() {
        await("the pools to open", () -> machines.stream().allMatch(machine -> machine.pool() != null));
    }

    void await(String what, BooleanSupplier condition) {
        if (!runUntil(WAIT_NANOS_MAX, condition)) {
            throw new AssertionError("Waited in vain for " + what + "; "
                    + api.etcd.volumes().list().stream()
                            .map(BlockVolume::status)
                            .toList());
        }
    }
}
