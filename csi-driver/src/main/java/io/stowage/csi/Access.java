package io.stowage.csi;

import io.stowage.csi.v1.VolumeCapability;
import io.stowage.csi.v1.VolumeCapability.AccessMode.Mode;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * A volume capability that the driver supports.
 *
 * @param fsType empty for a raw block device, and where the caller leaves the choice to the driver
 * @param onePod ReadWriteOncePod
 * @param manyNodes ReadWriteMany or ReadOnlyMany
 */
public record Access(
        boolean block,
        Optional<FsType> fsType,
        List<String> mountOptions,
        boolean readOnly,
        boolean onePod,
        boolean manyNodes) {
    /** Options that would make mount do something other than mount the volume. */
    private static final Set<String> OPERATIONS = Set.of("bind", "rbind", "move", "remount", "loop");

    /** Throws a {@link Refusal} if the driver does not support it. */
    public static Access of(VolumeCapability capability) {
        Mode mode = capability.getAccessMode().getMode();
        if (!capability.hasBlock() && !capability.hasMount()) {
            throw Refusal.invalid("a volume capability with the access type block or mount is required");
        }
        checkMode(mode);
        String fsType = capability.getMount().getFsType();
        List<String> options = capability.getMount().getMountFlagsList().stream()
                // A comma within quotes, as in an SELinux context, separates nothing.
                .flatMap(flag -> Arrays.stream(flag.split(",(?=[^\"]*(\"[^\"]*\"[^\"]*)*$)", -1)))
                .map(String::strip)
                .filter(option -> !option.isEmpty())
                .toList();
        options.stream().filter(OPERATIONS::contains).findFirst().ifPresent(option -> {
            throw Refusal.invalid("the mount option '" + option + "' is not allowed; remove it from mountOptions");
        });
        return new Access(
                capability.hasBlock(),
                fsType.isEmpty() ? Optional.empty() : Optional.of(FsType.parse(fsType)),
                options,
                mode == Mode.SINGLE_NODE_READER_ONLY || mode == Mode.MULTI_NODE_READER_ONLY || options.contains("ro"),
                mode == Mode.SINGLE_NODE_SINGLE_WRITER,
                mode == Mode.MULTI_NODE_MULTI_WRITER || mode == Mode.MULTI_NODE_READER_ONLY);
    }

    /** The filesystem that a new volume gets. */
    public FsType fsTypeOrDefault() {
        return fsType.orElse(FsType.EXT4);
    }

    /** Whether the volume's files are served to its nodes over NFS. */
    public boolean overNfs() {
        return manyNodes && !block;
    }

    /** NFS-Ganesha derives the file handles of XFS from the number of its disk, so they would go stale at each move. */
    public void checkFitsNfs(Optional<FsType> ofClass) {
        if (overNfs() && fsType.or(() -> ofClass).orElse(FsType.EXT4) != FsType.EXT4) {
            throw Refusal.invalid(
                    "a filesystem with ReadWriteMany or ReadOnlyMany must be ext4: use a StorageClass without fsType xfs");
        }
    }

    private static void checkMode(Mode mode) {
        if (mode == Mode.UNKNOWN || mode == Mode.UNRECOGNIZED) {
            throw Refusal.invalid("a known access mode is required");
        }
        if (mode == Mode.MULTI_NODE_SINGLE_WRITER) {
            throw Refusal.invalid("one writer among many readers is not supported: use ReadWriteMany or ReadOnlyMany");
        }
    }
}
