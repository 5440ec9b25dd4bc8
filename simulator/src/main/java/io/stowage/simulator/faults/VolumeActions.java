package io.stowage.simulator.faults;

import static io.stowage.simulator.oracle.Stamps.BLOCK;

import io.stowage.crds.Attachment;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.ParityScheme;
import io.stowage.crds.VolumeSource;
import io.stowage.simulator.oracle.CheckedCluster;
import io.stowage.simulator.oracle.VolumeModel;
import io.stowage.simulator.workload.Admin;
import io.stowage.simulator.workload.Consumers;
import io.stowage.simulator.world.Machine;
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

    /** What volumes get, at once or later. Null in a run of mirrors. */
    private final @Nullable ParityScheme parity;

    private final boolean shared;

    VolumeActions(CheckedCluster cluster, Admin admin, Outages outages, Consumers consumers, VolumeKinds kinds) {
        this.parity = kinds.parity();
        this.shared = kinds.shared();
        this.cluster = cluster;
        this.random = cluster.world.random;
        this.admin = admin;
        this.outages = outages;
        this.consumers = consumers;
    }

    boolean shared() {
        return shared;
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
                .withShared(shared)
                .withSource(source);
        VolumeModel volume = admin.create(
                parity != null && (source != null || random.chance(0.75)) ? withParity(spec, parity) : spec, origin);
        attachSome(volume);
        consumers.serve(volume);
    }

    private void attachSome(VolumeModel volume) {
        for (int count = shared ? random.between(2, 4) : 1; count > 0; count--) {
            attachOne(volume);
        }
    }

    void attachOne(VolumeModel volume) {
        Machine machine = random.pick(cluster.machines);
        if (shared && random.chance(0.15)) {
            admin.attachReadOnly(volume, machine);
        } else {
            admin.attach(volume, machine);
        }
    }

    /** Of a shared volume it mostly takes only one node, and that mostly the target's. */
    void detach(VolumeModel volume) {
        BlockVolume resource = cluster.resource(volume);
        List<String> nodes = resource.getSpec().attachedNodes();
        if (shared && nodes.size() > 1 && random.chance(0.9)) {
            admin.detach(
                    volume,
                    resource.status()
                            .attachment()
                            .filter(_ -> random.chance(0.7))
                            .map(Attachment::node)
                            .orElse(random.pick(nodes)));
            outages.undoLater(() -> {
                if (!volume.deleted()) {
                    attachOne(volume);
                }
            });
        } else {
            admin.detach(volume);
        }
        attachLater(volume);
    }

    private BlockVolumeSpec withParity(BlockVolumeSpec spec, ParityScheme scheme) {
        return spec.withParityScheme(scheme)
                .withMinReplicas(Math.min(spec.minReplicas(), scheme.replicas()))
                .withHotBudget(random.pick(List.of("64Ki", "64Ki", "256Ki", "")))
                .withFoldAfter(random.pick(List.of("1s", "1s", "1s", "5s", "never")));
    }

    /** Converts a mirror, or changes when the volume folds. Returns false in a run of mirrors. */
    boolean changeParity(VolumeModel volume) {
        ParityScheme scheme = parity;
        if (scheme != null) {
            admin.change(volume, spec -> withParity(spec, scheme));
        }
        return scheme != null;
    }

    void letFold(VolumeModel volume) {
        if (parity != null && !volume.deleted()) {
            admin.change(volume, spec -> spec.withFoldAfter("1s"));
        }
    }

    void attachLater(VolumeModel volume) {
        outages.undoLater(() -> attachIfDetached(volume));
    }

    void attachIfDetached(VolumeModel volume) {
        BlockVolume resource = cluster.findResource(volume);
        if (!volume.deleted()
                && resource != null
                && resource.getSpec().attachedNodes().isEmpty()) {
            attachSome(volume);
        }
    }
}
