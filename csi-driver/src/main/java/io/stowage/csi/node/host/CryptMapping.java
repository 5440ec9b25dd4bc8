package io.stowage.csi.node.host;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Pattern;

/**
 * The dm-crypt device that the plugin has opened on a volume's disk.
 *
 * @param mapName unique, since the mapping of an earlier attachment lives on while a pod holds it
 */
public record CryptMapping(Path directory, String number, String mapName) implements KernelDevice {
    private static final Path DEVICES = Path.of("/sys/block");
    private static final Pattern NAME = Pattern.compile("stowage-(.+)-[0-9a-f]{8}");

    public static String newName(String volume) {
        return "stowage-%s-%08x".formatted(volume, ThreadLocalRandom.current().nextInt());
    }

    /** Those of earlier attachments too. */
    public static List<CryptMapping> allOf(String volume) {
        return KernelFiles.list(DEVICES, "dm-*").stream()
                .flatMap(directory -> at(directory).stream())
                .filter(mapping ->
                        NAME.matcher(mapping.mapName()).replaceFirst("$1").equals(volume))
                .toList();
    }

    /** Empty for any other kind of device. {@code link} leads to the device's directory. */
    static Optional<CryptMapping> at(Path link) {
        String mapName = KernelFiles.read(link.resolve("dm/name"));
        if (!NAME.matcher(mapName).matches()
                || !KernelFiles.read(link.resolve("dm/uuid")).startsWith("CRYPT-")) {
            return Optional.empty();
        }
        try {
            Path directory = DEVICES.resolve(KernelFiles.name(link.toRealPath()));
            return Optional.of(new CryptMapping(directory, KernelFiles.read(directory.resolve("dev")), mapName));
        } catch (IOException _) {
            return Optional.empty(); // It has just been closed.
        }
    }

    /** Whether its disk has been removed, so that all its I/O fails. */
    public boolean orphaned() {
        return KernelFiles.list(directory.resolve("slaves"), "*").stream()
                .noneMatch(disk -> Files.exists(disk.resolve("holders").resolve(name())));
    }
}
