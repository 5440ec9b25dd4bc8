package io.stowage.simulator;

import static io.stowage.simulator.Stamps.BLOCK;

import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.StoragePoolSpec;
import io.stowage.crds.VolumeSource;
import java.util.List;
import java.util.function.UnaryOperator;

/** What an administrator does to a cluster at the worst of times. */
final class Chores {
    private static final int VOLUMES_MAX = 4;

    private final Cluster cluster;
    private final World world;
    private final Dice dice;
    private final Admin admin;
    private final Injector injector;
    private final Consumers consumers;
    private final SnapshotChores snapshots;

    Chores(Cluster cluster, Admin admin, Injector injector, Consumers consumers) {
        this.cluster = cluster;
        this.world = cluster.world;
        this.dice = world.dice;
        this.admin = admin;
        this.injector = injector;
        this.consumers = consumers;
        this.snapshots = new SnapshotChores(cluster, admin, this);
    }

    boolean mayAddVolume() {
        return cluster.model.volumes.size() < VOLUMES_MAX;
    }

    void createVolume() {
        createVolume((1L << 20) + (long) dice.oneOf(0, 0, 1, 37) * BLOCK, null, null);
    }

    /** The source and the origin are null unless it is a clone. */
    void createVolume(long bytes, VolumeSource source, VolumeModel origin) {
        int replicas =
                Math.min(dice.oneOf(1, 2, 2, 3, 3, 3), cluster.storageMachines().size());
        BlockVolumeSpec spec = BlockVolumeSpec.of(bytes, replicas)
                .withMinReplicas(dice.chance(0.2) ? dice.between(1, replicas) : 1)
                .withReplaceAfter(dice.pick(List.of("", "5s", "20s")))
                .withLocality(dice.chance(0.25))
                .withSource(source);
        VolumeModel volume = admin.create(spec, origin);
        admin.attach(volume, dice.pick(cluster.machines));
        consumers.serve(volume);
    }

    void perform(Fault fault, Machine machine) {
        if (cluster.model.liveVolumes().isEmpty()) {
            createVolume();
        }
        VolumeModel volume = dice.pick(cluster.model.liveVolumes());
        if (cluster.resource(volume) != null && perform(fault, machine, volume)) {
            world.count(fault, volume.name + " " + machine);
        }
    }

    private boolean perform(Fault fault, Machine machine, VolumeModel volume) {
        BlockVolumeSpec spec = cluster.resource(volume).getSpec();
        switch (fault) {
            case FORCED_ATTACH -> admin.attach(volume, dice.pick(cluster.machines));
            case DETACHED -> {
                admin.detach(volume);
                attachLater(volume);
            }
            case REPLICA_COUNT_CHANGED -> {
                int replicas = dice.between(
                        spec.minReplicas(), cluster.storageMachines().size());
                admin.change(volume, live -> live.withReplicas(replicas));
                return replicas != spec.replicas();
            }
            case MIN_REPLICAS_CHANGED -> {
                int least = dice.between(1, spec.replicas());
                admin.change(volume, live -> live.withMinReplicas(least));
                return least != spec.minReplicas();
            }
            case POOL_DRAINED -> {
                return closePool(machine, pool -> pool.withDrain(true));
            }
            case POOL_FORGOTTEN -> {
                machine.beforeGivingUp.run();
                return closePool(machine, pool -> pool.withForget(true));
            }
            case SCRUB -> admin.scrub(volume);
            case DEVICE_DISCARDED -> {
                return volume.client != null && volume.client.discardAll();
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
            if (!injector.calm()) {
                task.run();
            }
        });
    }

    /** Takes back what would keep the cluster from healing. A volume whose last copy was destroyed is deleted. */
    void tidyUp() {
        cluster.storageMachines().forEach(this::reopen);
        for (VolumeModel volume : cluster.model.volumes) {
            BlockVolume resource = cluster.resource(volume);
            if (!volume.deleted && volume.doomed()) {
                world.saw(Sight.LAST_COPY_DESTROYED);
                admin.delete(volume);
            } else if (volume.deleted
                    ? resource != null && !resource.isMarkedForDeletion()
                    : snapshots.stranded(volume)) {
                admin.delete(volume);
            }
            attachIfDetached(volume);
        }
        for (BlockSnapshot snapshot : cluster.api.etcd.snapshots().list()) {
            if (cluster.model.volumeOf(snapshot).doomed()) {
                admin.delete(snapshot);
            }
        }
    }

    private void reopen(Machine machine) {
        admin.change(machine, pool -> pool.withDrain(false).withForget(false));
    }

    private void attachIfDetached(VolumeModel volume) {
        BlockVolume resource = cluster.resource(volume);
        if (!volume.deleted && resource != null && resource.getSpec().attachment() == null) {
            admin.attach(volume, dice.pick(cluster.machines));
        }
    }
}
