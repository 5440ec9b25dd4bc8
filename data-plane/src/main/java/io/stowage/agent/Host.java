package io.stowage.agent;

import io.stowage.protocol.LunIdentity;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Facts about the machine. They come from filesystems in memory, so reading them does not block the data loop. */
final class Host {
    private static final Path DISKS = Path.of("/dev/disk/by-id");
    private static final Pattern PARTITION = Pattern.compile(".*-part\\d+");
    private static final int DISKS_MAX = 4096;

    private Host() {}

    static String bootId() throws IOException {
        return Files.readString(Path.of("/proc/sys/kernel/random/boot_id")).strip();
    }

    /**
     * The names of whole disks; a disk may have several. Stowage's own LUNs are left out: they come and go with every
     * pod.
     */
    static List<String> disks() {
        try (Stream<Path> links = Files.list(DISKS)) {
            return links.filter(link -> !PARTITION.matcher(link.toString()).matches() && !isOurLun(link))
                    .map(Path::toString)
                    .sorted()
                    .limit(DISKS_MAX)
                    .toList();
        } catch (IOException | UncheckedIOException e) {
            return List.of();
        }
    }

    private static boolean isOurLun(Path link) {
        try {
            Path vendor = Path.of("/sys/block", String.valueOf(link.toRealPath().getFileName()), "device/vendor");
            return Files.readString(vendor).strip().equals(LunIdentity.VENDOR);
        } catch (IOException e) {
            return false;
        }
    }
}
