package io.stowage.simulator.faults;

import static io.stowage.simulator.oracle.Stamps.BLOCK;

import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.VolumeSource;
import io.stowage.simulator.oracle.CheckedCluster;
import io.stowage.simulator.oracle.VolumeModel;
import io.stowage.simulator.workload.Admin;
import io.stowage.simulator.workload.Consumers;
import io.stowage.simulator.world.SeededRandom;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Creates volumes of random shapes, and attaches volumes to random machines. */
public final class VolumeActions {
    private static final int VOLUMES_MAX = 4;

    private final CheckedCluster cluster;
    private final SeededRandom random;
    private final Admin admin;
    private final Outages outages;
    private final Consumers consumers;

    VolumeActions(CheckedCluster cluster, Admin admin, Outages outages, Consumers consumers) {
        this.cluster = cluster;
        this.random = cluster.world.random;
        this.admin = admin;
        this.outages = outages;
        this.consumers = consumers;
    }

    boolean mayAddVolume() {
        return cluster.model.volumes.size() < VOLUMES_MAX;
    }

    public void createVolume() {
        createVolume((1L << 20) + (long) random.oneOf(0, 0, 1, 37) * BLOCK, null, null);
    }

    /** The source and the origin are null unless it is a clone. */
    void createVolume(long bytes, @Nullable VolumeSource source, @Nullable VolumeModel origin) {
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

    void attachLater(VolumeModel volume) {
        outages.undoLater(() -> attachIfDetached(volume));
    }

    void attachIfDetached(VolumeModel volume) {
        BlockVolume resource = cluster.findResource(volume);
        if (!volume.deleted() && resource != null && resource.getSpec().attachment() == null) {
            admin.attach(volume, random.pick(cluster.machines));
        }
    }
}
