package io.stowage.csi.controller;

import io.stowage.crds.Attachment;
import io.stowage.crds.AttachmentRequest;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.Encryption;
import io.stowage.crds.Names;
import io.stowage.crds.VolumeRecord;
import io.stowage.csi.Access;
import io.stowage.csi.PublishContext;
import io.stowage.csi.Refusal;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Attaches volumes to nodes and detaches them. */
final class Attaching {
    private static final Logger LOG = LoggerFactory.getLogger(Attaching.class);

    private final Cluster cluster;
    private final Watches<BlockVolume> watches;

    Attaching(Cluster cluster, Watches<BlockVolume> watches) {
        this.cluster = cluster;
        this.watches = watches;
    }

    /** Returns once the node's agent serves the LUN. */
    PublishContext attach(String volumeId, String node, Access access) {
        try (var watch = watches.open(volumeId)) {
            BlockVolume requested =
                    Volumes.retrying(() -> requestAttachment(Volumes.require(cluster, volumeId), node, access));
            BlockVolume volume = watch.until(
                            requested,
                            v -> v.servingOn(node) || v.attachmentFailure().isPresent())
                    .orElseThrow(() -> Volumes.missing(volumeId));
            if (volume.servingOn(node)) {
                return new PublishContext(volume.volumeId(), volume.getSpec().formatted(), Encryption.of(volume));
            }
            // UNAVAILABLE, not a final error: the request stays in the spec, so the caller must still unpublish.
            throw volume.attachmentFailure()
                    .map(why -> Refusal.unavailable("volume " + volumeId + " cannot be served: " + why))
                    .orElseGet(() -> Volumes.notYet(volume, "attached to " + node));
        }
    }

    /** Waits only for the record, not for the agent, so it works while the node is dead. An empty node means any. */
    void detach(String volumeId, String node) {
        try (var watch = watches.open(volumeId)) {
            Optional<BlockVolume> stuck = Volumes.retrying(
                            () -> Volumes.find(cluster, volumeId).map(volume -> withdraw(volume, node)))
                    .flatMap(volume -> watch.until(volume, v -> !exportedBy(v, node)))
                    .filter(volume -> exportedBy(volume, node));
            if (stuck.isPresent()) {
                throw Volumes.notYet(stuck.get(), "detached");
            }
        }
    }

    private BlockVolume requestAttachment(BlockVolume volume, String node, Access access) {
        AttachmentRequest request = volume.getSpec().attachment();
        if (request == null || !request.node().equals(node)) {
            if (!Names.validForResource(node) || !cluster.hasNode(node)) {
                throw Refusal.notFound("there is no node named '" + node + "'");
            }
            if (request != null) {
                throw Refusal.precondition("volume " + volume.name() + " is attached to " + request.node());
            }
        }
        // A raw device counts as formatted, so that a later mount never runs mkfs over what its user wrote.
        boolean formatted = volume.getSpec().formatted() || access.block();
        if (request != null && formatted == volume.getSpec().formatted()) {
            return volume;
        }
        BlockVolume requested = cluster.setSpec(
                volume,
                volume.getSpec()
                        .withAttachment(request == null ? AttachmentRequest.to(node) : request)
                        .withFormatted(formatted));
        LOG.info("attaching volume {} to {}", volume.name(), node);
        return requested;
    }

    private BlockVolume withdraw(BlockVolume volume, String node) {
        AttachmentRequest request = volume.getSpec().attachment();
        if (request == null || !matchesNode(node, request.node())) {
            return volume;
        }
        BlockVolume withdrawn = cluster.setSpec(volume, volume.getSpec().withAttachment(null));
        LOG.info("detaching volume {} from {}", volume.name(), request.node());
        return withdrawn;
    }

    private static boolean exportedBy(BlockVolume volume, String node) {
        VolumeRecord record = volume.status().record();
        Attachment attachment = record == null ? null : record.attachment();
        return attachment != null && attachment.exported() && matchesNode(node, attachment.node());
    }

    private static boolean matchesNode(String nodeOrEmpty, String node) {
        return nodeOrEmpty.isEmpty() || nodeOrEmpty.equals(node);
    }
}
