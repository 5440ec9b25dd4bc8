package io.stowage.rules;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The main source files of every module. */
final class Sources {
    static final Path REPOSITORY = findRepository();
    static final List<Source> MAIN = findMainSources();

    /** @param className the full name of the file's top-level class */
    record Source(String module, String className, Path path) {
        String packageName() {
            return className.substring(0, className.lastIndexOf('.'));
        }

        String simpleName() {
            return className.substring(className.lastIndexOf('.') + 1);
        }
    }

    private Sources() {}

    private static Path findRepository() {
        Path directory = Path.of("").toAbsolutePath();
        while (!Files.exists(directory.resolve("run-tests"))) {
            directory = directory.getParent();
        }
        return directory;
    }

    private static List<Source> findMainSources() {
        List<Source> sources = new ArrayList<>();
        try (Stream<Path> modules = Files.list(REPOSITORY)) {
            for (Path module : modules.sorted().toList()) {
                Path root = module.resolve("src/main/java");
                if (Files.isDirectory(root)) {
                    sources.addAll(sourcesUnder(module.getFileName().toString(), root));
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return List.copyOf(sources);
    }

    private static List<Source> sourcesUnder(String module, Path root) throws IOException {
        try (Stream<Path> files = Files.walk(root)) {
            return files.filter(file -> file.toString().endsWith(".java") && !file.endsWith("package-info.java"))
                    .sorted()
                    .map(file -> new Source(module, className(root.relativize(file)), file))
                    .toList();
        }
    }

    private static String className(Path relative) {
        return relative.toString().replaceFirst("\\.java$", "").replace('/', '.');
    }
}
