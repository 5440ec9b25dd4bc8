package io.stowage.simulator.faults;

import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.StoragePoolSpec;
import io.stowage.simulator.oracle.CheckedCluster;
import io.stowage.simulator.oracle.VolumeModel;
import io.stowage.simulator.workload.Admin;
import io.stowage.simulator.workload.Client;
import io.stowage.simulator.workload.Consumers;
import io.stowage.simulator.world.Coverage;
import io.stowage.simulator.world.Fault;
import io.stowage.simulator.world.Machine;
import io.stowage.simulator.world.SeededRandom;
import io.stowage.simulator.world.World;
import java.util.function.UnaryOperator;

/** An administrator's actions, which are injected among the faults. */
public final class AdminActions {

    public final VolumeActions volumes;

    private final CheckedCluster cluster;
    private final World world;
    private final SeededRandom random;
    private final Admin admin;
    private final Outages outages;
    private final Consumers consumers;
    private final SnapshotActions snapshots;
    private final MoveActions moves;

    public AdminActions(CheckedCluster cluster, Admin admin, Outages outages, Consumers consumers, VolumeKinds kinds) {
        this.cluster = cluster;
        this.world = cluster.world;
        this.random = world.random;
        this.admin = admin;
        this.outages = outages;
        this.consumers = consumers;
        this.volumes = new VolumeActions(cluster, admin, outages, consumers, kinds);
        this.snapshots = new SnapshotActions(cluster, admin, volumes);
        this.moves = new MoveActions(cluster, admin);
    }

    public void perform(Fault fault, Machine machine) {
        if (cluster.model.liveVolumes().isEmpty()) {
            volumes.createVolume();
        }
        VolumeModel volume = random.pick(cluster.model.liveVolumes());
        if (cluster.findResource(volume) != null && perform(fault, machine, volume)) {
            world.count(fault, volume.name + " " + machine);
        }
    }

    private boolean perform(Fault fault, Machine machine, VolumeModel volume) {
        BlockVolumeSpec spec = cluster.resource(volume).getSpec();
        switch (fault) {
            case FORCED_ATTACH -> volumes.attachOne(volume);
            case DETACHED -> volumes.detach(volume);
            case REPLICA_COUNT_CHANGED -> {
                if (volumes.changeParity(volume)) {
                    return true;
                }
                int replicas = random.between(
                        spec.minReplicas(), cluster.storageMachines().size());
                admin.change(volume, live -> live.withReplicas(replicas));
                return replicas != spec.replicas();
            }
            case MIN_REPLICAS_CHANGED -> {
                int least = random.between(1, spec.replicas());
                admin.change(volume, live -> live.withMinReplicas(least));
                return least != spec.minReplicas();
            }
            case POOL_DRAINED -> {
                return closePool(machine, pool -> pool.withDrain(true));
            }
            case POOL_FORGOTTEN -> {
                // Until the control plane has noticed that a clone is gone, it would take that for the moved disk.
                return !machine.prepareToGiveUp() && closePool(machine, pool -> pool.withForget(true));
            }
            case REPLICA_MOVED -> {
                return moves.move(volume);
            }
            case REBALANCED -> {
                return moves.rebalance();
            }
            case SCRUB -> admin.scrub(volume);
            case DEVICE_DISCARDED -> {
                Client client = consumers.findClient(volume);
                return client != null && client.discardAll();
            }
            case VOLUME_DELETED -> {
                if (!volumes.mayAddVolume()) {
                    return false;
                }
                admin.delete(volume);
                volumes.createVolume();
            }
            default -> {
                return snapshots.perform(fault, volume);
            }
        }
        return true;
    }

    private boolean closePool(Machine machine, UnaryOperator<StoragePoolSpec> change) {
        if (machine.hasPool) {
            admin.change(machine, change);
            outages.undoLater(() -> reopen(machine));
        }
        return machine.hasPool;
    }

    /** Undoes what would keep the cluster from healing. Deletes the volumes that have lost all their replicas. */
    public void removeObstacles() {
        cluster.disks().forEach(this::reopen);
        for (VolumeModel volume : cluster.model.volumes) {
            BlockVolume resource = cluster.findResource(volume);
            if (!volume.deleted() && volume.lostAllReplicas()) {
                world.cover(Coverage.LAST_COPY_DESTROYED);
                admin.delete(volume);
            } else if (volume.deleted()
                    ? resource != null && !resource.isMarkedForDeletion()
                    : snapshots.isCloneWithoutSource(volume)) {
                admin.delete(volume);
            }
            volumes.attachIfDetached(volume);
            volumes.letFold(volume);
        }
        for (BlockSnapshot snapshot : cluster.api.etcd.snapshots().list()) {
            if (cluster.model.volumeOf(snapshot).lostAllReplicas()) {
                admin.delete(snapshot);
            }
        }
    }

    private void reopen(Machine machine) {
        admin.change(machine, pool -> pool.withDrain(false).withForget(false));
    }
}
