package io.stowage.simulator;

import static io.stowage.simulator.Scheduler.MICROSECOND;
import static io.stowage.simulator.Scheduler.MILLISECOND;
import static io.stowage.simulator.Scheduler.SECOND;

import io.stowage.sim.SimDisk;
import io.stowage.sim.SimStorage;
import io.stowage.store.PoolSettings;
import java.time.Duration;
import java.util.List;

/** A node: its disk, its boots, and the agent that runs on it, if one does. */
final class Machine {
    static final String DISK_PATH = "/dev/pool";
    private static final long DISK_BYTES = 10 << 20;
    private static final long STOP_NANOS_MAX = 30 * SECOND;

    final String name;
    final boolean hasPool;
    final SimStorage storage;
    final Ballast ballast = new Ballast(this);
    final Inspections inspections = new Inspections();
    /** Its disk is a copy of another machine's, which the model does not follow. */
    boolean cloned;
    /** Runs before its disk is replaced, or its pool forgotten. */
    Runnable beforeGivingUp = () -> {};
    /** The sizes of the budgets that its next agent gets. */
    long commandBytes;

    long repairBytes;
    long labelsStored;
    /** It stays above zero after a crash, until the pool has been read again. */
    int labelsBeingStored;

    /** Null while it is down. */
    Agent agent;

    /** Its pool has failed or was forgotten at some time, so a target may have stopped waiting for it. */
    boolean givenUp;

    private final Cluster cluster;
    private final World world;
    private final Duration diskLatency;
    private int boots;
    private long startAtNanos;
    private boolean diskFailed;
    private long diskFailedStep = -1;

    Machine(Cluster cluster, String name, boolean hasPool) {
        this.cluster = cluster;
        this.world = cluster.world;
        this.name = name;
        this.hasPool = hasPool;
        this.storage = new SimStorage(world.dice.random, PoolSettings.SMALL);
        this.diskLatency = Duration.ofNanos(world.dice.scale(20 * MICROSECOND, 5 * MILLISECOND));
        storage.addDisk(DISK_PATH, DISK_BYTES).setLatency(diskLatency);
        // The smallest hold just one request of the greatest length.
        commandBytes = world.dice.oneOf(3400, 3400, 8192, 131_072) * 1024L;
        repairBytes = world.dice.oneOf(1100, 2300, 32_768) * 1024L;
    }

    String poolName() {
        return "pool-" + name;
    }

    String bootId() {
        return name + "-boot-" + boots;
    }

    SimDisk disk() {
        return storage.disk(DISK_PATH);
    }

    /** Null unless its pool is open. */
    WatchedPool pool() {
        return agent == null ? null : agent.pool();
    }

    void start() {
        if (agent == null) {
            world.log("%s starts", name);
            agent = new Agent(cluster, this);
        }
    }

    void kill(long downNanos) {
        endAgent(false);
        stayDown(downNanos);
    }

    /** As SIGTERM does, with the kill that follows if it takes too long. */
    void stop(long downNanos) {
        Agent stopping = agent;
        Runnable exit = () -> {
            if (stopping.equals(agent)) {
                kill(downNanos);
            }
        };
        stopping.stop(() -> world.scheduler.after(0, exit));
        world.scheduler.after(STOP_NANOS_MAX, exit);
    }

    void cutPower(long downNanos) {
        endAgent(true);
        storage.powerCut();
        boots++;
        replicas().forEach(ReplicaModel::powerCut);
        stayDown(downNanos);
    }

    void setDiskLatency(long nanos) {
        disk().setLatency(nanos == 0 ? diskLatency : Duration.ofNanos(nanos));
    }

    void failDisk() {
        diskFailed = true;
        givenUp = true;
        disk().fail();
        replicas().forEach(ReplicaModel::diskFailed);
    }

    /** A failed pool stays shut until its agent restarts, and then opens as after a power cut. */
    void mendDisk() {
        if (diskFailed) {
            kill(0);
            replicas().forEach(ReplicaModel::powerCut);
            disk().heal();
            diskFailed = false;
            diskFailedStep = world.scheduler.steps();
        }
    }

    /** Only a power cycle brings back a disk that has stopped answering. */
    void resetHungDisk() {
        if (disk().hung()) {
            cutPower(0);
        }
    }

    void replaceDisk(long downNanos) {
        beforeGivingUp.run();
        cutPower(downNanos);
        mendDisk();
        givenUp = true;
        replicas().forEach(replica -> replica.destroyed = true);
        storage.addDisk(DISK_PATH, DISK_BYTES).setLatency(diskLatency);
    }

    boolean diskFailedSince(long step) {
        return diskFailed || diskFailedStep >= step;
    }

    boolean diskFailed() {
        return diskFailed;
    }

    /** With the copies of snapshots. */
    List<ReplicaModel> replicas() {
        return cluster.model.replicasOn(this);
    }

    private void endAgent(boolean silently) {
        if (agent != null) {
            agent.program.kill();
            cluster.network.died(agent.program, silently);
            agent = null;
        }
        storage.kill();
    }

    private void stayDown(long nanos) {
        startAtNanos = Math.max(startAtNanos, world.now() + nanos);
        world.scheduler.at(startAtNanos, () -> {
            if (world.now() >= startAtNanos) {
                start();
            }
        });
    }

    void startNow() {
        startAtNanos = 0;
        start();
    }

    @Override
    public String toString() {
        return name;
    }
}
