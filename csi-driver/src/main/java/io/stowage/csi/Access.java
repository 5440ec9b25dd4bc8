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
 */
public record Access(
        boolean block, Optional<FsType> fsType, List<String> mountOptions, boolean readOnly, boolean onePod) {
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
                mode == Mode.SINGLE_NODE_READER_ONLY || options.contains("ro"),
                mode == Mode.SINGLE_NODE_SINGLE_WRITER);
    }

    /** The filesystem that a new volume gets. */
    public FsType fsTypeOrDefault() {
        return fsType.orElse(FsType.EXT4);
    }

    private static void checkMode(Mode mode) {
        String unsupported = switch (mode) {
            case SINGLE_NODE_WRITER, SINGLE_NODE_READER_ONLY, SINGLE_NODE_SINGLE_WRITER, SINGLE_NODE_MULTI_WRITER -> "";
            case MULTI_NODE_MULTI_WRITER, MULTI_NODE_SINGLE_WRITER -> "ReadWriteMany";
            case MULTI_NODE_READER_ONLY -> "ReadOnlyMany";
            case UNKNOWN, UNRECOGNIZED -> throw Refusal.invalid("a known access mode is required");
        };
        if (!unsupported.isEmpty()) {
            throw Refusal.invalid(unsupported + " is not supported: a Stowage volume is attached to one node at a"
                    + " time. Use ReadWriteOnce or ReadWriteOncePod");
        }
    }
}
