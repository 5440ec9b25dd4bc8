package io.stowage.simulator.faults;

import static io.stowage.simulator.world.Scheduler.MILLISECOND;
import static io.stowage.simulator.world.Scheduler.SECOND;

import io.stowage.sim.SimDisk;
import io.stowage.simulator.oracle.CheckedCluster;
import io.stowage.simulator.oracle.Stamps;
import io.stowage.simulator.world.ControlPlane;
import io.stowage.simulator.world.Fault;
import io.stowage.simulator.world.Machine;
import io.stowage.simulator.world.Network;
import io.stowage.simulator.world.SeededRandom;
import io.stowage.simulator.world.SimProcess;
import io.stowage.simulator.world.World;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;

/** Breaks processes, disks and the network, each for a time. */
public final class FaultInjector {
    /** The superblock, logs and table at the near end of a pool lie below this, and its data above. */
    private static final long FIRST_METADATA_BYTES = 1 << 20;

    private static final long KEEP_ALIVE_NANOS = 10 * SECOND;

    private static final Duration CLOCK_JUMP_MAX = Duration.ofDays(3650);

    public final EarlierCopyFaults earlierCopies;
    private final CheckedCluster cluster;
    private final World world;
    private final SeededRandom random;
    private final long outageNanosMax;
    private long lastOutageEndNanos;
    private boolean stopped;

    public FaultInjector(CheckedCluster cluster) {
        this.cluster = cluster;
        this.world = cluster.world;
        this.random = world.random;
        this.earlierCopies = new EarlierCopyFaults(cluster, this);
        this.outageNanosMax = random.oneOf(1, 5, 20, 90) * SECOND;
    }

    boolean stopped() {
        return stopped;
    }

    long outage() {
        long nanos = random.scale(outageNanosMax / 200, outageNanosMax);
        lastOutageEndNanos = Math.max(lastOutageEndNanos, world.now() + nanos);
        return nanos;
    }

    /** Until the last outage has ended, and the slowest disk has answered. */
    public long nanosUntilQuiet() {
        return Math.max(0, lastOutageEndNanos - world.now()) + 60 * SECOND;
    }

    public void resume() {
        stopped = false;
    }

    /** Ends every outage that can be ended. Stalls, freezes and partitions run their course. */
    public void stopFaults() {
        stopped = true;
        world.log("the faults stop");
        cluster.control.commitFaults.clear();
        cluster.api.goDown(0);
        cluster.control.start();
        earlierCopies.removeClone();
        for (Machine machine : cluster.machines) {
            machine.mendDisk();
            machine.resetHungDisk();
            machine.setDiskLatency(0);
            machine.filler.set(false);
            machine.startNow();
        }
    }

    void inject(Fault fault, Machine machine) {
        boolean struck = switch (fault.area) {
            case PROCESS -> hitProcess(fault, machine);
            case POWER -> cutPower(fault, machine);
            case DISK -> machine.hasPool && hitDisk(fault, machine);
            case PAST -> earlierCopies.begin(fault, machine);
            case NETWORK -> hitNetwork(fault, machine);
            case CONTROL -> hitControl(fault);
            case BY_HAND -> throw new IllegalArgumentException(fault + " is a chore");
        };
        if (struck) {
            world.count(fault, machine);
        }
    }

    private boolean hitProcess(Fault fault, Machine machine) {
        if (!machine.running()) {
            return false;
        }
        switch (fault) {
            case AGENT_KILLED -> machine.kill(outage());
            case AGENT_STOPPED -> machine.stop(outage());
            case AGENT_FROZEN -> {
                return freeze(machine.agent().process);
            }
            default -> {
                cluster.machines.forEach(each -> each.kill(outage()));
                cluster.control.kill(outage());
            }
        }
        return true;
    }

    private boolean freeze(SimProcess process) {
        long nanos = outage();
        if (nanos > KEEP_ALIVE_NANOS && random.chance(0.7)) {
            List<Network.Connection> connections = cluster.network.openOn(process.host);
            world.scheduler.after(KEEP_ALIVE_NANOS, () -> connections.forEach(Network.Connection::cut));
        }
        return process.freeze(nanos);
    }

    private boolean cutPower(Fault fault, Machine machine) {
        for (Machine each : cluster.machines) {
            if (each.equals(machine)
                    || fault == Fault.POWER_CUT_ALL
                    || (fault == Fault.POWER_CUT_SOME && random.chance(0.5))) {
                world.log("%s loses power", each);
                each.cutPower(outage());
            }
        }
        if (fault == Fault.POWER_CUT_ALL && random.chance(0.5)) {
            cluster.control.kill(outage());
        }
        return true;
    }

    private boolean hitDisk(Fault fault, Machine machine) {
        switch (fault) {
            case ROT, BAD_SECTOR -> {
                return damageData(machine, fault == Fault.ROT);
            }
            case METADATA_ROT -> {
                return damageMetadata(machine);
            }
            case POOL_FILLED -> {
                machine.filler.set(true);
                world.scheduler.after(4 * outage(), () -> machine.filler.set(false));
            }
            case DISK_STALLED -> {
                machine.setDiskLatency(random.scale(20 * MILLISECOND, 3 * SECOND));
                world.scheduler.after(outage(), () -> machine.setDiskLatency(0));
            }
            case DISK_FAILED -> {
                machine.failDisk();
                world.scheduler.after(4 * outage(), machine::mendDisk);
            }
            case DISK_HUNG -> {
                machine.disk().hang();
                world.scheduler.after(10 * outage(), machine::resetHungDisk);
            }
            default -> machine.replaceDisk(outage());
        }
        return true;
    }

    /** Every replica that may have the damaged block is told, since snapshots and clones share it. */
    public boolean damageData(Machine machine, boolean readable) {
        SimDisk disk = machine.disk();
        List<Long> positions = disk.writtenPositions();
        for (int attempt = 0; attempt < 10 && !positions.isEmpty(); attempt++) {
            long position = random.pick(positions);
            Stamps.Place place = Stamps.placeOf(disk.readBlock(position), 0);
            if (place != null) {
                world.log("%s: %s goes bad", machine, place);
                cluster.model.replicasOn(machine).forEach(replica -> replica.rot(place));
                if (readable) {
                    disk.rot(position);
                } else {
                    disk.makeUnreadable(position);
                }
                return true;
            }
        }
        return false;
    }

    private boolean damageMetadata(Machine machine) {
        // While a pool is being made, its first superblock may be its only one.
        List<Long> positions = machine.pool() == null
                ? List.of()
                : machine.disk().writtenPositions().stream()
                        .filter(position -> position < FIRST_METADATA_BYTES)
                        .toList();
        for (int count = random.between(1, 5); count > 0 && !positions.isEmpty(); count--) {
            machine.disk().rot(random.pick(positions));
        }
        return !positions.isEmpty();
    }

    private boolean hitNetwork(Fault fault, Machine machine) {
        if (fault == Fault.PARTITION || fault == Fault.PARTITION_ONE_WAY) {
            partition(machine.name, fault == Fault.PARTITION);
            return true;
        }
        boolean watch = fault == Fault.WATCH_BROKEN || fault == Fault.ASSIGNMENTS_DELAYED;
        List<Network.Connection> connections = cluster.network.openOn(machine.name).stream()
                .filter(connection -> connection.server.process.host.equals(ControlPlane.HOST) == watch)
                .toList();
        if (connections.isEmpty()) {
            return false;
        }
        Network.Connection connection = random.pick(connections);
        Network.End end = watch || random.chance(0.5) ? connection.server : connection.client;
        switch (fault) {
            case STREAM_BROKEN, WATCH_BROKEN -> connection.cut();
            case STREAM_DELAYED, ASSIGNMENTS_DELAYED -> end.delay(outage());
            default -> end.damageNext();
        }
        // A damaged frame is counted when there is one.
        return fault != Fault.FRAME_DAMAGED;
    }

    private void partition(String host, boolean bothWays) {
        List<String> others = Stream.concat(
                        Stream.of(ControlPlane.HOST), cluster.machines.stream().map(machine -> machine.name))
                .filter(other -> !other.equals(host))
                .toList();
        String surely = random.pick(others);
        double share = random.oneOf(0, 50, 100) / 100.0;
        boolean outwards = random.chance(0.5);
        long nanos = outage();
        for (String other : others) {
            if (other.equals(surely) || random.chance(share)) {
                world.log("%s is parted from %s for %d ms", host, other, nanos / MILLISECOND);
                if (bothWays || outwards) {
                    cluster.network.block(host, other, nanos);
                }
                if (bothWays || !outwards) {
                    cluster.network.block(other, host, nanos);
                }
            }
        }
    }

    private Duration clockJump() {
        return Duration.ofSeconds(random.scale(1, CLOCK_JUMP_MAX.toSeconds()));
    }

    private boolean hitControl(Fault fault) {
        ControlPlane control = cluster.control;
        ControlPlane.Instance instance = control.instance();
        if (instance == null) {
            return false;
        }
        switch (fault) {
            case CONTROL_PLANE_KILLED -> control.kill(outage());
            case CONTROL_PLANE_FROZEN -> {
                return freeze(instance.process);
            }
            case CLOCK_JUMPED_AHEAD -> control.jumpClock(clockJump());
            case CLOCK_JUMPED_BACK -> control.jumpClock(clockJump().negated());
            case API_SERVER_DOWN -> cluster.api.goDown(outage());
            case CACHES_STALE -> cluster.api.holdUpWatches(outage() / 4);
            default -> {
                // Counted when a commit meets it.
                control.commitFaults.addAll(Collections.nCopies(random.between(1, 3), fault));
                return false;
            }
        }
        return true;
    }
}
