package io.stowage.simulator.faults;

import static java.util.Objects.requireNonNull;

import io.stowage.crds.Attachment;
import io.stowage.crds.BlockVolume;
import io.stowage.sim.SimDisk;
import io.stowage.simulator.oracle.CheckedCluster;
import io.stowage.simulator.oracle.ClusterModel;
import io.stowage.simulator.oracle.ReplicaModel;
import io.stowage.simulator.oracle.VolumeModel;
import io.stowage.simulator.world.Agent;
import io.stowage.simulator.world.Machine;
import io.stowage.simulator.world.Network;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A machine's disk at one instant, with what the model knows of it, and the ways to put it back. */
public final class MachineCopy {
    private record Saved(long generation, long changes, Runnable restore) {}

    public final Machine machine;
    private final CheckedCluster cluster;
    private final SimDisk disk;
    private final SimDisk.Image image;
    private final String bootId;
    private final long step;
    private final long labelsStored;
    private final Map<ReplicaModel, Saved> replicas = new LinkedHashMap<>();
    private Runnable putBackScratch;
    private @Nullable Agent suspended;

    public MachineCopy(CheckedCluster cluster, Machine machine) {
        this.cluster = cluster;
        this.machine = machine;
        disk = machine.disk();
        image = disk.image();
        bootId = machine.bootId();
        step = cluster.world.scheduler.steps();
        labelsStored = cluster.model.activityOn(machine).labelsStored();
        putBackScratch = machine.storage.scratch().copy();
        for (ReplicaModel replica : cluster.model.replicasOn(machine)) {
            replicas.put(replica, new Saved(replica.generation(), replica.changes(), replica.save()));
        }
    }

    /** Whether the model knows the generation of every replica on the disk, which it needs to judge a copy. */
    static boolean isPossible(ClusterModel model, Machine machine) {
        return !machine.diskFailed()
                && !machine.disk().hung()
                && model.activityOn(machine).labelsKnown()
                && model.replicasOn(machine).stream().noneMatch(replica -> replica.earlier())
                && (!machine.running() || !machine.hasPool || machine.pool() != null);
    }

    /**
     * Adds the agent's memory to the copy, as a snapshot of a virtual machine does. A running process cannot be copied,
     * so it is suspended, and a new one takes its place. Returns false if it cannot be suspended now.
     */
    public boolean includeMemory() {
        Agent agent = machine.running() ? machine.agent() : null;
        if (agent == null || agent.stopping() || !agent.process.suspend()) {
            return false;
        }
        suspended = agent;
        suspended.closeLuns();
        cluster.network.openOn(machine.name).forEach(Network.Connection::cut);
        putBackScratch = machine.storage.scratch().setAside();
        machine.setAgentAside();
        return true;
    }

    /**
     * Whether the promises hold if the copy is put back now. The engine cannot detect the loss of changes so recent
     * that no later generation has been reported.
     */
    public boolean isCovered() {
        return sameDisk()
                && replicas.entrySet().stream().allMatch(entry -> isCovered(entry.getKey(), entry.getValue()))
                && cluster.model.replicasOn(machine).stream()
                        .allMatch(replica -> replicas.containsKey(replica) || !isNew(replica));
    }

    private boolean isCovered(ReplicaModel replica, Saved saved) {
        if (replica.owner() != null || replica.deleted()) {
            return true;
        }
        if (replica.generation() == saved.generation()) {
            return replica.changes() == saved.changes();
        }
        BlockVolume recordResource = cluster.recordResource(replica.volume);
        return !replica.volume.members().contains(replica)
                || recordResource == null
                || recordResource.status().replica(replica.id).orElseThrow().generation() > saved.generation();
    }

    /**
     * Whether the replica has no generation yet. If it vanished, its agent would create it again under the same id, and
     * the model could not tell the two apart.
     */
    private static boolean isNew(ReplicaModel replica) {
        return replica.owner() == null && !replica.deleted() && replica.generation() == 0;
    }

    boolean sameDisk() {
        return machine.disk().equals(disk) && !machine.diskFailedSince(step) && !disk.hung();
    }

    boolean sameBoot() {
        return machine.bootId().equals(bootId);
    }

    /** Whether the pool's log has grown since the copy was taken. */
    boolean logMovedOn() {
        return cluster.model.activityOn(machine).labelsStored() > labelsStored;
    }

    /** Only the disk goes back. The agent is killed, and its scratch stays. */
    void putBackPool(long downNanos) {
        machine.kill(downNanos);
        putBackDisk();
        // The store treats this as a power cut, although the copy includes the disk's cache.
        cluster.model.replicasOn(machine).forEach(ReplicaModel::powerCut);
    }

    /** Puts back the disk while the agent keeps running. */
    public void putBackDisk() {
        image.writeTo(disk);
        restoreModel();
    }

    /** The machine boots from the copy. */
    public void putBackNode(long downNanos) {
        putBackPool(downNanos);
        machine.cutPower(downNanos);
    }

    void putBackScratch(long downNanos) {
        machine.kill(downNanos);
        putBackScratch.run();
        cluster.model.replicasOn(machine).forEach(ReplicaModel::powerCut);
    }

    /** The agent goes on from where it was suspended. Returns the volumes that are attached to its node. */
    public List<VolumeModel> resume() {
        machine.kill(0);
        image.resume();
        putBackScratch.run();
        restoreModel();
        Agent agent = requireNonNull(suspended, "the copy includes no memory");
        machine.putBackAgent(agent);
        List<VolumeModel> attached = new ArrayList<>();
        for (VolumeModel volume : cluster.model.liveVolumes()) {
            Attachment attachment = volume.placed() ? volume.record().attachment() : null;
            if (attachment != null && attachment.node().equals(machine.name)) {
                volume.resumedAttachmentIds.add(attachment.id());
                attached.add(volume);
            } else if (volume.placed()
                    && volume.record().sharers().stream()
                            .anyMatch(sharer -> sharer.node().equals(machine.name))) {
                attached.add(volume);
            }
        }
        cluster.world.scheduler.after(0, () -> {
            agent.process.resume();
            machine.filler.poolOpened();
        });
        return attached;
    }

    void cloneTo(Machine other) {
        image.writeTo(other.disk());
    }

    private void restoreModel() {
        // The pool may now hold replicas that were deleted since.
        machine.markGivenUp();
        for (ReplicaModel replica : cluster.model.replicasOn(machine)) {
            if (!replicas.containsKey(replica)) {
                replica.setDestroyed(true);
            }
        }
        replicas.forEach((replica, saved) -> {
            saved.restore().run();
            replica.putBackTo(saved.generation());
            cluster.model.restore(replica);
        });
    }
}
