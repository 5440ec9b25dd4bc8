package io.stowage.e2e.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stowage.bench.initiator.Initiator;
import io.stowage.bench.initiator.Load;
import io.stowage.bench.initiator.LunUrl;
import io.stowage.bench.initiator.Request;
import io.stowage.e2e.fixture.Tags;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Random;
import java.util.function.IntConsumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Our initiator against tgt. What it wrote is compared with tgt's file, so a mistake cannot cancel itself out. */
@Tag(Tags.LIBISCSI)
class InitiatorTest {
    private static final int REQUEST_BYTES_MAX = 2 << 20;

    @TempDir
    Path dir;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            512  | 16  | InitialR2T=Yes ImmediateData=Yes
            4096 | 16  | InitialR2T=No ImmediateData=Yes
            512  | 1   | InitialR2T=Yes ImmediateData=No MaxBurstLength=16384 FirstBurstLength=4096
            512  | 16  | InitialR2T=No ImmediateData=No MaxRecvDataSegmentLength=1024
            4096 | 16  | HeaderDigest=CRC32C DataDigest=CRC32C MaxRecvDataSegmentLength=262144
            512  | 64  | MaxQueueCmd=2
            """)
    void movesDataUnderAnyTerms(int sectorBytes, int depth, String settings) throws Exception {
        try (var tgt = new Tgt(dir, sectorBytes)) {
            tgt.set(settings.split(" "));
            try (Initiator initiator = connect(tgt.url(""))) {
                assertThat(initiator.capacityBytes()).isEqualTo(Tgt.LUN_BYTES);
                assertThat(initiator.sectorBytes()).isEqualTo(sectorBytes);
                writeAndReadBack(tgt, initiator, depth, _ -> {});
                assertThat(initiator.relogins()).isZero();
            }
        }
    }

    @Test
    void goesOnAfterTheTargetIsKilledAndStarted() throws Exception {
        try (var tgt = new Tgt(dir, 512);
                Initiator initiator = connect(tgt.url(""))) {
            writeAndReadBack(tgt, initiator, 4, completed -> {
                if (completed == 5) {
                    tgt.close();
                    tgt.start();
                }
            });
            assertThat(initiator.relogins()).isEqualTo(2);
        }
    }

    @Test
    void authenticatesBothWays() throws Exception {
        try (var tgt = new Tgt(dir, 512)) {
            tgt.addAccount("me", "our-own-secret");
            tgt.addAccount("it", "their-own-secret", "--outgoing");
            String url = tgt.url("me%our-own-secret@");

            connect(url).close();
            connect(url + "?target_user=it&target_password=their-own-secret").close();
            assertThatThrownBy(() -> connect(url + "?target_user=it&target_password=another"))
                    .hasMessageContaining("did not prove");
            assertThatThrownBy(() -> connect(tgt.url("me%another@"))).hasMessageContaining("CHAP");
            assertThatThrownBy(() -> connect(tgt.url(""))).hasMessageContaining("CHAP");
        }
    }

    @Test
    void namesWhatTheTargetRefuses() throws Exception {
        try (var tgt = new Tgt(dir, 512)) {
            assertThatThrownBy(() -> connect(tgt.url("").replace(":disk", ":other")))
                    .hasMessageContaining("no such target");
            assertThatThrownBy(() -> connect(tgt.url("") + "7")).hasMessageContaining("no such LUN");
            tgt.admin("update", "logicalunit", "--lun", 1, "--params", "readonly=1")
                    .ok();
            try (Initiator initiator = connect(tgt.url(""))) {
                assertThatThrownBy(() -> writeAndReadBack(tgt, initiator, 4, _ -> {}))
                        .hasMessageContaining("write-protected");
            }
        }
    }

    static Initiator connect(String url) throws IOException, InterruptedException {
        return Initiator.connect(LunUrl.parse(url, Map.of()), Duration.ofMinutes(1));
    }

    private static void writeAndReadBack(Tgt tgt, Initiator initiator, int depth, IntConsumer afterEach)
            throws IOException, InterruptedException {
        byte[] written = new byte[Tgt.LUN_BYTES];
        new Random(1).nextBytes(written);
        byte[] read = new byte[Tgt.LUN_BYTES];

        initiator.run(new Copy(written, true, initiator.sectorBytes(), afterEach), depth, REQUEST_BYTES_MAX);
        initiator.flush();
        initiator.run(new Copy(read, false, initiator.sectorBytes(), afterEach), depth, REQUEST_BYTES_MAX);

        assertThat(ByteBuffer.wrap(Files.readAllBytes(tgt.disk())).mismatch(ByteBuffer.wrap(written)))
                .isEqualTo(-1);
        assertThat(ByteBuffer.wrap(read).mismatch(ByteBuffer.wrap(written))).isEqualTo(-1);
    }

    /** Copies between an array and the LUN, in requests from one sector to 2 MiB. */
    static final class Copy implements Load {
        private final Random random = new Random(2);
        private final byte[] bytes;
        private final boolean toLun;
        private final int sectorBytes;
        private final IntConsumer afterEach;
        private int offset;
        private int completed;

        Copy(byte[] bytes, boolean toLun, int sectorBytes, IntConsumer afterEach) {
            this.bytes = bytes;
            this.toLun = toLun;
            this.sectorBytes = sectorBytes;
            this.afterEach = afterEach;
        }

        @Override
        public boolean next(Request request) {
            int sectors = 1 + random.nextInt((REQUEST_BYTES_MAX >> random.nextInt(10)) / sectorBytes);
            int length = Math.min(sectors * sectorBytes, bytes.length - offset);
            if (toLun) {
                request.data().put(0, bytes, offset, length);
                request.write(offset, length, random.nextInt(20) == 0);
            } else {
                request.read(offset, length);
            }
            offset += length;
            return length > 0;
        }

        @Override
        public void completed(Request request, long nowNanos) {
            if (!toLun) {
                request.data().get(0, bytes, (int) request.offset(), request.length());
            }
            afterEach.accept(++completed);
        }
    }
}
