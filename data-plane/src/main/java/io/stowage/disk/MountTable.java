package io.stowage.disk;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A process's mounts, as its {@code mountinfo} file lists them. See proc(5). */
record MountTable(List<Mount> mounts) {
    private static final Pattern ESCAPE = Pattern.compile("\\\\([0-7]{3})");

    /**
     * @param device MAJOR:MINOR, which all mounts of one filesystem share
     * @param root the directory of that filesystem which appears at the mount point
     */
    record Mount(String device, Path root, Path point, String type) {
        Path inFilesystem(Path path) {
            return root.resolve(point.relativize(path));
        }

        Path underPoint(Path inFilesystem) {
            return point.resolve(root.relativize(inFilesystem));
        }
    }

    static MountTable read(Path mountinfo) throws IOException {
        return new MountTable(
                lines(mountinfo).stream().flatMap(line -> parse(line).stream()).toList());
    }

    private static Optional<Mount> parse(String line) {
        List<String> fields = List.of(line.split(" ", -1));
        String type = fields.get(fields.indexOf("-") + 1);
        return path(fields.get(3))
                .flatMap(root -> path(fields.get(4)).map(point -> new Mount(fields.get(2), root, point, type)));
    }

    /** Decodes leniently, so that one name that is not UTF-8 does not hide the other lines. */
    static List<String> lines(Path file) throws IOException {
        return List.of(new String(Files.readAllBytes(file), UTF_8).split("\n"));
    }

    /** Decodes escapes such as {@code \040} for a space. Empty for a name that this locale cannot encode. */
    static Optional<Path> path(String field) {
        try {
            return Optional.of(Path.of(ESCAPE.matcher(field)
                    .replaceAll(
                            code -> Matcher.quoteReplacement(Character.toString(Integer.parseInt(code.group(1), 8))))));
        } catch (InvalidPathException _) {
            return Optional.empty();
        }
    }

    /** The deepest mount above a real path. Of several at one point, the last hides the others. */
    Optional<Mount> holding(Path path) {
        return mounts.reversed().stream()
                .filter(mount -> path.startsWith(mount.point))
                .max(Comparator.comparingInt(mount -> mount.point.getNameCount()));
    }
}
