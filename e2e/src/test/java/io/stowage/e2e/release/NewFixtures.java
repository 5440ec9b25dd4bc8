package io.stowage.e2e.release;

import static io.stowage.e2e.release.OneNode.NODE;
import static io.stowage.e2e.release.OneNode.PATIENTLY;
import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.cli.local.LocalCluster;
import io.stowage.crds.RangeQuery;
import io.stowage.crds.RangeQuerySpec;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Ports;
import io.stowage.e2e.fixture.Tags;
import io.stowage.resources.ResourceKind;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Writes the current version's fixtures. The expected sums come from what was sent, not from what is read back. */
@Tag(Tags.SOAK)
class NewFixtures {
    private static final int KIB = 1 << 10;
    private static final int MIB = 1 << 20;
    private static final int SECTOR_BYTES = 512;

    private final Fixtures fixtures = new Fixtures(Fixtures.currentVersion());
    private final List<String> contents = new ArrayList<>();
    private OneNode cluster;

    @TempDir
    Path dir;

    @Test
    void write() throws Exception {
        assertThat(fixtures.dir())
                .as("a released version's fixtures never change")
                .doesNotExist();
        try (OneNode running = new OneNode(dir.toRealPath().resolve("cluster"))) {
            cluster = running;
            cluster.local("up", "--nodes", 1, "--pool-size", "256Mi", "--port", Ports.free(3), PATIENTLY);
            fill();
            try (LocalCluster local = LocalCluster.open(cluster.dir())) {
                local.processes().forEach(local::kill);
            }
            Files.createDirectories(fixtures.dir());
            save(Fixtures.KILLED);
            cluster.local("up", PATIENTLY);
            cluster.local("down");
            save(Fixtures.STOPPED);
        }
        try (OneNode old =
                Fixtures.FIRST.install(Fixtures.KILLED, dir.toRealPath().resolve("old"))) {
            cluster = old;
            cluster.local("up", PATIENTLY);
            cluster.run("volume", "detach", "data", PATIENTLY);
            // The same bytes again, so that ordinary pages stand beside those of format 1.
            cluster.write("data", cluster.read("data"), MIB - 8 * KIB, 32 * KIB);
            cluster.local("down");
            save(Fixtures.UPGRADED);
        }
        Files.write(fixtures.contents(), contents);
        Files.write(fixtures.protocol(), WireProtocol.describe());
    }

    private void fill() throws IOException, InterruptedException {
        Path backups = Files.createDirectory(cluster.backups());
        cluster.run("volume", "create", "data", "--size", "4Mi", "--replicas", 1, "--iops-limit", 50_000, PATIENTLY);
        byte[] data = new byte[4 * MIB];
        stamp("data", data, 0, 1280 * KIB, "first");
        stamp("data", data, 3 * MIB + SECTOR_BYTES, 3 * SECTOR_BYTES, "part of a block");
        cluster.run("snapshot", "create", "data", "first", PATIENTLY);
        expect("snapshot first", data);
        stamp("data", data.clone(), 2 * MIB, 8 * KIB, "reverted");
        cluster.run("volume", "detach", "data", PATIENTLY);
        cluster.run("volume", "revert", "data", "--to", "first", "--yes", PATIENTLY);

        cluster.run("volume", "create", "clone", "--from-snapshot", "first", PATIENTLY);
        byte[] clone = data.clone();
        stamp("clone", clone, 64 * KIB, 8 * KIB, "clone");

        cluster.run("backup", "policy", "create", "manual", "--volume", "data", "--schedule", "never", "--to", backups);
        stamp("data", data, MIB - 4 * KIB, 12 * KIB, "second");
        backUp("manual", data);
        cluster.run("backup", "restore", "data", "--as", "restored", "--replicas", 1, "--from", backups, PATIENTLY);
        expect("volume restored", data);

        cluster.run("volume", "set", "data", "--rebuild-limit", "100Mi", PATIENTLY);
        cluster.run("volume", "expand", "data", "--size", "6Mi", PATIENTLY);
        data = Arrays.copyOf(data, 6 * MIB);
        stamp("data", data, 6 * MIB - 4 * KIB, 4 * KIB, "grown");
        backUp("manual", data);
        Path key = Files.writeString(backups.resolve(Fixtures.KEY_FILE), "the fixtures' passphrase\n");
        cluster.run(
                "backup",
                "policy",
                "create",
                "keyed",
                "--volume",
                "data",
                "--schedule",
                "never",
                "--to",
                backups,
                "--key-file",
                key);
        backUp("keyed", data);
        try (LocalCluster local = LocalCluster.open(cluster.dir())) {
            local.store()
                    .resources(ResourceKind.RANGE_QUERY)
                    .create(RangeQuery.of("left", new RangeQuerySpec("first", "", 0)));
        }
        cluster.run("volume", "scrub", "data", PATIENTLY);

        cluster.run("volume", "detach", "clone", PATIENTLY);
        expect("volume clone", clone);
        stamp("data", data, 128 * KIB, 16 * KIB, "just before the kill");
        stamp("data", data, 4 * MIB, 16 * KIB, "just before the kill");
        expect("volume data", data);
    }

    private void backUp(String policy, byte[] content) {
        cluster.run("backup", "run", policy, PATIENTLY);
        var items = cluster.run("backup", "list", "--policy", policy, "-o", "json")
                .json()
                .get("items");
        expect("backup data/" + items.get(items.size() - 1).get("id").asText(), content);
    }

    /** Every sector differs from all others, and still compresses well. */
    private void stamp(String volume, byte[] content, int offset, int length, String word)
            throws IOException, InterruptedException {
        for (int at = offset; at < offset + length; at += SECTOR_BYTES) {
            byte[] text = (word + " at " + at + "\n").repeat(SECTOR_BYTES).getBytes(StandardCharsets.US_ASCII);
            System.arraycopy(text, 0, content, at, SECTOR_BYTES);
        }
        cluster.write(volume, content, offset, length);
    }

    private void expect(String what, byte[] content) {
        contents.add(what + " " + OneNode.sha256(content));
    }

    private void save(String state) throws IOException {
        Path copy = Files.createDirectory(dir.resolve(state));
        Exec.of("cp", "-a", "--parents", "cluster.json", "control/resources", NODE + "/pool.img", "backups", copy)
                .in(cluster.dir())
                .ok();
        Fixtures.replacePaths(copy, cluster.dir().toString(), Fixtures.FOLDER);
        Exec.of("tar", "--sparse", "--sort=name", "--owner=0", "--group=0", "--numeric-owner", "--exclude=.scratch")
                .args("-czf", fixtures.cluster(state), "-C", copy, ".")
                .ok();
    }
}
