package io.stowage.backup.objects;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class KnownDirectoriesTest {
    @Test
    void anEmptyMountPointInPlaceOfAKnownDirectoryWaits(@TempDir Path dir) throws IOException {
        Path share = Files.createDirectory(dir.resolve("share"));
        KnownDirectories known = new KnownDirectories(dir.resolve("state"));
        known.admit(share);
        known.admit(share);

        Files.move(share, dir.resolve("unmounted"));
        Files.createDirectory(share);
        assertThatThrownBy(() -> known.admit(share))
                .hasMessageContainingAll(
                        share + " has lost its earlier backups",
                        share.resolve("partial").toString());
        assertThat(share).isEmptyDirectory();

        Files.createDirectory(share.resolve("partial"));
        known.admit(share);
    }
}
