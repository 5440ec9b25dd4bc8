package io.stowage.disk;

import static java.util.Objects.requireNonNull;

import io.stowage.disk.MountTable.Mount;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Refuses paths where files would not be on the filesystem that the user meant. Every method may block, and the message
 * of a refusal is a sentence for the user.
 *
 * @param ours this process's directory in /proc
 * @param host that of a process outside any container, or else ours again
 */
public record Mounts(Path ours, Path host) {
    private static final int LINKS_MAX = 40;

    /** A pod that shares the node's PID namespace sees the node's mounts and files through process 1. */
    public static Mounts ofThisNode() {
        Path ours = Path.of("/proc/self");
        Path first = Path.of("/proc/1");
        return new Mounts(ours, Files.isDirectory(first.resolve("root/etc")) ? first : ours);
    }

    /** The node's own files, which differ from a container's. */
    public Path hostRoot() {
        return host.resolve("root");
    }

    /**
     * Refuses a path on the container's own layer, unless the state directory is there too: then the whole agent is
     * meant to go with its container, as in a local cluster.
     */
    public void requireOutsideContainer(Path path, Path stateDir) throws IOException {
        MountTable table = MountTable.read(ours.resolve("mountinfo"));
        Optional<Mount> mount = table.holding(real(path));
        if (mount.isEmpty() || mount.equals(table.holding(real(stateDir)))) {
            return;
        }
        // Not every container runtime uses overlayfs.
        boolean ownRoot =
                mount.get().point().getNameCount() == 0 && !Files.isSameFile(ours.resolve("root"), hostRoot());
        // A container's layer is a whole overlay. A part of one is a directory of a node whose root is an overlay.
        boolean wholeOverlay =
                mount.get().type().equals("overlay") && mount.get().root().getNameCount() == 0;
        if (ownRoot || wholeOverlay) {
            throw new IOException(path + " is on the container's own layer, and would vanish with it: use a folder"
                    + " of the node, such as the chart's node.poolDir or one of node.extraPoolDirs");
        }
    }

    /**
     * Refuses a path whose filesystem is not mounted, or was mounted on the node after this container started. Files
     * would land on the filesystem underneath, and be hidden later.
     */
    public void requireMounted(Path path) throws IOException {
        Path real = real(path);
        Mount seen = MountTable.read(ours.resolve("mountinfo")).holding(real).orElse(null);
        if (seen == null) {
            return;
        }
        Path inFilesystem = seen.inFilesystem(real);
        List<Mount> hostMounts = MountTable.read(host.resolve("mountinfo")).mounts();
        // The node may have a filesystem at several points. The chart mounts a pool's directory under the node's own
        // name.
        Mount source = hostMounts.stream()
                .filter(mount -> mount.device().equals(seen.device()) && inFilesystem.startsWith(mount.root()))
                .max(Comparator.comparing(
                                (Mount mount) -> mount.underPoint(inFilesystem).equals(real))
                        .thenComparingInt(mount -> mount.root().getNameCount()))
                .orElse(null);
        if (source == null) {
            return;
        }
        Path onHost = source.underPoint(inFilesystem);
        Optional<Path> late =
                between(source.point(), onHost, hostMounts.stream().map(Mount::point));
        if (late.isPresent()) {
            throw new IOException(path + " belongs on " + late.get()
                    + ", which was mounted after this container started: restart the node's agent");
        }
        Optional<Path> missing = between(source.point(), onHost, plannedPoints().stream());
        if (missing.isPresent()) {
            throw new IOException(path + " belongs on " + missing.get()
                    + ", which is not mounted: mount it, or take it out of the node's /etc/fstab or mount units");
        }
    }

    private static Optional<Path> between(Path top, Path path, Stream<Path> points) {
        return points.filter(point -> path.startsWith(point) && point.getNameCount() > top.getNameCount())
                .findFirst();
    }

    /** Where the node's fstab and its administrator's systemd units mount something. */
    private List<Path> plannedPoints() throws IOException {
        List<Path> points = new ArrayList<>();
        for (String line : linesIfReadable(hostRoot().resolve("etc/fstab"))) {
            String[] fields = line.strip().split("\\s+", -1);
            if (fields.length > 1 && !fields[0].startsWith("#")) {
                MountTable.path(fields[1]).ifPresent(points::add);
            }
        }
        Path units = hostRoot().resolve("etc/systemd/system");
        try (Stream<Path> files = Files.isReadable(units) ? Files.list(units) : Stream.empty()) {
            for (Path unit :
                    files.filter(file -> file.toString().endsWith(".mount")).toList()) {
                linesIfReadable(unit).stream()
                        .filter(line -> line.startsWith("Where="))
                        .flatMap(line -> MountTable.path(
                                line.substring("Where=".length()).strip())
                                .stream())
                        .forEach(points::add);
            }
        }
        return points;
    }

    private static List<String> linesIfReadable(Path file) throws IOException {
        return Files.isReadable(file) ? MountTable.lines(file) : List.of();
    }

    /** Follows links, also to where nothing exists yet. */
    private static Path real(Path path) throws IOException {
        Path existing = path.toAbsolutePath();
        Path rest = Path.of("");
        int links = 0;
        while (!Files.exists(existing)) {
            if (Files.isSymbolicLink(existing) && links++ < LINKS_MAX) {
                existing = existing.resolveSibling(Files.readSymbolicLink(existing));
            } else {
                rest = requireNonNull(existing.getFileName()).resolve(rest);
                existing = requireNonNull(existing.getParent());
            }
        }
        return existing.toRealPath().resolve(rest).normalize();
    }
}
