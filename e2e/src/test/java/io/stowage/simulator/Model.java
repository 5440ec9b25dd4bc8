package io.stowage.simulator;

import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.Names;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What should be true of the cluster's data. Production code never reads it. */
final class Model {
    final List<VolumeModel> volumes = new ArrayList<>();

    final Set<String> deletedSnapshots = new HashSet<>();

    /** Changes are numbered across all volumes, so a clone and its origin never write the same bytes. */
    int lastChange;

    private final World world;
    private final Map<String, ReplicaModel> replicas = new LinkedHashMap<>();

    Model(World world) {
        this.world = world;
    }

    /** The origin is null unless the volume is a clone. */
    VolumeModel addVolume(int minReplicas, VolumeModel origin) {
        VolumeModel volume = new VolumeModel(world, this, volumes.size() + 1, minReplicas, origin);
        volumes.add(volume);
        return volume;
    }

    /** A snapshot that was recovered after its volume's deletion names the volume's holder. */
    VolumeModel volumeOf(BlockSnapshot snapshot) {
        String name = snapshot.getSpec().volume();
        return volumes.stream()
                .filter(volume -> volume.name.equals(name))
                .findFirst()
                .orElseGet(() -> volumeWithId(Names.heldId(name)));
    }

    VolumeModel volumeWithId(String id) {
        return volumes.stream()
                .filter(volume ->
                        volume.record != null && volume.record.volumeId().equals(id))
                .findFirst()
                .orElseThrow();
    }

    List<VolumeModel> liveVolumes() {
        return volumes.stream().filter(volume -> !volume.deleted).toList();
    }

    ReplicaModel replica(String id) {
        return replicas.get(id);
    }

    List<ReplicaModel> replicasOn(Machine machine) {
        return replicas.values().stream()
                .filter(replica -> replica.machine.equals(machine) && !replica.destroyed)
                .toList();
    }

    /** An empty replica under a known id is harmless only if the first one never held anything. */
    ReplicaModel creating(String id, String volumeId, Machine machine) {
        ReplicaModel before = replicas.get(id);
        if (before != null && !before.deleted && !before.destroyed) {
            return before;
        }
        VolumeModel volume = volumeWithId(volumeId);
        ReplicaModel replica = new ReplicaModel(world, id, machine, volume);
        replicas.put(id, replica);
        return replica;
    }

    /** It is back with a copy of its disk, in place of any that was made under its id since. */
    void restore(ReplicaModel replica) {
        replicas.put(replica.id, replica);
    }

    /** Runs after every step. */
    void check() {
        for (int i = 0; i < volumes.size(); i++) {
            volumes.get(i).check();
        }
    }
}
