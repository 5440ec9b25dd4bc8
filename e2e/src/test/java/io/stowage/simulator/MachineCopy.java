package io.stowage.simulator;

import io.stowage.crds.BlockVolume;
import io.stowage.sim.SimDisk;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A machine's disk at one instant, with what the model knows of it, and the ways to put it back. */
final class MachineCopy {
    private record Saved(long generation, long changes, Runnable restore) {}

    final Machine machine;
    private final Cluster cluster;
    private final SimDisk disk;
    private final SimDisk.Image image;
    private final String bootId;
    private final long step;
    private final long labelsStored;
    private final Map<ReplicaModel, Saved> replicas = new LinkedHashMap<>();
    private Runnable putBackScratch;
    private Agent suspended;

    MachineCopy(Cluster cluster, Machine machine) {
        this.cluster = cluster;
        this.machine = machine;
        disk = machine.disk();
        image = disk.image();
        bootId = machine.bootId();
        step = cluster.world.scheduler.steps();
        labelsStored = machine.labelsStored;
        putBackScratch = machine.storage.scratch().copy();
        for (ReplicaModel replica : machine.replicas()) {
            replicas.put(replica, new Saved(replica.generation, replica.changes, replica.save()));
        }
    }

    /** Whether a copy taken now would have just the generations that the model knows. */
    static boolean isPossible(Machine machine) {
        return !machine.diskFailed()
                && !machine.disk().hung()
                && machine.labelsBeingStored == 0
                && machine.replicas().stream().noneMatch(replica -> replica.earlier)
                && (machine.agent == null || !machine.hasPool || machine.pool() != null);
    }

    /**
     * Takes the agent along, as a snapshot of a virtual machine does. A running program cannot be copied, so it is
     * suspended, and a new one carries on. False if it cannot be suspended now.
     */
    boolean includeMemory() {
        Agent agent = machine.agent;
        if (agent == null || agent.stopping() || !agent.program.suspend()) {
            return false;
        }
        suspended = agent;
        suspended.closeLuns();
        cluster.network.openOn(machine.name).forEach(Network.Connection::cut);
        putBackScratch = machine.storage.scratch().setAside();
        machine.agent = null;
        machine.kill(0);
        return true;
    }

    /**
     * Whether the promises hold if it is put back now. They do not cover changes so recent that nobody has heard of a
     * generation after them.
     */
    boolean isCovered() {
        return sameDisk()
                && replicas.entrySet().stream().allMatch(entry -> isCovered(entry.getKey(), entry.getValue()))
                && machine.replicas().stream().allMatch(replica -> replicas.containsKey(replica) || !isNew(replica));
    }

    private boolean isCovered(ReplicaModel replica, Saved saved) {
        if (replica.owner != null || replica.deleted) {
            return true;
        }
        if (replica.generation == saved.generation()) {
            return replica.changes == saved.changes();
        }
        BlockVolume keeper = cluster.keeper(replica.volume);
        return !replica.volume.inSync.contains(replica)
                || keeper == null
                || keeper.status().replica(replica.id).orElseThrow().generation() > saved.generation();
    }

    /** An agent makes such a replica again under its id, which the model would take for the first one. */
    private static boolean isNew(ReplicaModel replica) {
        return replica.owner == null && !replica.deleted && replica.generation == 0;
    }

    boolean sameDisk() {
        return machine.disk().equals(disk) && !machine.diskFailedSince(step) && !disk.hung();
    }

    boolean sameBoot() {
        return machine.bootId().equals(bootId);
    }

    /** Whether the pool's log has moved on since. */
    boolean logMovedOn() {
        return machine.labelsStored > labelsStored;
    }

    /** Only the disk goes back. The agent is killed, and its scratch stays. */
    void putBackPool(long downNanos) {
        machine.kill(downNanos);
        putBackDisk();
        // The store takes it for a power cut, although the disk's cache is in the copy.
        machine.replicas().forEach(ReplicaModel::powerCut);
    }

    /** Behind the back of an agent that runs. */
    void putBackDisk() {
        image.writeTo(disk);
        restoreModel();
    }

    /** The machine boots from the copy. */
    void putBackNode(long downNanos) {
        putBackPool(downNanos);
        machine.cutPower(downNanos);
    }

    void putBackScratch(long downNanos) {
        machine.kill(downNanos);
        putBackScratch.run();
        machine.replicas().forEach(ReplicaModel::powerCut);
    }

    /** The agent goes on from where it was suspended. Returns the volumes that are attached to its node. */
    List<VolumeModel> resume() {
        machine.kill(0);
        image.resume();
        putBackScratch.run();
        restoreModel();
        machine.agent = suspended;
        List<VolumeModel> attached = new ArrayList<>();
        for (VolumeModel volume : cluster.model.liveVolumes()) {
            if (volume.record != null
                    && volume.record.attachment() != null
                    && volume.record.attachment().node().equals(machine.name)) {
                volume.resumedAttachmentIds.add(volume.record.attachment().id());
                attached.add(volume);
            }
        }
        cluster.world.scheduler.after(0, () -> {
            suspended.program.resume();
            suspended.program.execute(machine.ballast::poolOpened);
        });
        return attached;
    }

    void cloneTo(Machine other) {
        image.writeTo(other.disk());
    }

    private void restoreModel() {
        // The pool may now hold replicas that were deleted since.
        machine.givenUp = true;
        for (ReplicaModel replica : machine.replicas()) {
            if (!replicas.containsKey(replica)) {
                replica.destroyed = true;
            }
        }
        replicas.forEach((replica, saved) -> {
            saved.restore().run();
            replica.destroyed = false;
            replica.earlier = replica.generation > saved.generation();
            cluster.model.restore(replica);
        });
    }
}
