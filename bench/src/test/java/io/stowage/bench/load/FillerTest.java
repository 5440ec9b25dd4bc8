package io.stowage.bench.load;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.zip.DeflaterOutputStream;
import org.junit.jupiter.api.Test;

class FillerTest {
    private final ByteBuffer data = ByteBuffer.allocate(1 << 16);
    private final Filler filler = new Filler();

    @Test
    void dataDoesNotCompressOrRepeat() throws IOException {
        filler.prepare(data, data.capacity());
        ByteBuffer first = ByteBuffer.wrap(data.array().clone());
        filler.prepare(data, data.capacity());

        var compressed = new ByteArrayOutputStream();
        try (var deflater = new DeflaterOutputStream(compressed)) {
            deflater.write(data.array());
        }
        assertThat(compressed.size()).isGreaterThan(data.capacity() * 98 / 100);
        for (int sector = 0; sector < data.capacity(); sector += 512) {
            assertThat(data.slice(sector, 512)).isNotEqualTo(first.slice(sector, 512));
        }
    }

    @Test
    void onlyZerosAndOurOwnSectorsAreExpendable() {
        filler.prepare(data, 512);
        data.put(3 * 512 - 1, (byte) 1);

        assertThat(Filler.isExpendable(data, 0)).isTrue();
        assertThat(Filler.isExpendable(data, 512)).isTrue();
        assertThat(Filler.isExpendable(data, 1024)).isFalse();
    }
}
