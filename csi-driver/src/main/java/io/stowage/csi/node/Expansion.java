package io.stowage.csi.node;

import io.stowage.crds.Encryption;
import io.stowage.crds.Sizes;
import io.stowage.csi.Refusal;
import io.stowage.csi.node.host.KernelDevice;
import io.stowage.csi.node.host.Mounts;
import io.stowage.csi.node.host.Mounts.Mount;
import io.stowage.csi.node.host.Polls;
import io.stowage.csi.node.host.Programs;
import io.stowage.csi.node.host.Programs.Command;
import io.stowage.csi.node.host.ScsiDisk;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Grows a volume's SCSI disk, any mapping and its filesystem to the volume's new size, while they are in use. */
final class Expansion {
    private static final Logger LOG = LoggerFactory.getLogger(Expansion.class);
    /** The target learns of the new size a moment after the controller does. */
    private static final Duration SIZE_TIMEOUT = Duration.ofSeconds(15);

    private static final Duration RESCAN_PAUSE = Duration.ofSeconds(1);

    private final Programs programs;
    private final Mounts mounts;
    private final EncryptedVolumes encrypted;

    Expansion(Programs programs, Mounts mounts, EncryptedVolumes encrypted) {
        this.programs = programs;
        this.mounts = mounts;
        this.encrypted = encrypted;
    }

    /** Returns the size that the user has. {@code point} is where the volume is staged or published. */
    long expand(String volume, Path point, long requiredBytes, Map<String, String> secret) {
        ScsiDisk disk = Staging.liveDisk(volume)
                .filter(found -> isAt(found, point))
                .orElseThrow(() -> Refusal.notFound("volume " + volume + " is not mounted at " + point));
        encrypted.updatePassphrase(volume, disk, secret);
        long diskBytes = requiredBytes + Encryption.headerBytes(disk.mapping().isPresent());
        boolean grown = Polls.until(SIZE_TIMEOUT, RESCAN_PAUSE, () -> {
            disk.rescan(programs);
            return disk.sizeBytes() >= diskBytes;
        });
        if (!grown) {
            throw Refusal.unavailable("the agent still serves volume " + volume + " with "
                    + Sizes.format(disk.sizeBytes()) + ", not " + Sizes.format(diskBytes)
                    + "; see 'kubectl describe blockvolume " + volume + "'");
        }
        encrypted.fillDisk(disk);
        List<Mount> filesystems = mounts.of(disk).stream()
                .filter(mount -> mount.isFilesystemOf(disk))
                .toList();
        if (!filesystems.isEmpty()) {
            // The pod's own mount may be read-only.
            Mount writable = filesystems.stream()
                    .filter(mount -> !mount.readOnly())
                    .findFirst()
                    .orElseThrow(() -> Refusal.precondition("the filesystem of volume " + volume
                            + " is mounted read-only. It grows when it is next mounted for writing"));
            fillDisk(disk, writable.point());
        }
        long sizeBytes = disk.top().sizeBytes();
        LOG.info("volume {} has {} on this node", volume, Sizes.format(sizeBytes));
        return sizeBytes;
    }

    /** Grows the filesystem that is mounted for writing at {@code point}, if it is smaller than its disk. */
    void fillDisk(ScsiDisk disk, Path point) {
        KernelDevice device = disk.top();
        Medium medium = DiskMedium.of(programs, device);
        Superblock.parse(medium.read(0))
                .filter(superblock -> superblock.sizeBytes() < medium.sizeBytes())
                .map(superblock -> switch (superblock.type()) {
                    case EXT4 -> Command.of("resize2fs", device.path());
                    case XFS -> Command.of("xfs_growfs", "-d", point.toString());
                })
                .ifPresent(
                        command -> programs.check(command.within(Programs.LONG).on(device.path())));
    }

    private boolean isAt(ScsiDisk disk, Path point) {
        return mounts.at(point).filter(mount -> mount.uses(disk)).isPresent();
    }
}
