package io.stowage.e2e.release;

import static io.stowage.e2e.release.OneNode.PATIENTLY;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.stowage.resources.ResourceKind;
import io.stowage.resources.local.DirectoryStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** This version against what each version wrote. When one of these fails, change the code, never the fixtures. */
class CompatibilityTest {
    private static final String SETS = "io.stowage.e2e.release.Fixtures#all";
    private static final ObjectMapper JSON = new ObjectMapper();

    @TempDir
    Path dir;

    @Test
    void thisVersionHasFixturesOfEveryKind() throws IOException {
        var current = new Fixtures(Fixtures.currentVersion());
        assertThat(current.dir())
                .as("write them with: ./run-tests --only NewFixtures")
                .isDirectory();
        assertThat(current.unpackResources(dir))
                .map(file -> file.getParent().getFileName().toString())
                .hasSameElementsAs(
                        ResourceKind.ALL.stream().map(ResourceKind::directory).toList());
    }

    @ParameterizedTest
    @MethodSource(SETS)
    void theProtocolHasOnlyGrown(Fixtures fixtures) throws Exception {
        assertThat(Files.readAllLines(fixtures.protocol())).isNotEmpty().isSubsetOf(WireProtocol.describe());
    }

    /** A field that the classes dropped would be lost at the resource's next update. */
    @ParameterizedTest
    @MethodSource(SETS)
    void resourcesKeepEveryValue(Fixtures fixtures) throws IOException {
        List<Path> files = fixtures.unpackResources(dir);
        try (DirectoryStore store = DirectoryStore.open(dir.resolve("control/resources"))) {
            for (Path file : files) {
                JsonNode written = JSON.readTree(file.toFile());
                ResourceKind<?, ?, ?> kind = ResourceKind.ALL.stream()
                        .filter(candidate -> file.getParent().endsWith(candidate.directory()))
                        .findFirst()
                        .orElseThrow();
                JsonNode read = JSON.valueToTree(store.resources(kind)
                        .get(written.at("/metadata/name").asText())
                        .orElseThrow());

                assertThat(Fixtures.values("", read))
                        .as("%s", dir.relativize(file))
                        .containsAll(Fixtures.values("", written).toList());
            }
        }
    }

    static Stream<Arguments> clusters() throws IOException {
        return Fixtures.all().stream().flatMap(set -> set.states().stream().map(state -> Arguments.of(set, state)));
    }

    @ParameterizedTest
    @MethodSource("clusters")
    void everyVolumeSnapshotAndBackupReadsBack(Fixtures fixtures, String state) throws Exception {
        try (OneNode cluster = fixtures.install(state, dir.toRealPath().resolve("cluster"))) {
            cluster.local("up", PATIENTLY);
            // The agent's scratch folder is gone, as after a reboot, and the volume's user with it.
            cluster.run("volume", "detach", "data", PATIENTLY);

            // A write must leave alone the snapshots and clones that share its block.
            byte[] data = cluster.read("data");
            byte[] changed = data.clone();
            Arrays.fill(changed, 0, 4096, (byte) 7);
            cluster.write("data", changed, 0, 4096);
            assertThat(Arrays.mismatch(cluster.read("data"), changed)).isEqualTo(-1);

            List<String> lines = Files.readAllLines(fixtures.contents(state));
            assertThat(lines).map(line -> line.split(" ", -1)[0]).containsOnly("volume", "snapshot", "backup");
            for (String line : lines) {
                String[] words = line.split(" ", -1);
                byte[] content = line.startsWith("volume data ")
                        ? data
                        : cluster.read(volumeOf(cluster, words[0], words[1], "copy-" + lines.indexOf(line)));
                assertThat(OneNode.sha256(content)).as(line).isEqualTo(words[2]);
            }
            cluster.run("volume", "scrub", "data", PATIENTLY);
            cluster.run("backup", "run", "manual", PATIENTLY);
            cluster.run("backup", "verify", "data", "--policy", "manual");
        }
    }

    private static String volumeOf(OneNode cluster, String kind, String name, String copy) {
        switch (kind) {
            case "snapshot" -> cluster.run("volume", "create", copy, "--from-snapshot", name, PATIENTLY);
            case "backup" -> {
                String[] id = name.split("/", -1);
                String from = "--from=" + cluster.backups();
                Path key = cluster.backups().resolve(Fixtures.KEY_FILE);
                String keyed = "--key-file=" + (Files.exists(key) ? key : "");
                cluster.run(
                        "backup",
                        "restore",
                        id[0],
                        "--backup",
                        id[1],
                        "--as",
                        copy,
                        "--replicas=1",
                        from,
                        keyed,
                        PATIENTLY);
            }
            default -> {
                return name;
            }
        }
        return copy;
    }
}
