package io.stowage.csi.controller;

import io.grpc.Status;
import io.stowage.crds.AttachmentRequest;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.NfsServers;
import io.stowage.crds.SharerRequest;
import io.stowage.csi.Access;
import io.stowage.csi.Refusal;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** How a publish and an unpublish change a volume's spec. The access mode decides which way a node uses it. Pure. */
final class PublishSpecs {
    private PublishSpecs() {}

    /** Refuses while the volume is in use in another way. */
    static BlockVolumeSpec add(BlockVolume volume, boolean forNfsServer, String node, Access access) {
        BlockVolumeSpec spec = volume.getSpec();
        AttachmentRequest attachment = spec.attachment();
        boolean servesNfs = attachment != null && NfsServers.isServers(attachment);
        if (access.overNfs()) {
            access.checkFitsNfs(Optional.empty());
            refuseIf(!servesNfs && !spec.attachedNodes().isEmpty(), volume);
            return spec.nfsClients().contains(node)
                    ? spec
                    : limited(spec.withShared(false)
                            .withNfsClients(Stream.concat(spec.nfsClients().stream(), Stream.of(node))
                                    .toList()));
        }
        // A raw device counts as formatted, so that a later mount never runs mkfs over what its user wrote.
        BlockVolumeSpec used = spec.withFormatted(spec.formatted() || access.block());
        if (access.manyNodes()) {
            refuseIf(attachment != null || !spec.nfsClients().isEmpty(), volume);
            if (spec.sharerOn(node)
                    .filter(sharer -> sharer.readOnly() != access.readOnly())
                    .isPresent()) {
                throw Refusal.exists(
                        "volume " + volume.name() + " is attached to " + node + " with another access mode");
            }
            return spec.sharerOn(node).isPresent()
                    ? used
                    : limited(used.withShared(true).withSharer(SharerRequest.to(node, access.readOnly())));
        }
        refuseIf(
                !spec.attachments().isEmpty()
                        || (!forNfsServer && !spec.nfsClients().isEmpty())
                        || (attachment != null && (!attachment.node().equals(node) || servesNfs != forNfsServer)),
                volume);
        return attachment != null
                ? used
                : used.withShared(false)
                        .withAttachment(forNfsServer ? NfsServers.attachmentOn(node) : AttachmentRequest.to(node));
    }

    private static void refuseIf(boolean inUse, BlockVolume volume) {
        if (inUse) {
            List<String> attached = volume.getSpec().attachedNodes();
            throw Refusal.precondition("volume " + volume.name() + " is attached to "
                    + String.join(", ", attached.isEmpty() ? volume.getSpec().nfsClients() : attached));
        }
    }

    private static BlockVolumeSpec limited(BlockVolumeSpec spec) {
        try {
            spec.validate();
            return spec;
        } catch (IllegalArgumentException e) {
            throw new Refusal(Status.Code.RESOURCE_EXHAUSTED, String.valueOf(e.getMessage()));
        }
    }

    /** A client's unpublish leaves the server's attachment alone, although they may be on one node. */
    static BlockVolumeSpec remove(BlockVolumeSpec spec, boolean forNfsServer, Predicate<String> nodes) {
        AttachmentRequest attachment = spec.attachment();
        BlockVolumeSpec left =
                attachment != null && nodes.test(attachment.node()) && NfsServers.isServers(attachment) == forNfsServer
                        ? spec.withAttachment(null)
                        : spec;
        return forNfsServer
                ? left
                : left.withAttachments(spec.attachments().stream()
                                .filter(sharer -> !nodes.test(sharer.node()))
                                .toList())
                        .withNfsClients(spec.nfsClients().stream()
                                .filter(nodes.negate())
                                .toList());
    }
}
