package io.stowage.simulator;

import io.stowage.crds.AttachmentRequest;
import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.StoragePool;
import io.stowage.crds.StoragePoolSpec;
import io.stowage.resources.local.MemoryStore;
import java.util.function.UnaryOperator;

/** What people and Kubernetes do with the resources. */
final class Admin {
    private final Cluster cluster;
    private final World world;
    private final MemoryStore etcd;

    Admin(Cluster cluster) {
        this.cluster = cluster;
        this.world = cluster.world;
        this.etcd = cluster.api.etcd;
    }

    /** The origin is null unless it is a clone. */
    VolumeModel create(BlockVolumeSpec spec, VolumeModel origin) {
        VolumeModel volume = cluster.model.addVolume(spec.minReplicas(), origin);
        volume.sourceSnapshot = spec.source() == null ? "" : spec.source().snapshot();
        world.log("%s is to be created: %s", volume.name, spec);
        etcd.volumes().create(BlockVolume.of(volume.name, spec));
        return volume;
    }

    /** Does nothing while the resource is lost. */
    void change(VolumeModel volume, UnaryOperator<BlockVolumeSpec> change) {
        if (cluster.resource(volume) != null) {
            BlockVolumeSpec spec = etcd.volumes()
                    .edit(volume.name, live -> live.withSpec(change.apply(live.getSpec())))
                    .getSpec();
            volume.minReplicas = Math.min(volume.minReplicas, spec.minReplicas());
        }
    }

    /** Whatever it was attached to. */
    void attach(VolumeModel volume, Machine machine) {
        world.log("%s is to be attached to %s", volume.name, machine);
        change(volume, spec -> spec.withAttachment(new AttachmentRequest(machine.name, newName())));
    }

    void detach(VolumeModel volume) {
        change(volume, spec -> spec.withAttachment(null));
    }

    /** Returns the request, which the status repeats when the scrub has ended. */
    String scrub(VolumeModel volume) {
        String request = newName();
        change(volume, spec -> spec.withScrubRequest(request));
        return request;
    }

    void delete(VolumeModel volume) {
        world.log("%s is to be deleted", volume.name);
        volume.deleted = true;
        detach(volume);
        etcd.volumes().delete(volume.name);
    }

    void delete(BlockSnapshot snapshot) {
        cluster.model.deletedSnapshots.add(snapshot.name());
        etcd.snapshots().delete(snapshot.name());
    }

    void change(Machine machine, UnaryOperator<StoragePoolSpec> change) {
        StoragePool pool = etcd.pools().edit(machine.poolName(), live -> live.withSpec(change.apply(live.getSpec())));
        machine.givenUp |= pool.getSpec().forget();
    }

    String newName() {
        return Long.toHexString(world.dice.random.nextLong());
    }
}
