package io.stowage.csi.node;

import io.stowage.csi.Access;
import io.stowage.csi.PublishContext;
import io.stowage.csi.Refusal;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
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
 *   <li>The volume has our marker. That is written only in the first case, just before mkfs, and is erased before the
 *       volume is first handed to anyone. So all that is on such a volume came from an interrupted mkfs.
 * </ol>
 *
 * <p>The marker is on the volume so that it follows it to another node. Its place and text are part of the stored
 * format.
 */
final class Formatter {
    private static final Logger LOG = LoggerFactory.getLogger(Formatter.class);
    /** Each mkfs wipes the last 128 KiB, and puts nothing just before them. */
    private static final long MARKER_BYTES_FROM_END = 256 << 10;

    private final String volume;
    private final Medium medium;
    private final PublishContext context;
    private final long markerOffset;
    private final byte[] marker;

    Formatter(String volume, Medium medium, PublishContext context) {
        this.volume = volume;
        this.medium = medium;
        this.context = context;
        markerOffset = medium.sizeBytes() - MARKER_BYTES_FROM_END;
        String text = "Stowage: the first mkfs of volume " + context.volumeUuid() + " has not finished.\n";
        marker = Arrays.copyOf(text.getBytes(StandardCharsets.US_ASCII), Medium.BLOCK_BYTES);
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
        if (Arrays.equals(medium.read(markerOffset), marker)) {
            medium.write(markerOffset, new byte[Medium.BLOCK_BYTES]);
        }
    }

    private void format(Access access, boolean startsUnfinished, byte[] start) {
        byte[] tail = medium.read(markerOffset);
        boolean interrupted = Arrays.equals(tail, marker) && (startsUnfinished || isZeros(start));
        // The marker's block may count as written after a power cut that lost the marker.
        boolean safe = interrupted || (isZeros(start) && isZeros(tail) && medium.unwritten(markerOffset));
        if (!safe) {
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
            medium.write(markerOffset, marker);
        }
        LOG.info("making {} on volume {}{}", access.fsTypeOrDefault(), volume, interrupted ? " again" : "");
        medium.makeFilesystem(access.fsTypeOrDefault(), !interrupted);
    }

    private Refusal refuse(String why) {
        return Refusal.precondition(
                "volume " + volume + " has no ext4 or xfs filesystem, and is not formatted because " + why);
    }

    private static boolean isZeros(byte[] block) {
        return Arrays.equals(block, new byte[Medium.BLOCK_BYTES]);
    }
}
