package io.stowage.simulator.faults;

import static io.stowage.simulator.world.Scheduler.MILLISECOND;
import static io.stowage.simulator.world.Scheduler.SECOND;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.crds.Sizes;
import io.stowage.crds.StoragePool;
import io.stowage.resources.Resources;
import io.stowage.sim.SimDisk;
import io.stowage.simulator.oracle.CheckedCluster;
import io.stowage.simulator.oracle.ReplicaModel;
import io.stowage.simulator.oracle.Stamps;
import io.stowage.simulator.world.ControlPlane;
import io.stowage.simulator.world.Fault;
import io.stowage.simulator.world.Machine;
import io.stowage.simulator.world.Network;
import io.stowage.simulator.world.PoolFiller;
import io.stowage.simulator.world.SeededRandom;
import io.stowage.simulator.world.SimProcess;
import io.stowage.simulator.world.World;
import io.stowage.store.PoolSettings;
import io.stowage.store.checksums.Checksums;
import io.stowage.store.format.Geometry;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;

/** Breaks processes, disks and the network, each for the length of an outage. */
public final class FaultInjector {
    /** A pool's first superblock and the first copy of its journal lie below this offset. */
    private static final long FIRST_METADATA_BYTES = Geometry.END_BYTES + (long) PoolSettings.SMALL.journalBytesMin();

    private static final long KEEP_ALIVE_NANOS = 10 * SECOND;

    private static final Duration CLOCK_JUMP_MAX = Duration.ofDays(3650);

    public final Outages outages;
    public final EarlierCopyFaults earlierCopies;
    private final CheckedCluster cluster;
    private final World world;
    private final SeededRandom random;

    public FaultInjector(CheckedCluster cluster) {
        this.cluster = cluster;
        this.world = cluster.world;
        this.random = world.random;
        this.outages = new Outages(world);
        this.earlierCopies = new EarlierCopyFaults(cluster, outages);
    }

    /** Ends every outage that can be ended. Stalls, freezes and partitions end at their own time. */
    public void stopFaults() {
        outages.stop();
        world.log("the faults stop");
        cluster.control.commitFaults.clear();
        cluster.api.goDown(0);
        cluster.control.start();
        earlierCopies.removeClone();
        for (Machine machine : cluster.machines) {
            for (Machine disk : machine.withSecondDisk()) {
                disk.repairDisk();
                disk.resetHungDisk();
                disk.setDiskLatency(0);
                disk.filler.set(false);
                emptyHost(disk);
            }
            machine.startNow();
        }
    }

    void inject(Fault fault, Machine machine) {
        boolean injected = switch (fault.area) {
            case PROCESS -> breakProcess(fault, machine.host());
            case POWER -> cutPower(fault, machine.host());
            case DISK -> machine.hasPool && breakDisk(fault, machine);
            case EARLIER_COPY -> earlierCopies.begin(fault, machine);
            case NETWORK -> breakNetwork(fault, machine.host());
            case CONTROL -> breakControlPlane(fault);
            case ADMIN -> throw new IllegalArgumentException(fault + " is an administrator's action");
        };
        if (injected) {
            world.count(fault, machine);
        }
    }

    private boolean breakProcess(Fault fault, Machine machine) {
        if (!machine.running()) {
            return false;
        }
        switch (fault) {
            case AGENT_KILLED -> machine.kill(outages.nextNanos());
            case AGENT_STOPPED -> machine.stop(outages.nextNanos());
            case AGENT_FROZEN -> {
                return freeze(machine.agent().process);
            }
            default -> {
                cluster.machines.forEach(each -> each.kill(outages.nextNanos()));
                cluster.control.kill(outages.nextNanos());
            }
        }
        return true;
    }

    private boolean freeze(SimProcess process) {
        long nanos = outages.nextNanos();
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
                each.cutPower(outages.nextNanos());
            }
        }
        if (fault == Fault.POWER_CUT_ALL && random.chance(0.5)) {
            cluster.control.kill(outages.nextNanos());
        }
        return true;
    }

    private boolean breakDisk(Fault fault, Machine machine) {
        switch (fault) {
            case ROT, BAD_SECTOR -> {
                return damageData(machine, fault == Fault.ROT);
            }
            case METADATA_ROT -> {
                return damageMetadata(machine);
            }
            case POOL_FILLED -> {
                machine.filler.set(true);
                world.scheduler.after(4 * outages.nextNanos(), () -> machine.filler.set(false));
            }
            case HOST_FILLED -> {
                machine.disk().setHostFreeBytes(random.oneOf(0, 0, 16, 256) * 1024L);
                world.scheduler.after(4 * outages.nextNanos(), () -> emptyHost(machine));
            }
            case DISK_GROWN -> machine.disk().resize(largerSize(machine));
            case POOL_SIZE_RAISED -> {
                return raiseSize(machine);
            }
            case PASSING_DISK_ERRORS -> {
                machine.disk().interruptNext(random.between(0, 2));
                machine.disk().failNextReads(1);
            }
            case DISK_STALLED -> {
                machine.setDiskLatency(random.logUniform(20 * MILLISECOND, 3 * SECOND));
                world.scheduler.after(outages.nextNanos(), () -> machine.setDiskLatency(0));
            }
            case DISK_FAILED -> {
                machine.failDisk();
                world.scheduler.after(4 * outages.nextNanos(), machine::repairDisk);
            }
            case DISK_HUNG -> {
                machine.disk().hang();
                world.scheduler.after(10 * outages.nextNanos(), machine::resetHungDisk);
            }
            default -> machine.replaceDisk(outages.nextNanos());
        }
        return true;
    }

    private static void emptyHost(Machine machine) {
        machine.disk().setHostFreeBytes(Long.MAX_VALUE);
    }

    private long largerSize(Machine machine) {
        long bytes = machine.disk().sizeBytes();
        return Math.max(bytes, Math.min(bytes + random.between(1, 768) * 4096L, PoolFiller.DISK_BYTES_MAX));
    }

    private boolean raiseSize(Machine machine) {
        long bytes = largerSize(machine);
        Resources<StoragePool> pools = cluster.api.etcd.pools();
        if (pools.get(machine.poolName())
                .filter(pool ->
                        Math.max(pool.getSpec().fileSizeBytes(), pool.status().fileSizeBytes()) < bytes)
                .isEmpty()) {
            return false;
        }
        pools.edit(machine.poolName(), pool -> pool.withSpec(pool.getSpec().withSize(Sizes.format(bytes))));
        return true;
    }

    /** Damages one block of data. Tells the models of all replicas that may share it through a snapshot or a clone. */
    public boolean damageData(Machine machine, boolean readable) {
        SimDisk disk = machine.disk();
        List<Long> positions = disk.writtenPositions();
        for (int attempt = 0; attempt < 10 && !positions.isEmpty(); attempt++) {
            long position = random.pick(positions);
            Stamps.Place place = Stamps.placeOf(disk.readBlock(position), 0);
            int digest = Stamps.digests(Unpooled.wrappedBuffer(disk.readBlock(position)), 0)[0];
            boolean onShard = false;
            for (ReplicaModel replica : cluster.model.replicasOn(machine)) {
                onShard |= replica.rot(digest);
                if (place != null) {
                    replica.rot(place);
                }
            }
            if (place != null || onShard) {
                world.log("%s: %s goes bad", machine, onShard ? digest : place);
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
        // A pool that is still being formatted may have only one superblock, and could not survive its loss.
        List<Long> positions = machine.pool() == null
                ? List.of()
                : machine.disk().writtenPositions().stream()
                        .filter(position -> position < FIRST_METADATA_BYTES || isFirstCopyOfNode(machine, position))
                        .toList();
        for (int count = random.between(1, 5); count > 0 && !positions.isEmpty(); count--) {
            machine.disk().rot(random.pick(positions));
        }
        return !positions.isEmpty();
    }

    /** Its header has its own place. */
    private static boolean isFirstCopyOfNode(Machine machine, long position) {
        ByteBuf block = Unpooled.wrappedBuffer(machine.disk().readBlock(position));
        return block.getLong(Long.BYTES) * block.capacity() == position && Checksums.match(block, 0, block.capacity());
    }

    private boolean breakNetwork(Fault fault, Machine machine) {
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
            case STREAM_DELAYED, ASSIGNMENTS_DELAYED -> end.delay(outages.nextNanos());
            default -> end.damageNext();
        }
        // Damage is counted later, when a frame meets it.
        return fault != Fault.FRAME_DAMAGED;
    }

    private void partition(String host, boolean bothWays) {
        List<String> others = Stream.concat(
                        Stream.of(ControlPlane.HOST), cluster.machines.stream().map(machine -> machine.name))
                .filter(other -> !other.equals(host))
                .toList();
        String always = random.pick(others);
        double share = random.oneOf(0, 50, 100) / 100.0;
        boolean outwards = random.chance(0.5);
        long nanos = outages.nextNanos();
        for (String other : others) {
            if (other.equals(always) || random.chance(share)) {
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
        return Duration.ofSeconds(random.logUniform(1, CLOCK_JUMP_MAX.toSeconds()));
    }

    private boolean breakControlPlane(Fault fault) {
        ControlPlane control = cluster.control;
        ControlPlane.Instance instance = control.instance();
        if (instance == null) {
            return false;
        }
        switch (fault) {
            case CONTROL_PLANE_KILLED -> control.kill(outages.nextNanos());
            case CONTROL_PLANE_FROZEN -> {
                return freeze(instance.process);
            }
            case CLOCK_JUMPED_AHEAD -> control.jumpClock(clockJump());
            case CLOCK_JUMPED_BACK -> control.jumpClock(clockJump().negated());
            case API_SERVER_DOWN -> cluster.api.goDown(outages.nextNanos());
            case CACHES_STALE -> cluster.api.holdUpWatches(outages.nextNanos() / 4);
            default -> {
                // These faults are counted later, when a commit meets them.
                control.commitFaults.addAll(Collections.nCopies(random.between(1, 3), fault));
                return false;
            }
        }
        return true;
    }
}
