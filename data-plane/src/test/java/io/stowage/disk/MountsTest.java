package io.stowage.disk;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A pod and its node, in a made-up /proc. */
class MountsTest {
    private static final String NODE = """
            20 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw
            21 20 0:4 net:[4026531840] /run/netns/ü rw - nsfs nsfs rw
            """;
    private static final String POD = """
            90 80 0:70 / / rw - %s layer rw
            91 90 8:1 /made-up/state /made-up/state rw - ext4 /dev/sda1 rw
            92 90 8:1 /made-up/disk\\0401 /made-up/disk\\0401 rw master:1 - ext4 /dev/sda1 rw
            93 90 8:1 /made-up/share/east /made-up/backups rw - ext4 /dev/sda1 rw
            """;
    private static final Path STATE = Path.of("/made-up/state");
    private static final Path POOL = Path.of("/made-up/disk 1/pool.img");

    @TempDir
    Path proc;

    private Mounts mounts;

    @BeforeEach
    void start() throws IOException {
        Files.createDirectories(proc.resolve("self/root"));
        Files.createDirectories(proc.resolve("1/root/etc/systemd/system"));
        Files.writeString(proc.resolve("self/mountinfo"), POD.formatted("overlay"));
        Files.writeString(proc.resolve("1/mountinfo"), NODE);
        mounts = new Mounts(proc.resolve("self"), proc.resolve("1"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"overlay", "zfs"})
    void theContainersLayerIsRefusedUnlessTheStateIsThereToo(String type) throws IOException {
        Files.writeString(proc.resolve("self/mountinfo"), POD.formatted(type));
        Path onLayer = Path.of("/made-up/other/pool.img");

        assertThatThrownBy(() -> mounts.requireOutsideContainer(onLayer, STATE))
                .hasMessageContaining(onLayer + " is on the container's own layer");
        assertThatCode(() -> {
                    mounts.requireOutsideContainer(POOL, STATE);
                    mounts.requireOutsideContainer(onLayer, onLayer.resolveSibling("state"));
                })
                .doesNotThrowAnyException();
    }

    @ParameterizedTest
    @CsvSource({
        "etc/fstab, LABEL=data /made-up/disk\\0401/ ext4 nofail",
        "etc/systemd/system/data.mount, Where=/made-up/disk 1"
    })
    void aDiskThatTheNodeShouldMountIsAwaited(String file, String line) throws IOException {
        Files.writeString(proc.resolve("1/root").resolve(file), "# none /made-up\n/dev/sda1 / ext4\n" + line + "\n");
        Path link = Files.createSymbolicLink(proc.resolve("link"), POOL);

        assertThatThrownBy(() -> mounts.requireMounted(POOL))
                .hasMessageContaining(POOL + " belongs on /made-up/disk 1, which is not mounted");
        assertThatThrownBy(() -> mounts.requireMounted(link)).hasMessageContaining("not mounted");
        assertThatCode(() -> mounts.requireMounted(STATE)).doesNotThrowAnyException();

        String disk = "22 20 8:16 / /made-up/disk\\0401 rw - xfs /dev/sdb rw\n";
        Files.writeString(proc.resolve("1/mountinfo"), NODE + disk);
        assertThatThrownBy(() -> mounts.requireMounted(POOL)).hasMessageContaining("after this container started");

        Files.writeString(proc.resolve("self/mountinfo"), POD.formatted("overlay") + disk);
        assertThatCode(() -> mounts.requireMounted(POOL)).doesNotThrowAnyException();
    }

    @Test
    void aDirectoryOfANodeWhoseRootIsAnOverlayIsAccepted() throws IOException {
        Files.writeString(
                proc.resolve("self/mountinfo"), POD.formatted("overlay").replace("ext4", "overlay"));

        assertThatCode(() -> mounts.requireOutsideContainer(POOL, STATE)).doesNotThrowAnyException();
    }

    @Test
    void aDirectoryIsJudgedByItsNameOnTheNode() throws IOException {
        Files.writeString(proc.resolve("1/root/etc/fstab"), "server:/export /made-up/share nfs defaults\n");

        assertThatThrownBy(() -> mounts.requireMounted(Path.of("/made-up/backups/daily")))
                .hasMessageContaining("belongs on /made-up/share, which is not mounted");
    }
}
