package io.stowage.csi.node;

import io.stowage.crds.Encryption;
import io.stowage.crds.Sizes;
import io.stowage.csi.Refusal;
import io.stowage.csi.node.host.KernelDevice;
import io.stowage.csi.node.luks.LuksHeader;
import io.stowage.csi.node.luks.Passphrase;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides whether an encrypted volume gets a new header: only if no block of it holds data, or if it has the {@link
 * FormatMarker} of an interrupted luksFormat. No passphrase, right or wrong, has a say in that.
 *
 * <p>{@code spec.formatted} has none either, since a raw volume has it set before its first stage.
 */
final class LuksFormatter {
    private static final Logger LOG = LoggerFactory.getLogger(LuksFormatter.class);

    private static final String PROGRAM = "luksFormat";

    private LuksFormatter() {}

    /** For a node of a shared volume that must leave the header to another. The marker goes only after the header is whole. */
    static void requireHeader(String volume, String volumeUuid, Medium disk, LuksHeader header) {
        if (!header.exists() || new FormatMarker(disk, PROGRAM, volumeUuid).present()) {
            throw Refusal.unavailable("volume " + volume
                    + " has no LUKS header yet. The node that was first attached for writing makes it");
        }
    }

    static void ensureHeader(
            String volume, String volumeUuid, Medium disk, LuksHeader header, Passphrase passphrase, boolean raw) {
        if (disk.sizeBytes() < Encryption.HEADER_BYTES + Sizes.VOLUME_BYTES_MIN) {
            throw Refusal.precondition("volume " + volume + " is too small for the "
                    + Sizes.format(Encryption.HEADER_BYTES) + " of an encryption header; expand it");
        }
        FormatMarker marker = new FormatMarker(disk, PROGRAM, volumeUuid);
        if (!marker.present()) {
            if (header.exists()) {
                return;
            }
            if (!marker.mediumIsBlank(disk.read(0))) {
                String signature = disk.signature();
                throw Refusal.precondition("volume " + volume + " has no LUKS header, and is not encrypted because "
                        + (signature.isEmpty()
                                ? "it has been written to. If its header is damaged, restore a snapshot or a backup"
                                : "it holds " + signature + ". Copy its data into a new encrypted claim"));
            }
            marker.write();
        }
        LOG.info("making a LUKS2 header on volume {}", volume);
        // A filesystem writes whole blocks, which are faster to encrypt. A raw device keeps the sectors of a plain one.
        header.format(passphrase, raw ? KernelDevice.SECTOR_BYTES : Medium.BLOCK_BYTES);
        marker.erase();
    }
}
