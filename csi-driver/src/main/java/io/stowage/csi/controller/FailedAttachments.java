package io.stowage.csi.controller;

import io.stowage.crds.AttachmentRequest;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.NfsServers;
import io.stowage.crds.SharerRequest;
import io.stowage.resources.Event;
import io.stowage.resources.StoreException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Replaces a failed attachment when a pod on the same node waits for its volume. Kubernetes would not: it keeps the
 * VolumeAttachment from one pod to the next. Until such a pod comes, the failure stays in the volume's status.
 *
 * <p>The new attachment has another CHAP secret. So the old session never logs in again, and nothing that the old
 * filesystem has cached can reach the volume.
 */
final class FailedAttachments {
    private static final Logger LOG = LoggerFactory.getLogger(FailedAttachments.class);

    private final Cluster cluster;

    FailedAttachments(Cluster cluster) {
        this.cluster = cluster;
    }

    /** Sends no request unless an attachment has failed. */
    void sweep() {
        Map<String, Map<String, BlockVolume>> failedByNode = new HashMap<>();
        for (BlockVolume volume : cluster.cachedVolumes()) {
            AttachmentRequest request = volume.getSpec().attachment();
            String handle = request != null && NfsServers.isServers(request)
                    ? NfsServers.handleOf(volume.name())
                    : volume.name();
            volume.failedAttachments()
                    .keySet()
                    .forEach(node -> failedByNode
                            .computeIfAbsent(node, _ -> new HashMap<>())
                            .put(handle, volume));
        }
        failedByNode.forEach(this::sweep);
    }

    /** The volumes are by the handle that the attachment was made for. */
    private void sweep(String node, Map<String, BlockVolume> failed) {
        List<Cluster.Consumer> pods = cluster.consumersOn(node);
        for (Cluster.Consumer pod : pods) {
            if (pod.waiting()) {
                cluster.volumeOfClaim(pod.namespace(), pod.claim())
                        .map(failed::remove)
                        .ifPresent(volume -> renew(volume, node, announcement(pod, pods)));
            }
        }
    }

    private void renew(BlockVolume volume, String node, Event announcement) {
        try {
            cluster.publish(cluster.setSpec(volume, renewed(volume.getSpec(), node)), announcement);
        } catch (StoreException _) {
            LOG.debug("volume {} has changed; it is left to the next sweep", volume.name());
        }
    }

    private static BlockVolumeSpec renewed(BlockVolumeSpec spec, String node) {
        AttachmentRequest request = spec.attachment();
        return spec.sharerOn(node)
                .map(sharer -> spec.withSharer(SharerRequest.to(node, sharer.readOnly())))
                .orElseGet(() -> spec.withAttachment(
                        request != null && NfsServers.isServers(request)
                                ? NfsServers.attachmentOn(node)
                                : AttachmentRequest.to(node)));
    }

    private static Event announcement(Cluster.Consumer waiting, List<Cluster.Consumer> pods) {
        List<String> stranded = pods.stream()
                .filter(pod -> !pod.waiting()
                        && pod.namespace().equals(waiting.namespace())
                        && pod.claim().equals(waiting.claim()))
                .map(Cluster.Consumer::pod)
                .toList();
        String message = "the failed attachment is replaced for the pod " + waiting.namespace() + "/" + waiting.pod();
        return stranded.isEmpty()
                ? Event.normal("AttachmentReplaced", message)
                : Event.warning(
                        "AttachmentReplaced",
                        message + ". These pods get I/O errors until they are deleted: " + String.join(", ", stranded));
    }
}
