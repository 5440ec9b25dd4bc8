package io.stowage.admin.images;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ImageSourceTest {
    private static final int MIB = 1 << 20;

    @TempDir
    Path dir;

    @ParameterizedTest
    @ValueSource(ints = {1, 4095, 4096, 4097, MIB - 1, MIB, MIB + 1, 2 * MIB + 512})
    void anySizeIsReadWholeAndPaddedWithZeros(int sizeBytes) throws IOException {
        byte[] data = new byte[sizeBytes];
        new Random(sizeBytes).nextBytes(data);
        try (ImageSource source =
                ImageSource.open(Files.write(dir.resolve("image"), data).toString())) {
            assertThat(Arrays.mismatch(read(source), Arrays.copyOf(data, 3 * MIB)))
                    .isEqualTo(-1);
            assertThat(source.position()).isEqualTo(sizeBytes);
        }
    }

    @Test
    void aFileThatIsWrittenMeanwhileIsRefused() throws IOException {
        Path file = Files.write(dir.resolve("image"), new byte[2 * MIB]);
        Files.setLastModifiedTime(file, FileTime.fromMillis(1000));
        try (ImageSource source = ImageSource.open(file.toString())) {
            Files.write(file, new byte[2 * MIB]);
            assertThatThrownBy(() -> read(source)).hasMessageContaining("changed while it was read");
        }
    }

    private static byte[] read(ImageSource source) throws IOException {
        byte[] volume = new byte[3 * MIB];
        while (source.hasMore()) {
            ImageSource.Piece piece = source.next(64 << 10);
            piece.data().get(volume, (int) piece.offset(), piece.data().remaining());
        }
        return volume;
    }
}
