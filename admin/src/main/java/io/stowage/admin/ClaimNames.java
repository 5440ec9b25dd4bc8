package io.stowage.admin;

import io.fabric8.kubernetes.api.model.ObjectReference;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.stowage.admin.text.Table;
import io.stowage.crds.BackupMarks;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.Names;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The claims to show beside volumes. A PersistentVolume knows best, since a claim may have been deleted or bound by
 * hand. A volume without one that we may see has the claim that it was made for.
 *
 * @param byVolume NAMESPACE/NAME by the volume's name
 */
public record ClaimNames(Map<String, String> byVolume) {
    public static ClaimNames of(List<BlockVolume> volumes, Claims claims) {
        return of(volumes, claims.persistentVolumes());
    }

    public static ClaimNames of(List<BlockVolume> volumes, List<PersistentVolume> persistentVolumes) {
        Map<String, String> byVolume = new HashMap<>();
        volumes.forEach(volume -> byVolume.put(volume.name(), Names.annotation(volume, BackupMarks.CLAIM)));
        persistentVolumes.forEach(each -> byVolume.remove(Claims.handleOf(each)));
        for (PersistentVolume persistentVolume : persistentVolumes) {
            ObjectReference claim = persistentVolume.getSpec().getClaimRef();
            if (claim != null
                    && !List.of("Released", "Failed")
                            .contains(persistentVolume.getStatus().getPhase())) {
                byVolume.put(Claims.handleOf(persistentVolume), claim.getNamespace() + "/" + claim.getName());
            }
        }
        byVolume.values().removeIf(String::isEmpty);
        return new ClaimNames(Map.copyOf(byVolume));
    }

    /** It does not warn of missing rights, since nothing depends on these names. */
    public static ClaimNames of(List<BlockVolume> volumes, Cluster cluster) {
        return of(volumes, new Claims(cluster, _ -> {}));
    }

    public static ClaimNames in(Cluster cluster) {
        return of(cluster.store().volumes().list(), cluster);
    }

    /** For a table. */
    public String cell(String volume) {
        return byVolume.getOrDefault(volume, Table.NONE);
    }

    /** For a sentence, as in {@code pvc-1f3 (shop/orders)}. */
    public String title(String volume) {
        return byVolume.containsKey(volume) ? volume + " (" + byVolume.get(volume) + ")" : volume;
    }
}
