package io.stowage.disk;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import io.stowage.protocol.LunIdentity;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The node's block devices, as sysfs lists them. Every method may block.
 *
 * @param sys where sysfs is mounted
 * @param dev where the device nodes are
 * @param udev where udev keeps a file for each device
 */
public record BlockDevices(Path sys, Path dev, Path udev) {
    private static final Pattern STACKED_NAME = Pattern.compile("(mapper/|dm-|md|disk/by-id/(dm|md)-).*");

    public static BlockDevices ofThisNode() {
        return new BlockDevices(
                Path.of("/sys"), Path.of("/dev"), Mounts.ofThisNode().hostRoot().resolve("run/udev/data"));
    }

    /** Every disk and partition that could hold a pool. */
    public List<Path> candidates() throws IOException {
        try (Stream<Path> entries = Files.list(sys.resolve("class/block"))) {
            return entries.filter(entry -> !servedByStowage(entry))
                    .map(entry -> dev.resolve(entry.getFileName()))
                    .filter(Files::exists)
                    .sorted()
                    .toList();
        }
    }

    /** Whether the path is on a volume that Stowage itself serves: as a device, or as a file that may not exist yet. */
    public boolean isOnStowageLun(Path path) throws IOException {
        Path existing = path.toAbsolutePath();
        while (!Files.exists(existing)) {
            existing = requireNonNull(existing.getParent());
        }
        return servedByStowage(sys.resolve("dev/block").resolve(number(existing)));
    }

    /** MAJOR:MINOR of a device, or of the device that a file is on. */
    private static String number(Path path) throws IOException {
        long number = (Long) Files.getAttribute(path, DiskFile.isBlockDevice(path) ? "unix:rdev" : "unix:dev");
        long major = ((number >>> 8) & 0xFFF) | ((number >>> 32) & 0xFFFF_F000L);
        long minor = (number & 0xFF) | ((number >>> 12) & 0xFFFF_FF00L);
        return major + ":" + minor;
    }

    private Path entry(Path device) throws IOException {
        return DiskFile.isBlockDevice(device)
                ? sys.resolve("dev/block").resolve(number(device))
                : sys.resolve("class/block").resolve(device.getFileName());
    }

    public Optional<Path> diskOfPartition(Path device) throws IOException {
        Path entry = entry(device);
        return Files.exists(entry.resolve("partition"))
                ? Optional.of(dev.resolve(entry.resolve("..").toRealPath().getFileName()))
                : Optional.empty();
    }

    /** Why this device, or its disk, belongs to another device. The text is to follow the device's name. */
    public Optional<String> claim(Path device) throws IOException {
        Path entry = entry(device);
        for (Path part : List.of(entry, diskEntry(entry))) {
            List<Path> holders = list(part.resolve("holders"));
            if (!holders.isEmpty()) {
                return Optional.of(
                        "is a part of " + dev.resolve(holders.getFirst().getFileName()));
            }
            if (isMultipathPath(part)) {
                return Optional.of("is a path of a multipath device");
            }
        }
        return Optional.empty();
    }

    /** udev marks a multipath path as soon as it appears, before its multipath device has been assembled. */
    private boolean isMultipathPath(Path entry) {
        try {
            Path properties =
                    udev.resolve("b" + Files.readString(entry.resolve("dev")).strip());
            return Files.readAllLines(properties, ISO_8859_1).contains("E:DM_MULTIPATH_DEVICE_PATH=1");
        } catch (IOException e) {
            return false;
        }
    }

    /** Whether a path is one that md or the device mapper gives, whether or not it exists now. */
    public boolean namesStackedDevice(Path path) {
        return path.startsWith(dev)
                && STACKED_NAME.matcher(dev.relativize(path).toString()).matches();
    }

    public boolean isStacked(Path device) throws IOException {
        return !list(diskEntry(entry(device)).resolve("slaves")).isEmpty();
    }

    private static Path diskEntry(Path entry) {
        return Files.exists(entry.resolve("partition")) ? entry.resolve("..") : entry;
    }

    private static List<Path> list(Path directory) {
        try (Stream<Path> entries = Files.list(directory)) {
            return entries.toList();
        } catch (IOException e) {
            return List.of();
        }
    }

    /** Whether the device is a Stowage LUN, or is stacked on one by multipath, LVM, dm-crypt or RAID. */
    private static boolean servedByStowage(Path entry) {
        Path disk = diskEntry(entry);
        return hasOurVendor(disk) || list(disk.resolve("slaves")).stream().anyMatch(BlockDevices::servedByStowage);
    }

    private static boolean hasOurVendor(Path disk) {
        try {
            return Files.readString(disk.resolve("device/vendor")).strip().equals(LunIdentity.VENDOR);
        } catch (IOException e) {
            // Only SCSI disks are sure to have a vendor, and ours are SCSI disks.
            return false;
        }
    }
}
