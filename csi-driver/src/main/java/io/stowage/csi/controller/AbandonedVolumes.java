package io.stowage.csi.controller;

import io.stowage.crds.BlockVolume;
import io.stowage.crds.VolumeRecord;
import io.stowage.resources.StoreException;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Deletes volumes whose provisioning nobody will finish. If the provisioner dies between CreateVolume and making the
 * PV, and the claim is deleted meanwhile, Kubernetes keeps no trace of the volume.
 *
 * <p>A volume is a candidate only until its PV has been seen once, and only while no target has ever opened it.
 */
final class AbandonedVolumes {
    /** namespace/name of the claim that the volume was made for. */
    static final String CLAIM = "stowage.io/claim";
    /** The UID of that claim, until the volume's PV is known to exist. */
    static final String PROVISIONING = "stowage.io/provisioning-for";

    private static final Logger LOG = LoggerFactory.getLogger(AbandonedVolumes.class);

    private final Cluster cluster;

    AbandonedVolumes(Cluster cluster) {
        this.cluster = cluster;
    }

    static void annotate(BlockVolume volume, String namespace, String claimName, String claimUid) {
        volume.getMetadata().setAnnotations(Map.of(CLAIM, namespace + "/" + claimName, PROVISIONING, claimUid));
    }

    void sweep() {
        for (BlockVolume volume : cluster.cachedVolumes()) {
            Map<String, String> annotations = volume.getMetadata().getAnnotations();
            String claimUid = annotations.get(PROVISIONING);
            String[] claim = annotations.getOrDefault(CLAIM, "").split("/", -1);
            if (claimUid == null || claim.length != 2 || volume.isMarkedForDeletion()) {
                continue;
            }
            try {
                if (mayHoldData(volume) || cluster.hasPersistentVolume(volume.name())) {
                    cluster.removeAnnotation(volume, PROVISIONING);
                } else if (cluster.claim(claim[0], claim[1])
                        .filter(found -> found.uid().equals(claimUid))
                        .isEmpty()) {
                    cluster.delete(volume);
                    LOG.info("deleted the unused volume {}: its claim is gone, and it has no PV", volume.name());
                }
            } catch (StoreException _) {
                LOG.debug("volume {} has changed; it is left to the next sweep", volume.name());
            }
        }
    }

    private static boolean mayHoldData(BlockVolume volume) {
        VolumeRecord record = volume.status().record();
        return !volume.getSpec().usingNodes().isEmpty()
                || Volumes.usedRaw(volume)
                || (record != null && record.targetCommits() > 0);
    }
}
