package io.stowage.e2e.release;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Ports;
import io.stowage.e2e.fixture.Repo;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What one version wrote, in {@code e2e/fixtures/VERSION}. docs/internals/releasing.md describes the files. */
public record Fixtures(String version) {
    /** Stands for the cluster's folder in the resources. */
    static final String FOLDER = "/fixture";

    static final String STOPPED = "stopped";
    /** In the folder of backups, from 0.2.0 on. */
    static final String KEY_FILE = "key";

    static final String KILLED = "killed";

    /** The killed cluster of the first release, after a later one has upgraded its pool and changed a page. */
    static final String UPGRADED = "upgraded";

    static final Fixtures FIRST = new Fixtures("0.1.0");

    private static final Path ALL = Repo.root().resolve("e2e/fixtures");

    public static List<Fixtures> all() throws IOException {
        try (Stream<Path> folders = Files.list(ALL)) {
            return folders.sorted()
                    .map(folder -> new Fixtures(folder.getFileName().toString()))
                    .toList();
        }
    }

    static String currentVersion() {
        return Exec.read(Repo.root().resolve("charts/stowage/Chart.yaml"))
                .replaceFirst("(?s).*\nappVersion: \"([^\"]+)\".*", "$1");
    }

    Path dir() {
        return ALL.resolve(version);
    }

    Path cluster(String state) {
        return dir().resolve(state + ".tar.gz");
    }

    List<String> states() {
        return equals(FIRST) ? List.of(STOPPED, KILLED) : List.of(STOPPED, KILLED, UPGRADED);
    }

    Path contents(String state) {
        return state.equals(UPGRADED) ? FIRST.contents() : contents();
    }

    Path contents() {
        return dir().resolve("contents.txt");
    }

    Path protocol() {
        return dir().resolve("protocol.txt");
    }

    void unpack(String state, Path into) throws IOException {
        Exec.of("tar", "-xf", cluster(state), "-C", Files.createDirectories(into))
                .ok();
    }

    /** Unpacks a cluster, and gives it this directory's paths and free ports. */
    OneNode install(String state, Path into) throws IOException {
        unpack(state, into);
        replacePaths(into, FOLDER, into.toString());
        int port = Ports.free(3);
        var json = new ObjectMapper();
        File file = into.resolve("cluster.json").toFile();
        var settings = (ObjectNode) json.readTree(file);
        settings.put("gatewayPort", port + 2);
        settings.withObject("/nodes/0").put("iscsiPort", port).put("replicationPort", port + 1);
        json.writeValue(file, settings);
        return new OneNode(into);
    }

    /** One JSON file for each resource. */
    public List<Path> unpackResources(Path into) throws IOException {
        unpack(STOPPED, into);
        return resourceFiles(into);
    }

    static List<Path> resourceFiles(Path cluster) throws IOException {
        try (Stream<Path> files = Files.walk(cluster.resolve("control/resources"))) {
            return files.filter(file -> file.toString().endsWith(".json"))
                    .sorted()
                    .toList();
        }
    }

    /** The resources name the pool's file and the folder of backups by their absolute paths. */
    static void replacePaths(Path cluster, String from, String to) throws IOException {
        for (Path file : resourceFiles(cluster)) {
            Files.writeString(file, Files.readString(file).replace(from, to));
        }
    }

    /** The values in a JSON tree, each as its pointer and its text. */
    public static Stream<String> values(String pointer, JsonNode node) {
        if (node.isObject()) {
            return node.propertyStream().flatMap(field -> values(pointer + "/" + field.getKey(), field.getValue()));
        }
        if (node.isArray()) {
            return IntStream.range(0, node.size()).boxed().flatMap(i -> values(pointer + "/" + i, node.get(i)));
        }
        return Stream.of(pointer + " = " + node);
    }
}
