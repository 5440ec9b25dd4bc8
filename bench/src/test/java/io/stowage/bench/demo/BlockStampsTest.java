package io.stowage.bench.demo;

import static io.stowage.bench.demo.BlockStamps.BLOCK_BYTES;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;

class BlockStampsTest {
    private final BlockStamps stamps = new BlockStamps(1 << 20);

    @Test
    void acceptsWhatWasWrittenHoweverItIsCutUp() {
        ByteBuffer data = ByteBuffer.allocate(3 * BLOCK_BYTES);
        stamps.stamp(data, 0, data.capacity());

        stamps.check(data.slice(BLOCK_BYTES, 2 * BLOCK_BYTES), BLOCK_BYTES, 2 * BLOCK_BYTES);

        assertThat(stamps.blocksChecked()).isEqualTo(2);
        assertThat(stamps.wrongBlocks()).isZero();
    }

    @Test
    void catchesALostWrite() {
        ByteBuffer stale = write(stamps, 7);
        write(stamps, 7);

        assertThat(isWrong(stale, 7)).isTrue();
        assertThat(stamps.firstWrong())
                .isEqualTo("block 7 should hold version 2, and is stamped as block 7, version 1");
    }

    @Test
    void catchesTornMisplacedForeignAndZeroedBlocks() {
        ByteBuffer old = write(stamps, 0);
        ByteBuffer torn = write(stamps, 0).put(512, old, 512, 512);
        write(stamps, 1);

        assertThat(isWrong(torn, 0)).isTrue();
        assertThat(isWrong(write(stamps, 2), 1)).isTrue();
        assertThat(isWrong(write(new BlockStamps(1 << 20), 1), 1)).isTrue();
        assertThat(isWrong(ByteBuffer.allocate(BLOCK_BYTES), 1)).isTrue();
    }

    @Test
    void catchesAFlippedBitInAnyByte() {
        ByteBuffer data = write(stamps, 3);
        for (int at = 0; at < BLOCK_BYTES; at++) {
            byte right = data.get(at);
            assertThat(isWrong(data.put(at, (byte) (right ^ (1 << (at % 8)))), 3))
                    .isTrue();
            data.put(at, right);
        }
        assertThat(isWrong(data, 3)).isFalse();
    }

    private static ByteBuffer write(BlockStamps stamps, long block) {
        ByteBuffer data = ByteBuffer.allocate(BLOCK_BYTES);
        stamps.stamp(data, block * BLOCK_BYTES, BLOCK_BYTES);
        return data;
    }

    private boolean isWrong(ByteBuffer data, long block) {
        long before = stamps.wrongBlocks();
        stamps.check(data, block * BLOCK_BYTES, BLOCK_BYTES);
        return stamps.wrongBlocks() > before;
    }
}
