package io.stowage.operator.recovery;

import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.Names;
import io.stowage.crds.Snapshot;
import io.stowage.crds.VolumeRecord;
import io.stowage.resources.ResourceStore;
import io.stowage.resources.StoreException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Creates a resource for each recorded snapshot that has none. The planner then binds the two. */
final class LostSnapshots {
    private LostSnapshots() {}

    static List<Recovery.Outcome> recover(ResourceStore store) {
        // List volumes first. A resource is bound before its snapshot is recorded, so a new snapshot then cannot look
        // lost.
        List<BlockVolume> volumes = store.volumes().list();
        Set<String> bound = store.snapshots().list().stream()
                .map(snapshot -> snapshot.status().snapshotId())
                .collect(Collectors.toSet());
        List<Recovery.Outcome> outcomes = new ArrayList<>();
        for (BlockVolume volume : volumes) {
            VolumeRecord record = volume.status().record();
            if (record != null
                    && record.halted().isEmpty()
                    && volume.status().afterlife() != BlockVolumeStatus.Afterlife.HANDING_OVER) {
                record.snapshots().stream()
                        .filter(snapshot -> !snapshot.deleting() && !bound.contains(snapshot.id()))
                        .forEach(snapshot -> outcomes.add(remake(store, volume, snapshot)));
            }
        }
        return outcomes;
    }

    private static Recovery.Outcome remake(ResourceStore store, BlockVolume volume, Snapshot snapshot) {
        String spareName = "recovered-" + snapshot.id();
        try {
            for (String name : List.of(snapshot.name(), spareName)) {
                if (Names.validForVolume(name)
                        && represents(
                                store.snapshots().get(name).orElseGet(() -> create(store, name, volume, snapshot)),
                                volume,
                                snapshot)) {
                    return new Recovery.Outcome(
                            volume.name(),
                            name,
                            true,
                            name.equals(spareName)
                                    ? "restored under a new name, as its own is taken or unknown"
                                    : "restored");
                }
            }
            return new Recovery.Outcome(volume.name(), spareName, false, "its name belongs to another snapshot");
        } catch (StoreException e) {
            return new Recovery.Outcome(volume.name(), snapshot.name(), false, String.valueOf(e.getMessage()));
        }
    }

    private static BlockSnapshot create(ResourceStore store, String name, BlockVolume volume, Snapshot snapshot) {
        BlockSnapshot resource = BlockSnapshot.of(name, volume.name());
        resource.getMetadata().setAnnotations(Map.of(Names.RECOVERED_ANNOTATION, snapshot.id()));
        return store.snapshots().create(resource);
    }

    private static boolean represents(BlockSnapshot resource, BlockVolume volume, Snapshot snapshot) {
        String id = resource.status().snapshotId();
        return id.isEmpty()
                ? resource.getSpec().volume().equals(volume.name())
                        && !resource.failed()
                        && !resource.isMarkedForDeletion()
                : id.equals(snapshot.id());
    }
}
