package io.stowage.csi.node.host;

import io.stowage.csi.node.host.Programs.Command;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The mount table. It never looks at a mount point itself, which could hang while the disk is paused. */
public final class Mounts {
    private static final Path TABLE = Path.of("/proc/self/mountinfo");
    private static final Pattern ESCAPE = Pattern.compile("\\\\([0-7]{3})");

    private final Programs programs;

    public Mounts(Programs programs) {
        this.programs = programs;
    }

    /**
     * One entry of the mount table.
     *
     * @param root the file or directory of the device's filesystem that is mounted
     * @param labelled whether the filesystem has the option "context", which gives all its files one SELinux label
     */
    public record Mount(
            String deviceNumber, String root, Path point, boolean readOnly, String fsType, boolean labelled) {
        /** A line of mountinfo; see proc(5). */
        static Mount parse(String line) {
            List<String> fields = List.of(line.split(" ", -1));
            return new Mount(
                    fields.get(2),
                    unescape(fields.get(3)),
                    Path.of(unescape(fields.get(4))),
                    List.of(fields.get(5).split(",", -1)).contains("ro"),
                    fields.get(fields.indexOf("-") + 1),
                    fields.getLast().contains(",context="));
        }

        public boolean isFilesystemOf(ScsiDisk disk) {
            return deviceNumber.equals(disk.top().number());
        }

        public boolean isDeviceFileOf(ScsiDisk disk) {
            return isFileOf(disk.top());
        }

        public boolean uses(ScsiDisk disk) {
            return uses(disk.top());
        }

        private boolean uses(KernelDevice device) {
            return deviceNumber.equals(device.number()) || isFileOf(device);
        }

        private boolean isFileOf(KernelDevice device) {
            return fsType.endsWith("tmpfs") && root.equals("/" + device.name());
        }

        /** Whether the disk of this filesystem has been removed. */
        public boolean dead() {
            Path device = Path.of("/sys/dev/block", deviceNumber);
            return !deviceNumber.startsWith("0:")
                    && (!Files.exists(device)
                            || CryptMapping.at(device)
                                    .filter(CryptMapping::orphaned)
                                    .isPresent());
        }

        private static String unescape(String field) {
            return ESCAPE.matcher(field)
                    .replaceAll(
                            octal -> Matcher.quoteReplacement(Character.toString(Integer.parseInt(octal.group(1), 8))));
        }
    }

    public List<Mount> of(ScsiDisk disk) {
        KernelDevice top = disk.top();
        return all().stream().filter(mount -> mount.uses(top)).toList();
    }

    /** The first mount for writing, which is the staged one. Empty for a raw device, even if its user has mounted it. */
    public Optional<Mount> writable(ScsiDisk disk) {
        List<Mount> all = of(disk);
        if (all.stream().anyMatch(mount -> mount.isDeviceFileOf(disk))) {
            return Optional.empty();
        }
        return all.stream()
                .filter(mount -> !mount.readOnly() && mount.root().equals("/"))
                .findFirst();
    }

    /** Every mount of the filesystem that is mounted at the point, the last made first. */
    public List<Mount> ofSameFilesystem(Path point) {
        String number = at(point).map(Mount::deviceNumber).orElse("");
        return all().reversed().stream()
                .filter(mount -> mount.deviceNumber().equals(number))
                .toList();
    }

    /** The topmost one. */
    public Optional<Mount> at(Path point) {
        return all().reversed().stream()
                .filter(mount -> mount.point().equals(point))
                .findFirst();
    }

    public void mount(KernelDevice device, String fsType, List<String> options, Path point) {
        List<String> arguments = new ArrayList<>(List.of("mount", "--no-canonicalize", "--types", fsType));
        if (!options.isEmpty()) {
            arguments.addAll(List.of("--options", String.join(",", options)));
        }
        arguments.addAll(List.of("--source", device.path(), "--target", point.toString()));
        programs.check(Command.of(arguments).within(Programs.LONG).on(device.path()));
    }

    public void bind(Path source, Path point) {
        programs.check(Command.of("mount", "--no-canonicalize", "--bind", source.toString(), point.toString()));
    }

    /** Keeps the mount's other flags. */
    public void makeReadOnly(Path point) {
        programs.check(Command.of("mount", "--options", "remount,bind,ro", point.toString()));
    }

    /** Removes every mount at that point. */
    public void unmount(Path point) {
        while (at(point).isPresent()) {
            programs.check(Command.of("umount", "--no-canonicalize", "--internal-only", point.toString())
                    .on(point.toString()));
        }
    }

    private static List<Mount> all() {
        try {
            return new String(Files.readAllBytes(TABLE), StandardCharsets.UTF_8)
                    .lines()
                    // Skip mounts with names beyond ASCII: they are not ours, and Path.of may reject them.
                    .filter(line -> line.chars().allMatch(c -> c < 128))
                    .map(Mount::parse)
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
