package io.stowage.e2e.local;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Repo;
import io.stowage.e2e.fixture.Tags;
import io.stowage.e2e.fixture.TestCluster;
import io.stowage.e2e.fixture.Wait;
import java.io.IOException;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code volume import} and {@code volume export} on a local cluster. */
class ImagesTest {
    private static final int MIB = 1 << 20;

    @TempDir
    static Path dir;

    private static TestCluster cluster;

    @BeforeAll
    static void start() {
        cluster = TestCluster.up(dir.resolve("cluster"), 3, "512Mi");
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @AfterEach
    void nothingIsLeft() {
        assertThat(cluster.call("volume", "list").ok()).doesNotContain("export-");
        assertThat(cluster.call("snapshot", "list").ok()).doesNotContain("export-");
        assertThat(dir).isDirectoryNotContaining("glob:**.partial");
    }

    @ParameterizedTest
    @ValueSource(strings = {"--replicas=2", "--parity=2+1"})
    void aFileComesBackEqualAndSparse(String redundancy) throws IOException {
        String name = redundancy.replaceAll("\\W", "");
        // Its size is no whole number of sectors, and it has zeros that are no hole.
        Path image = image("-" + name + " $(x).raw", 40 * MIB + 123);
        assertThat(cluster.call("volume", "import", name, image, redundancy).ok())
                .isEqualTo("volume " + name + " imported: 41943163 bytes, with 3.4Mi of data");
        assertThat(cluster.volume(name).at("/spec/formatted").asBoolean()).isTrue();
        assertThat(cluster.volume(name).at("/spec/attachment").isMissingNode()).isTrue();

        Path exported = dir.resolve(name + ".out");
        cluster.call("volume", "export", name, exported).ok();
        assertThat(Files.mismatch(exported, image)).isEqualTo(Files.size(image));
        assertThat(exported).hasSize(40 * MIB + 4096);
        assertThat(allocatedBytes(exported)).isLessThan(4 * MIB);
    }

    @Test
    void anImagePassesThroughPipes() throws IOException {
        Path image = image("piped.raw", 32 * MIB);
        pipeline("cat \"$1\" | stowage volume import piped - --size 32Mi --replicas 1", image)
                .ok();
        pipeline("stowage volume export piped - | cmp - \"$1\"", image).ok();
    }

    @Test
    @Tag(Tags.SLOW)
    void aPipeMayPauseForLongerThanTheTimeoutButNotBreakOrOverflow() throws IOException {
        Path image = image("paused.raw", 32 * MIB);
        pipeline(
                        "{ head -c 3000000 \"$1\"; sleep 25; tail -c +3000001 \"$1\"; } | stowage volume import paused - --size 32Mi --timeout 20s",
                        image)
                .ok();
        pipeline("stowage volume export paused /dev/stdout | cmp - \"$1\"", image)
                .ok();

        assertThat(pipeline("stowage volume export paused - | head -c 1", image).refusal())
                .contains("Broken pipe");
        assertThat(pipeline("stowage volume import long <(cat \"$1\") --size 8Mi", image)
                        .refusal())
                .contains("has more than 8Mi");
        assertThat(cluster.call("volume", "list").ok()).doesNotContain("long");
    }

    @Test
    void aCloneInUseAndASnapshotAreExported() throws IOException {
        Path image = image("base.raw", 32 * MIB);
        cluster.call("volume", "import", "base", image, "--replicas=1").ok();
        cluster.call("snapshot", "create", "base", "then").ok();
        cluster.call("volume", "create", "clone", "--from-snapshot", "then").ok();
        cluster.call("volume", "delete", "base").ok();
        String url = cluster.attach("clone", "node-1");

        Path exported = Files.writeString(dir.resolve("taken.out"), "precious");
        assertThat(cluster.call("volume", "export", "clone", exported).refusal())
                .contains("already exists", "--force");
        assertThat(cluster.call("volume", "export", "none", exported, "--force").refusal())
                .contains("no volume none");
        assertThat(exported).hasContent("precious");
        cluster.call("volume", "export", "clone", exported, "--force").ok();
        assertThat(exported).hasSameBinaryContentAs(image);
        assertThat(cluster.attach("clone", "node-1")).isEqualTo(url);
        cluster.call("volume", "export", "--snapshot", "then", dir.resolve("then.out"))
                .ok();
        assertThat(dir.resolve("then.out")).hasSameBinaryContentAs(image);
    }

    @Test
    @Tag(Tags.SLOW)
    void anInterruptedImportLeavesNoVolumeAndAKilledOneIsToldApart() throws IOException {
        Path image = image("slow.raw", 32 * MIB);
        for (boolean killed : List.of(false, true)) {
            try (Exec.Running slow = cluster.stowage(
                            "volume", "import", "slow", image, "--replicas=1", "--iops-limit=10")
                    .start()) {
                Wait.until(
                        "the import to begin",
                        () -> cluster.call("volume", "get", "slow", "-o", "json")
                                .out(),
                        json -> json.contains("\"attachment\""));
                if (!killed) {
                    assertThat(slow.stop().refusal()).contains("cleaning up");
                    assertThat(cluster.call("volume", "get", "slow").refusal()).contains("no volume");
                }
            }
        }
        assertThat(cluster.call("volume", "import", "slow", image).refusal()).contains("has not finished");
    }

    @Test
    @Tag(Tags.SLOW)
    void anImportThatWasGivenUpLeavesTheNextVolumeOfItsNameAlone() throws IOException {
        Path second = image("second.raw", 32 * MIB);
        byte[] data = Files.readAllBytes(image("first.raw", 32 * MIB));
        Path pipe = dir.resolve("pipe");
        Exec.of("mkfifo", pipe).ok();
        try (Exec.Running first = cluster.stowage("volume", "import", "again", pipe, "--size=32Mi")
                .args("--replicas=1", "--node=node-1", "--timeout=20s")
                .start()) {
            try (OutputStream input = Files.newOutputStream(pipe)) {
                // This returns once the command has logged in.
                input.write(data, 0, 2 * MIB - 1);
                cluster.call("volume", "detach", "again").ok();
                cluster.call("volume", "delete", "again").ok();
                cluster.call("volume", "import", "again", second, "--replicas=1")
                        .ok();
                cluster.attach("again", "node-1");
            }
            assertThat(first.await().refusal()).contains("no I/O completed");
        }
        cluster.call("volume", "export", "again", dir.resolve("again.out")).ok();
        assertThat(dir.resolve("again.out")).hasSameBinaryContentAs(second);
    }

    @Test
    void linksAreFollowedUnlessTheyLeadNowhere() throws IOException {
        Path image = image("linked.raw", 32 * MIB);
        Path link = Files.createSymbolicLink(dir.resolve("link"), image);
        cluster.call("volume", "import", "linked", link, "--replicas=1").ok();

        Path target = dir.resolve("target.out");
        Path out = Files.createSymbolicLink(dir.resolve("link.out"), target);
        assertThat(cluster.call("volume", "export", "linked", out, "--force").refusal())
                .contains("leads nowhere");
        Files.createFile(target);
        cluster.call("volume", "export", "linked", out, "--force").ok();
        assertThat(target).hasSameBinaryContentAs(image);
    }

    @Test
    void badInputIsRefusedAndNothingIsMade() throws IOException {
        Path image = image("good.raw", 32 * MIB);
        Exec.of("gzip", "-k", "-1", image).ok();
        Path qcow = Files.write(dir.resolve("disk.img"), new byte[] {'Q', 'F', 'I', (byte) 0xFB, 0, 0, 0, 3});
        assertThat(refusalOf(qcow)).contains("qcow2", "qemu-img convert -O raw");
        assertThat(refusalOf(image + ".gz")).contains("gzip -dc FILE |");
        Exec.of("tar", "-cf", "disk.ova", "disk.img").in(dir).ok();
        assertThat(refusalOf(dir.resolve("disk.ova"))).contains("extract it");
        assertThat(refusalOf(Files.writeString(dir.resolve("disk.vmdk"), "# Disk DescriptorFile\nversion=1\n")))
                .contains("qemu-img convert");
        assertThat(refusalOf(Files.createFile(dir.resolve("empty")))).contains("is empty");
        assertThat(refusalOf(dir)).contains("is a directory");
        assertThat(refusalOf(dir.resolve("missing"))).contains("no such file");
        assertThat(refusalOf("/dev/zero")).contains("pass --size");
        assertThat(refusalOf(image, "--size=1Mi")).contains("more than --size");
        assertThat(refusalOf(image, "--size=1Ti")).contains("cannot be placed");
        assertThat(refusalOf(image, "--node=elsewhere")).contains("elsewhere");
        assertThat(refusalOf(image, "--claim=shop/orders")).contains("needs a Kubernetes cluster");
        assertThat(cluster.call("volume", "get", "bad").refusal()).contains("no volume");

        assertThat(cluster.call("volume", "import", "as-is", qcow, "--raw").ok())
                .contains("8 bytes");
        assertThat(cluster.call("volume", "import", "as-is", image).refusal()).contains("already exists");
        cluster.call("volume", "export", "as-is", dir.resolve("as-is.out")).ok();
        assertThat(cluster.call("volume", "export", "as-is", dir + "/images/").refusal())
                .contains("name a file");
        assertThat(pipeline("LC_ALL=C stowage volume import bad \"$1\"$'\\303\\251'", image)
                        .refusal())
                .contains("LC_ALL=C.UTF-8");
        assertThat(Files.mismatch(qcow, dir.resolve("as-is.out"))).isEqualTo(8);
        assertThat(cluster.call("migrate", "shop/orders", "--to", "stowage-3").refusal())
                .contains("local cluster");
    }

    /** Reading the holes would take longer than the test may. */
    @Test
    @Tag(Tags.SLOW)
    void terabytesOfHolesAreSkipped() throws IOException {
        long sizeBytes = 4L << 40;
        Path image = image("huge.raw", sizeBytes);
        Path exported = dir.resolve("huge.out");
        try (TestCluster large = TestCluster.up(dir.resolve("large"), 1, "5Ti")) {
            large.stowage("volume", "import", "huge", image, "--replicas=1").ok();
            large.stowage("volume", "export", "huge", exported).ok();
        }
        assertThat(exported).hasSize(sizeBytes);
        assertThat(allocatedBytes(exported)).isLessThan(4 * MIB);
        Exec.of("cmp", "--bytes=32M", image, exported).ok();
        Exec.of("cmp", "--ignore-initial=" + (sizeBytes - MIB), image, exported).ok();
    }

    private static String refusalOf(Object... args) {
        return cluster.call(Stream.concat(Stream.of("volume", "import", "bad"), Stream.of(args))
                        .toArray())
                .refusal();
    }

    private static Exec.Result pipeline(String script, Path file) {
        return Exec.of("bash", "-c", "set -o pipefail; stowage() { \"$0\" \"$@\"; }; " + script, Repo.launcher(), file)
                .env("STOWAGE_LOCAL", cluster.dir())
                .run();
    }

    private static long allocatedBytes(Path file) {
        return 512 * Long.parseLong(Exec.of("stat", "-c", "%b", file).ok());
    }

    /** A long run of data, written zeros, a hundred scattered blocks, and data at the very end. */
    private static Path image(String name, long sizeBytes) throws IOException {
        byte[] data = new byte[3 * MIB];
        new Random(name.hashCode()).nextBytes(data);
        Path path = dir.resolve(name);
        try (var file = new RandomAccessFile(path.toFile(), "rw")) {
            file.seek(8192);
            file.write(data);
            file.write(new byte[5 * MIB]);
            for (int block = 0; block < 100; block++) {
                file.seek(10 * MIB + 4096L * block * (block / 2 + 2));
                file.write(data, block, 700);
            }
            file.seek(sizeBytes - 100);
            file.write(data, 0, 100);
        }
        return path;
    }
}
