package io.stowage.simulator.faults;

import static io.stowage.simulator.oracle.Stamps.BLOCK;

import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.StoragePoolSpec;
import io.stowage.crds.VolumeSource;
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
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** What an administrator does to a cluster at the worst of times. */
public final class AdminActions {
    private static final int VOLUMES_MAX = 4;

    private final CheckedCluster cluster;
    private final World world;
    private final SeededRandom random;
    private final Admin admin;
    private final FaultInjector injector;
    private final Consumers consumers;
    private final SnapshotActions snapshots;

    public AdminActions(CheckedCluster cluster, Admin admin, FaultInjector injector, Consumers consumers) {
        this.cluster = cluster;
        this.world = cluster.world;
        this.random = world.random;
        this.admin = admin;
        this.injector = injector;
        this.consumers = consumers;
        this.snapshots = new SnapshotActions(cluster, admin, this);
    }

    boolean mayAddVolume() {
        return cluster.model.volumes.size() < VOLUMES_MAX;
    }

    public void createVolume() {
        createVolume((1L << 20) + (long) random.oneOf(0, 0, 1, 37) * BLOCK, null, null);
    }

    /** The source and the origin are null unless it is a clone. */
    public void createVolume(long bytes, @Nullable VolumeSource source, @Nullable VolumeModel origin) {
        int replicas = Math.min(
                random.oneOf(1, 2, 2, 3, 3, 3), cluster.storageMachines().size());
        BlockVolumeSpec spec = BlockVolumeSpec.of(bytes, replicas)
                .withMinReplicas(random.chance(0.2) ? random.between(1, replicas) : 1)
                .withReplaceAfter(random.pick(List.of("", "5s", "20s")))
                .withLocality(random.chance(0.25))
                .withSource(source);
        VolumeModel volume = admin.create(spec, origin);
        admin.attach(volume, random.pick(cluster.machines));
        consumers.serve(volume);
    }

    public void perform(Fault fault, Machine machine) {
        if (cluster.model.liveVolumes().isEmpty()) {
            createVolume();
        }
        VolumeModel volume = random.pick(cluster.model.liveVolumes());
        if (cluster.findResource(volume) != null && perform(fault, machine, volume)) {
            world.count(fault, volume.name + " " + machine);
        }
    }

    private boolean perform(Fault fault, Machine machine, VolumeModel volume) {
        BlockVolumeSpec spec = cluster.resource(volume).getSpec();
        switch (fault) {
            case FORCED_ATTACH -> admin.attach(volume, random.pick(cluster.machines));
            case DETACHED -> {
                admin.detach(volume);
                attachLater(volume);
            }
            case REPLICA_COUNT_CHANGED -> {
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
                machine.prepareToGiveUp();
                return closePool(machine, pool -> pool.withForget(true));
            }
            case SCRUB -> admin.scrub(volume);
            case DEVICE_DISCARDED -> {
                Client client = consumers.findClient(volume);
                return client != null && client.discardAll();
            }
            case VOLUME_DELETED -> {
                if (!mayAddVolume()) {
                    return false;
                }
                admin.delete(volume);
                createVolume();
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
            later(() -> reopen(machine));
        }
        return machine.hasPool;
    }

    void attachLater(VolumeModel volume) {
        later(() -> attachIfDetached(volume));
    }

    private void later(Runnable task) {
        world.scheduler.after(3 * injector.outage(), () -> {
            if (!injector.stopped()) {
                task.run();
            }
        });
    }

    /** Takes back what would keep the cluster from healing. A volume whose last copy was destroyed is deleted. */
    public void removeObstacles() {
        cluster.storageMachines().forEach(this::reopen);
        for (VolumeModel volume : cluster.model.volumes) {
            BlockVolume resource = cluster.findResource(volume);
            if (!volume.deleted() && volume.lostAllReplicas()) {
                world.cover(Coverage.LAST_COPY_DESTROYED);
                admin.delete(volume);
            } else if (volume.deleted()
                    ? resource != null && !resource.isMarkedForDeletion()
                    : snapshots.stranded(volume)) {
                admin.delete(volume);
            }
            attachIfDetached(volume);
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

    private void attachIfDetached(VolumeModel volume) {
        BlockVolume resource = cluster.findResource(volume);
        if (!volume.deleted() && resource != null && resource.getSpec().attachment() == null) {
            admin.attach(volume, random.pick(cluster.machines));
        }
    }
}
