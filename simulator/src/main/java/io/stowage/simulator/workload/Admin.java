package io.stowage.simulator.workload;

import io.stowage.crds.AttachmentRequest;
import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.SharerRequest;
import io.stowage.crds.StoragePool;
import io.stowage.crds.StoragePoolSpec;
import io.stowage.resources.local.MemoryStore;
import io.stowage.simulator.oracle.CheckedCluster;
import io.stowage.simulator.oracle.VolumeModel;
import io.stowage.simulator.world.Machine;
import io.stowage.simulator.world.World;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Edits the resources as users and Kubernetes do, and tells the model. */
public final class Admin {
    private final CheckedCluster cluster;
    private final World world;
    private final MemoryStore etcd;

    public Admin(CheckedCluster cluster) {
        this.cluster = cluster;
        this.world = cluster.world;
        this.etcd = cluster.api.etcd;
    }

    /** Creates a volume. The origin is null unless it is a clone. */
    public VolumeModel create(BlockVolumeSpec spec, @Nullable VolumeModel origin) {
        VolumeModel volume = cluster.model.addVolume(spec, origin);

        world.log("%s is to be created: %s", volume.name, spec);
        etcd.volumes().create(BlockVolume.of(volume.name, spec));
        return volume;
    }

    /** Does nothing while etcd has lost the volume's resource. */
    public void change(VolumeModel volume, UnaryOperator<BlockVolumeSpec> change) {
        if (cluster.findResource(volume) != null) {
            BlockVolumeSpec spec = etcd.volumes()
                    .edit(volume.name, live -> live.withSpec(change.apply(live.getSpec())))
                    .getSpec();
            volume.minReplicasChanged(spec.minReplicas());
        }
    }

    /** Forces the attachment, even if the volume is attached elsewhere. A shared volume gets one more. */
    public void attach(VolumeModel volume, Machine machine) {
        world.log("%s is to be attached to %s", volume.name, machine);
        change(
                volume,
                spec -> spec.shared()
                        ? spec.withSharer(new SharerRequest(machine.name, newName(), false))
                        : spec.withAttachment(new AttachmentRequest(machine.name, newName())));
    }

    public void attachReadOnly(VolumeModel volume, Machine machine) {
        world.log("%s is to be attached to %s, read-only", volume.name, machine);
        change(volume, spec -> spec.withSharer(new SharerRequest(machine.name, newName(), true)));
    }

    /** For a shared volume. */
    public void detach(VolumeModel volume, String node) {
        world.log("%s is to be detached from %s", volume.name, node);
        change(volume, spec -> spec.withoutSharer(node));
    }

    public void detach(VolumeModel volume) {
        change(volume, spec -> spec.withAttachment(null).withAttachments(List.of()));
    }

    /** Returns the request, which the status repeats when the scrub has ended. */
    public String scrub(VolumeModel volume) {
        String request = newName();
        change(volume, spec -> spec.withScrubRequest(request));
        return request;
    }

    public void delete(VolumeModel volume) {
        world.log("%s is to be deleted", volume.name);
        volume.markDeleted();
        detach(volume);
        etcd.volumes().delete(volume.name);
    }

    public void delete(BlockSnapshot snapshot) {
        cluster.model.deletedSnapshots.add(snapshot.name());
        etcd.snapshots().delete(snapshot.name());
    }

    public void change(Machine machine, UnaryOperator<StoragePoolSpec> change) {
        StoragePool pool = etcd.pools().edit(machine.poolName(), live -> live.withSpec(change.apply(live.getSpec())));
        if (pool.getSpec().forget()) {
            machine.markGivenUp();
        }
    }

    public String newName() {
        return Long.toHexString(world.random.generator.nextLong());
    }
}
