package io.stowage.cli.local;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.jar.Attributes;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The command line that runs this program as a server. It uses copies of the jars, which a rebuild cannot change. */
final class ServerJvm {
    /** The same as the chart gives an agent, so that tests run under the limits that users have. */
    private static final List<String> MEMORY_FLAGS = List.of("-Xms32m", "-Xmx256m", "-XX:MaxDirectMemorySize=512m");

    /**
     * The launcher's archive of loaded classes, which shortens a start, and so the pause after a crash. The JVM uses it
     * only if it exists, and the jars have the same layout and times.
     */
    private static final String CLASS_ARCHIVE = "stowage.jsa";

    /** The same for an agent, with profiles of its methods that shorten its warm-up too. */
    private static final String AGENT_CACHE = "agent.aot";

    /** The JVM would not start with these options beside the agent's cache. scripts/launch.sh has the same list. */
    private static final Pattern NAMES_A_CACHE = Pattern.compile("-Xshare|-XX:SharedArchiveFile|ClassList|-XX:AOT");

    private static final String NATIVE_LIBRARIES = "native";

    private ServerJvm() {}

    /** The command line up to, but without, the subcommand. */
    static List<String> prefix(Path copiesDir, boolean agent) throws IOException {
        List<Path> classPath = Arrays.stream(
                        System.getProperty("java.class.path").split(File.pathSeparator, -1))
                .filter(entry -> !entry.isEmpty())
                .map(entry -> Path.of(entry).toAbsolutePath())
                .toList();
        List<Path> jars = classPath.stream().filter(Files::isRegularFile).toList();
        // Relative to a process's directory, since a class path cannot name a directory that has a colon in its name.
        Path copies = Path.of("..").resolve(copiesDir.getFileName()).resolve(copy(jars, copiesDir));
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(commonFlags());
        command.addAll(MEMORY_FLAGS);
        command.add("-Djava.library.path=" + copies.resolve(NATIVE_LIBRARIES));
        // Naming an archive that isn't there would also turn off the JDK's own.
        Path copied = copiesDir.resolve(copies.getFileName());
        boolean ourCaches = !agent || !userNamesACache();
        if (ourCaches && agent && Files.exists(copied.resolve(AGENT_CACHE))) {
            command.add("-XX:AOTCache=" + copies.resolve(AGENT_CACHE));
        } else if (ourCaches && Files.exists(copied.resolve(CLASS_ARCHIVE))) {
            command.add("-XX:SharedArchiveFile=" + copies.resolve(CLASS_ARCHIVE));
        }
        command.addAll(words(System.getenv("STOWAGE_JAVA_OPTS")));
        command.add("-cp");
        command.add(classPath.stream()
                .map(path -> (jars.contains(path) ? copies.resolve(path.getFileName()) : path).toString())
                .collect(Collectors.joining(File.pathSeparator)));
        command.add("io.stowage.cli.Main");
        return command;
    }

    private static boolean userNamesACache() {
        return Stream.of("STOWAGE_JAVA_OPTS", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS")
                .map(name -> System.getenv().getOrDefault(name, ""))
                .anyMatch(NAMES_A_CACHE.asPredicate());
    }

    private static List<String> commonFlags() throws IOException {
        try (InputStream file = Objects.requireNonNull(ServerJvm.class.getResourceAsStream("/jvm.options"))) {
            return new String(file.readAllBytes(), StandardCharsets.UTF_8)
                    .lines()
                    .filter(line -> !line.isBlank() && !line.startsWith("#"))
                    .toList();
        }
    }

    /** The jars on the Class-Path of this jar's manifest that lie in its directory or below. */
    private static List<Path> listedIn(Path jar) throws IOException {
        try (JarFile file = new JarFile(jar.toFile())) {
            Manifest manifest = file.getManifest();
            return words(manifest == null ? null : manifest.getMainAttributes().getValue(Attributes.Name.CLASS_PATH))
                    .stream()
                    .map(entry -> Path.of(URI.create(entry).getPath()))
                    .filter(path -> !path.isAbsolute() && !path.startsWith(".."))
                    .filter(path -> Files.isRegularFile(jar.resolveSibling(path)))
                    .toList();
        }
    }

    private static List<Path> nativeLibrariesBeside(Path jar) throws IOException {
        Path dir = jar.resolveSibling(NATIVE_LIBRARIES);
        if (!Files.isDirectory(dir)) {
            return List.of();
        }
        try (Stream<Path> files = Files.list(dir)) {
            return files.map(file -> Path.of(NATIVE_LIBRARIES).resolve(file.getFileName()))
                    .toList();
        }
    }

    /** Copies the jars into a subdirectory, and returns its name, which is the same for the same build. */
    private static String copy(List<Path> jars, Path copiesDir) throws IOException {
        Map<Path, Path> originals = new TreeMap<>();
        for (Path jar : jars) {
            originals.put(jar.getFileName(), jar);
            listedIn(jar).forEach(path -> originals.put(path, jar.resolveSibling(path)));
            nativeLibrariesBeside(jar).forEach(path -> originals.put(path, jar.resolveSibling(path)));
        }
        StringBuilder build = new StringBuilder();
        for (Path jar : originals.values()) {
            build.append(jar).append(Files.size(jar)).append(Files.getLastModifiedTime(jar));
        }
        String name = Directories.nameFor(build.toString());
        Path copies = copiesDir.resolve(name);
        if (Files.isDirectory(copies)) {
            return name;
        }
        Path partial = Files.createTempDirectory(Files.createDirectories(copiesDir), "partial");
        try {
            for (Map.Entry<Path, Path> jar : originals.entrySet()) {
                Path copy = partial.resolve(jar.getKey());
                Files.createDirectories(copy.getParent());
                Files.copy(jar.getValue(), copy, StandardCopyOption.COPY_ATTRIBUTES);
            }
            if (!jars.isEmpty()) {
                for (String cache : List.of(CLASS_ARCHIVE, AGENT_CACHE)) {
                    Files.createSymbolicLink(
                            partial.resolve(cache), jars.getFirst().resolveSibling(cache));
                }
            }
            Files.move(partial, copies, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            Directories.deleteTree(partial);
            // Another node that is starting may have made the same copy first.
            if (!Files.isDirectory(copies)) {
                throw e;
            }
        }
        return name;
    }

    private static List<String> words(@Nullable String text) {
        return Arrays.stream(Objects.requireNonNullElse(text, "").split("\\s+"))
                .filter(word -> !word.isEmpty())
                .toList();
    }
}
