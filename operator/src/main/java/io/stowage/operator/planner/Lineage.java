package io.stowage.operator.planner;

import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.Names;
import io.stowage.operator.index.VolumeIndex;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The volumes and snapshots, as far as they refer to each other. Not thread-safe. */
final class Lineage {
    private final VolumeIndex volumes = new VolumeIndex();
    private final Map<String, BlockSnapshot> snapshots = new HashMap<>();
    /** By the name or the UUID of a volume. */
    private final Map<String, Set<String>> dependents = new HashMap<>();

    VolumeIndex volumes() {
        return volumes;
    }

    Optional<BlockSnapshot> snapshot(String name) {
        return Optional.ofNullable(snapshots.get(name));
    }

    /** The names of the snapshots whose state follows from that of the volume with this name or UUID. */
    Set<String> dependentsOf(String volume) {
        return dependents.getOrDefault(volume, Set.of());
    }

    /** The snapshots that are bound to a volume, by their UUIDs, oldest request first. */
    Map<String, BlockSnapshot> snapshotsOf(String volumeId) {
        Map<String, BlockSnapshot> found = new LinkedHashMap<>();
        for (String name : dependentsOf(volumeId)) {
            snapshot(name)
                    .filter(snapshot -> snapshot.status().volumeId().equals(volumeId))
                    .ifPresent(snapshot -> found.put(snapshot.status().snapshotId(), snapshot));
        }
        return found;
    }

    void setSnapshot(String name, Optional<BlockSnapshot> snapshot) {
        Set<String> keys = snapshot.map(Lineage::keys).orElse(Set.of());
        for (String key : snapshot(name).map(Lineage::keys).orElse(Set.of())) {
            if (!keys.contains(key)) {
                dependents.computeIfPresent(key, (_, names) -> names.remove(name) && names.isEmpty() ? null : names);
            }
        }
        keys.forEach(key ->
                dependents.computeIfAbsent(key, _ -> new LinkedHashSet<>()).add(name));
        snapshot.ifPresentOrElse(value -> snapshots.put(name, value), () -> snapshots.remove(name));
    }

    private static Set<String> keys(BlockSnapshot snapshot) {
        String volumeId = snapshot.status().volumeId();
        String volume = volumeId.isEmpty() ? snapshot.getSpec().volume() : volumeId;
        return snapshot.temporary()
                ? Set.copyOf(List.of(volume, Names.annotation(snapshot, Names.FOR_CLONE_ANNOTATION)))
                : Set.of(volume);
    }
}
