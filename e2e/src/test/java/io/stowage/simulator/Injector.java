package io.stowage.simulator;

import static io.stowage.simulator.Scheduler.MILLISECOND;
import static io.stowage.simulator.Scheduler.SECOND;

import io.stowage.sim.SimDisk;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;

/** Breaks processes, disks and the network, each for a time. */
final class Injector {
    /** The superblock, logs and table at the near end of a pool lie below this, and its data above. */
    private static final long FIRST_METADATA_BYTES = 1 << 20;

    private static final long KEEP_ALIVE_NANOS = 10 * SECOND;

    private static final Duration CLOCK_JUMP_MAX = Duration.ofDays(3650);

    final TimeTravel timeTravel;
    private final Cluster cluster;
    private final World world;
    private final Dice dice;
    private final long outageNanosMax;
    private long lastOutageEndNanos;
    private boolean calm;

    Injector(Cluster cluster) {
        this.cluster = cluster;
        this.world = cluster.world;
        this.dice = world.dice;
        this.timeTravel = new TimeTravel(cluster, this);
        this.outageNanosMax = dice.oneOf(1, 5, 20, 90) * SECOND;
    }

    boolean calm() {
        return calm;
    }

    long outage() {
        long nanos = dice.scale(outageNanosMax / 200, outageNanosMax);
        lastOutageEndNanos = Math.max(lastOutageEndNanos, world.now() + nanos);
        return nanos;
    }

    /** Until the last outage has ended, and the slowest disk has answered. */
    long nanosUntilQuiet() {
        return Math.max(0, lastOutageEndNanos - world.now()) + 60 * SECOND;
    }

    void resume() {
        calm = false;
    }

    /** Ends every outage that can be ended. Stalls, freezes and partitions run their course. */
    void calmDown() {
        calm = true;
        world.log("the faults stop");
        cluster.control.commitFaults.clear();
        cluster.api.goDown(0);
        cluster.control.start();
        timeTravel.removeClone();
        for (Machine machine : cluster.machines) {
            machine.mendDisk();
            machine.resetHungDisk();
            machine.setDiskLatency(0);
            machine.ballast.set(false);
            machine.startNow();
        }
    }

    void inject(Fault fault, Machine machine) {
        boolean struck = switch (fault.area) {
            case PROCESS -> hitProcess(fault, machine);
            case POWER -> cutPower(fault, machine);
            case DISK -> machine.hasPool && hitDisk(fault, machine);
            case PAST -> timeTravel.begin(fault, machine);
            case NETWORK -> hitNetwork(fault, machine);
            case CONTROL -> hitControl(fault);
            case BY_HAND -> throw new IllegalArgumentException(fault + " is a chore");
        };
        if (struck) {
            world.count(fault, machine);
        }
    }

    private boolean hitProcess(Fault fault, Machine machine) {
        if (machine.agent == null) {
            return false;
        }
        switch (fault) {
            case AGENT_KILLED -> machine.kill(outage());
            case AGENT_STOPPED -> machine.stop(outage());
            case AGENT_FROZEN -> {
                return freeze(machine.agent.program);
            }
            default -> {
                cluster.machines.forEach(each -> each.kill(outage()));
                cluster.control.kill(outage());
            }
        }
        return true;
    }

    private boolean freeze(Program program) {
        long nanos = outage();
        if (nanos > KEEP_ALIVE_NANOS && dice.chance(0.7)) {
            List<Network.Connection> connections = cluster.network.openOn(program.host);
            world.scheduler.after(KEEP_ALIVE_NANOS, () -> connections.forEach(Network.Connection::cut));
        }
        return program.freeze(nanos);
    }

    private boolean cutPower(Fault fault, Machine machine) {
        for (Machine each : cluster.machines) {
            if (each.equals(machine)
                    || fault == Fault.POWER_CUT_ALL
                    || (fault == Fault.POWER_CUT_SOME && dice.chance(0.5))) {
                world.log("%s loses power", each);
                each.cutPower(outage());
            }
        }
        if (fault == Fault.POWER_CUT_ALL && dice.chance(0.5)) {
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
                machine.ballast.set(true);
                world.scheduler.after(4 * outage(), () -> machine.ballast.set(false));
            }
            case DISK_STALLED -> {
                machine.setDiskLatency(dice.scale(20 * MILLISECOND, 3 * SECOND));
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
    boolean damageData(Machine machine, boolean readable) {
        SimDisk disk = machine.disk();
        List<Long> positions = disk.writtenPositions();
        for (int attempt = 0; attempt < 10 && !positions.isEmpty(); attempt++) {
            long position = dice.pick(positions);
            Stamps.Place place = Stamps.placeOf(disk.readBlock(position), 0);
            if (place != null) {
                world.log("%s: %s goes bad", machine, place);
                machine.replicas().forEach(replica -> replica.rot(place));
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
        for (int count = dice.between(1, 5); count > 0 && !positions.isEmpty(); count--) {
            machine.disk().rot(dice.pick(positions));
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
        Network.Connection connection = dice.pick(connections);
        Network.End end = watch || dice.chance(0.5) ? connection.server : connection.client;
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
        String surely = dice.pick(others);
        double share = dice.oneOf(0, 50, 100) / 100.0;
        boolean outwards = dice.chance(0.5);
        long nanos = outage();
        for (String other : others) {
            if (other.equals(surely) || dice.chance(share)) {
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
        return Duration.ofSeconds(dice.scale(1, CLOCK_JUMP_MAX.toSeconds()));
    }

    private boolean hitControl(Fault fault) {
        ControlPlane control = cluster.control;
        if (control.life == null) {
            return false;
        }
        switch (fault) {
            case CONTROL_PLANE_KILLED -> control.kill(outage());
            case CONTROL_PLANE_FROZEN -> {
                return freeze(control.life.program);
            }
            case CLOCK_JUMPED_AHEAD -> control.jumpClock(clockJump());
            case CLOCK_JUMPED_BACK -> control.jumpClock(clockJump().negated());
            case API_SERVER_DOWN -> cluster.api.goDown(outage());
            case CACHES_STALE -> cluster.api.holdUpWatches(outage() / 4);
            default -> {
                // Counted when a commit meets it.
                control.commitFaults.addAll(Collections.nCopies(dice.between(1, 3), fault));
                return false;
            }
        }
        return true;
    }
}
