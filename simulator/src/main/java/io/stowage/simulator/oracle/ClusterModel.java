package io.stowage.simulator.oracle;

import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.Names;
import io.stowage.simulator.world.Machine;
import io.stowage.simulator.world.World;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/** What should be true of the cluster's data. Production code never reads it. */
public final class ClusterModel {
    public final List<VolumeModel> volumes = new ArrayList<>();

    public final Set<String> deletedSnapshots = new HashSet<>();

    /** Whether a node, by name, has the filesystem of a volume frozen. */
    private BiPredicate<String, String> frozen = (_, _) -> false;

    private final World world;
    private final Map<String, ReplicaModel> replicas = new LinkedHashMap<>();
    private final Map<Machine, StoreActivity> activities = new HashMap<>();
    private int lastChange;

    ClusterModel(World world) {
        this.world = world;
    }

    /** Changes are numbered across all volumes, so a clone and its origin never write the same bytes. */
    public int nextChange() {
        return ++lastChange;
    }

    public int lastChange() {
        return lastChange;
    }

    public StoreActivity activityOn(Machine machine) {
        return activities.computeIfAbsent(machine, _ -> new StoreActivity());
    }

    /** The origin is null unless the volume is a clone. */
    public VolumeModel addVolume(BlockVolumeSpec spec, @Nullable VolumeModel origin) {
        VolumeModel volume = new VolumeModel(world, this, volumes.size() + 1, spec, origin);
        volumes.add(volume);
        return volume;
    }

    /** A snapshot that was recovered after its volume's deletion names the volume's holder. */
    public VolumeModel volumeOf(BlockSnapshot snapshot) {
        String name = snapshot.getSpec().volume();
        return volumes.stream()
                .filter(volume -> volume.name.equals(name))
                .findFirst()
                .orElseGet(() -> volumeWithId(Names.heldId(name)));
    }

    VolumeModel volumeWithId(String id) {
        return volumes.stream()
                .filter(volume -> volume.placed() && volume.record().volumeId().equals(id))
                .findFirst()
                .orElseThrow();
    }

    public List<VolumeModel> liveVolumes() {
        return volumes.stream().filter(volume -> !volume.deleted()).toList();
    }

    @Nullable
    public ReplicaModel replica(String id) {
        return replicas.get(id);
    }

    public List<ReplicaModel> replicasOn(Machine machine) {
        return replicas.values().stream()
                .filter(replica -> replica.machine.equals(machine) && !replica.destroyed())
                .toList();
    }

    /**
     * The model of a replica that a pool is creating. A repeated creation keeps the first model, so that it is caught
     * if it wipes data.
     */
    ReplicaModel creating(String id, String volumeId, Machine machine, int shard) {
        ReplicaModel before = replicas.get(id);
        if (before != null && !before.deleted() && !before.destroyed()) {
            return before;
        }
        VolumeModel volume = volumeWithId(volumeId);
        ReplicaModel replica = new ReplicaModel(world, id, machine, volume, shard);
        replicas.put(id, replica);
        return replica;
    }

    /** The replica is back with a copy of its disk, and replaces any that was created under its id since. */
    public void restore(ReplicaModel replica) {
        replicas.put(replica.id, replica);
    }

    void askForFreezes(BiPredicate<String, String> frozenOnNode) {
        frozen = frozenOnNode;
    }

    boolean isFrozen(String node, String volumeName) {
        return frozen.test(node, volumeName);
    }

    /** Runs after every step. */
    void check() {
        for (int i = 0; i < volumes.size(); i++) {
            volumes.get(i).check();
        }
    }
}
