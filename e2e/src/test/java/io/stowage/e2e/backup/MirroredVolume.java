package io.stowage.e2e.backup;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.TestCluster;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import java.util.UUID;

/** An attached volume, and a file that gets the same writes. */
final class MirroredVolume {
    static final int MIB = 1 << 20;

    private final Path dir;
    private final Path image;
    private final String url;
    private final Random random = new Random(1);

    MirroredVolume(TestCluster cluster, Path dir, String name, int mebibytes) throws IOException {
        this.dir = dir;
        image = dir.resolve(name + ".img");
        Verbs.run(cluster, "volume", "create", name, "--size", mebibytes + "Mi", "--replicas", 1)
                .ok();
        url = Verbs.run(cluster, "volume", "attach", name, "--node", "node-1").ok();
        resize(mebibytes);
    }

    void resize(int mebibytes) throws IOException {
        try (RandomAccessFile file = new RandomAccessFile(image.toFile(), "rw")) {
            file.setLength((long) mebibytes * MIB);
        }
    }

    /** Writes bytes that do not compress. */
    void write(long offset, int length) throws IOException {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        Path source = Files.write(dir.resolve("write.bin"), bytes);
        change("write -s " + source, offset, bytes);
    }

    /** Writes single blocks, all over the volume. */
    void scatter(int blocks) throws IOException {
        int[] chosen = random.ints(0, (int) (Files.size(image) / 4096))
                .distinct()
                .limit(blocks)
                .toArray();
        Exec io = Exec.of("qemu-io", "-f", "raw", "-t", "unsafe");
        Path sources = Files.createDirectories(dir.resolve("blocks"));
        try (RandomAccessFile file = new RandomAccessFile(image.toFile(), "rw")) {
            for (int i = 0; i < chosen.length; i++) {
                byte[] bytes = new byte[4096];
                random.nextBytes(bytes);
                io.args(
                        "-c",
                        "write -q -s " + Files.write(sources.resolve("" + i), bytes) + " " + chosen[i] * 4096L
                                + " 4096");
                file.seek(chosen[i] * 4096L);
                file.write(bytes);
            }
        }
        io.args(url).ok();
    }

    void trim(long offset, int length) throws IOException {
        change("write -z -u", offset, new byte[length]);
    }

    private void change(String command, long offset, byte[] bytes) throws IOException {
        assertThat(Exec.of("qemu-io", "-f", "raw", "-c", command + " " + offset + " " + bytes.length, url)
                        .ok())
                .contains("wrote");
        try (RandomAccessFile file = new RandomAccessFile(image.toFile(), "rw")) {
            file.seek(offset);
            file.write(bytes);
        }
    }

    /** A copy of the present content. */
    Path remember() throws IOException {
        return Files.copy(image, dir.resolve(UUID.randomUUID() + ".img"));
    }

    static void assertHolds(String url, Path expected) {
        assertThat(Exec.of("qemu-img", "compare", "-f", "raw", "-F", "raw", expected, url)
                        .ok())
                .isEqualTo("Images are identical.");
    }
}
