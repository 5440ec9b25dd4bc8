package io.stowage.admin;

import io.stowage.crds.AttachmentRequest;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.SharerRequest;
import java.util.List;
import java.util.Optional;

/** How attaching and detaching change a volume's spec. Pure. */
final class AttachmentSpecs {
    private AttachmentSpecs() {}

    /** With {@code force}, whoever uses the volume now is fenced; of a shared volume, only whoever does so on that node. */
    static BlockVolumeSpec attach(BlockVolume volume, String node, boolean readOnly, boolean force) {
        BlockVolumeSpec spec = volume.getSpec();
        if (spec.shared()) {
            Optional<SharerRequest> existing = spec.sharerOn(node).filter(_ -> !force);
            if (existing.filter(sharer -> sharer.readOnly() != readOnly).isPresent()) {
                throw inUse(volume, node + (readOnly ? " for writing" : " read-only"));
            }
            BlockVolumeSpec changed = existing.isPresent() ? spec : spec.withSharer(SharerRequest.to(node, readOnly));
            UserError.check(changed::validate);
            return changed;
        }
        if (readOnly) {
            throw new UserError(
                    ErrorKind.INVALID,
                    "only a shared volume can be attached read-only; run 'stowage volume set " + volume.name()
                            + " --shared' first");
        }
        if (spec.usingNodes().isEmpty() || force) {
            return spec.withAttachment(AttachmentRequest.to(node)).withNfsClients(List.of());
        }
        if (!spec.attachedNodes().contains(node)) {
            throw inUse(volume, String.join(", ", spec.usingNodes()));
        }
        return spec;
    }

    private static UserError inUse(BlockVolume volume, String where) {
        return new UserError(
                ErrorKind.CONFLICT,
                "volume " + volume.name() + " is attached to " + where
                        + "; detach it first, or pass --force to cut off its user there");
    }

    static BlockVolumeSpec detachAll(BlockVolumeSpec spec) {
        return spec.withAttachment(null).withAttachments(List.of()).withNfsClients(List.of());
    }

    static BlockVolumeSpec detach(BlockVolumeSpec spec, String node) {
        AttachmentRequest attachment = spec.attachment();
        return spec.withoutSharer(node)
                .withAttachment(attachment != null && attachment.node().equals(node) ? null : attachment)
                .withNfsClients(spec.nfsClients().stream()
                        .filter(client -> !client.equals(node))
                        .toList());
    }
}
