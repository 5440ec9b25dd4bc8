package io.stowage.csi.node;

import io.stowage.csi.Access;
import io.stowage.csi.PublishContext;
import io.stowage.csi.Refusal;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides whether a volume gets a filesystem. Finding no known filesystem is never enough.
 *
 * <p>mkfs runs in two cases only, and in both the start of the volume must read as zeros or as an unfinished mkfs:
 *
 * <ol>
 *   <li>The target reports that no block of the volume holds data.
 *   <li>The volume has our {@link FormatMarker}. That is written only in the first case, just before mkfs, and is erased before the
 *       volume is first handed to anyone. So all that is on such a volume came from an interrupted mkfs.
 * </ol>
 */
final class Formatter {
    private static final Logger LOG = LoggerFactory.getLogger(Formatter.class);

    private final String volume;
    private final Medium medium;
    private final PublishContext context;
    private final FormatMarker marker;

    Formatter(String volume, Medium medium, PublishContext context) {
        this.volume = volume;
        this.medium = medium;
        this.context = context;
        marker = new FormatMarker(medium, "mkfs", context.volumeUuid());
    }

    /** Returns the volume's filesystem, which is made first if that is safe. */
    Superblock ensureFilesystem(Access access) {
        byte[] start = medium.read(0);
        Optional<Superblock> found = Superblock.parse(start);
        if (found.filter(Superblock::finished).isEmpty()) {
            format(access, found.isPresent(), start);
            found = Superblock.parse(medium.read(0));
        }
        Superblock superblock = found.filter(Superblock::finished)
                .orElseThrow(() -> Refusal.unavailable("mkfs left no filesystem on volume " + volume));
        if (access.fsType().filter(type -> type != superblock.type()).isPresent()) {
            throw Refusal.precondition("volume " + volume + " holds " + superblock.type() + ", not "
                    + access.fsTypeOrDefault() + ". Set the PV's fsType to " + superblock.type());
        }
        eraseMarker();
        return superblock;
    }

    /** Must precede every use of the volume. */
    void eraseMarker() {
        marker.erase();
    }

    private void format(Access access, boolean startsUnfinished, byte[] start) {
        boolean interrupted = marker.present() && (startsUnfinished || Medium.isZeros(start));
        if (!interrupted && !marker.mediumIsBlank(start)) {
            String signature = medium.signature();
            throw refuse(
                    signature.isEmpty()
                            ? "it has been written to. If its superblock is damaged, repair it with e2fsck or xfs_repair"
                            : "it holds " + signature + ". Use it with volumeMode: Block");
        }
        if (context.formatted()) {
            throw refuse("its spec.formatted is set. If it is meant to be empty, unset that and start the pod anew");
        }
        if (access.readOnly()) {
            throw refuse("it is to be mounted read-only. Mount it for writing once");
        }
        if (!interrupted) {
            marker.write();
        }
        LOG.info("making {} on volume {}{}", access.fsTypeOrDefault(), volume, interrupted ? " again" : "");
        medium.makeFilesystem(access.fsTypeOrDefault(), !interrupted);
    }

    private Refusal refuse(String why) {
        return Refusal.precondition(
                "volume " + volume + " has no ext4 or xfs filesystem, and is not formatted because " + why);
    }
}
