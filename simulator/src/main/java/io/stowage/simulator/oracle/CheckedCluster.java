package io.stowage.simulator.oracle;

import static java.util.Objects.requireNonNull;

import io.stowage.crds.BlockVolume;
import io.stowage.simulator.world.Cluster;
import io.stowage.simulator.world.ClusterSettings;
import io.stowage.simulator.world.Invariant;
import io.stowage.simulator.world.Machine;
import io.stowage.simulator.world.World;
import org.jspecify.annotations.Nullable;

/** A cluster that is checked against the model after every step. */
public final class CheckedCluster extends Cluster {
    public final ClusterModel model;

    private final RetirementCheck retirements;
    private final GroupCheck groups;
    private long writesSeen;

    public CheckedCluster(World world, int nodesWithPools, int nodesWithout) {
        this(world, new ClusterModel(world), nodesWithPools, nodesWithout);
    }

    private CheckedCluster(World world, ClusterModel model, int nodesWithPools, int nodesWithout) {
        super(world, ClusterSettings.of(nodesWithPools, nodesWithout), new ModelObserver(world, model));
        this.model = model;
        this.retirements = new RetirementCheck(world);
        this.groups = new GroupCheck(world, model);
        model.askForFreezes((node, volume) ->
                machine(node).running() && machine(node).agent().plugin.isFrozen(volume));
    }

    public BlockVolume resource(VolumeModel volume) {
        return requireNonNull(findResource(volume), () -> volume.name + " has no resource");
    }

    @Nullable
    public BlockVolume findResource(VolumeModel volume) {
        return api.etcd.volumes().get(volume.name).orElse(null);
    }

    /** The resource with the volume's record, which passes to a holder when a volume with snapshots is deleted. */
    @Nullable
    public BlockVolume recordResource(VolumeModel volume) {
        if (!volume.deleted() || !volume.placed()) {
            return findResource(volume);
        }
        return api.etcd.volumes().list().stream()
                .filter(other -> other.holder()
                        && other.volumeId().equals(volume.record().volumeId()))
                .findFirst()
                .orElse(findResource(volume));
    }

    @Override
    protected void beforeSteps() {
        followEtcd();
    }

    @Override
    protected void afterStep() {
        followEtcd();
        model.check();
    }

    /** Tells the model what has changed in etcd. */
    private void followEtcd() {
        if (writesSeen != api.etcd.writes()) {
            writesSeen = api.etcd.writes();
            for (VolumeModel volume : model.volumes) {
                BlockVolume resource = recordResource(volume);
                if (resource != null) {
                    checkCloneIsUnused(resource);
                    retirements.follow(resource);
                    volume.statusChanged(resource.status());
                }
            }
            groups.follow(api.etcd.snapshots().list());
        }
    }

    private void checkCloneIsUnused(BlockVolume volume) {
        Machine clone = clonedMachine();
        if (clone != null
                && volume.status().members().stream()
                        .anyMatch(member -> member.node().equals(clone.name))) {
            throw Invariant.NO_EARLIER_COPY_IS_USED.violated("%s has a replica on a cloned disk", volume.name());
        }
    }
}
