package io.stowage.volume.parity;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.BitSet;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BlockSetTest {
    /** At the start, across the border of two bitmaps, and at the end of the largest volume. */
    @ParameterizedTest
    @ValueSource(longs = {0, (4L << 40) - (100L << 12), (64L << 40) - (200L << 12)})
    void itAgreesWithABitSet(long base) {
        Random random = new Random(base);
        BlockSet set = new BlockSet();
        BitSet model = new BitSet();
        for (int round = 0; round < 2000; round++) {
            int first = random.nextInt(200);
            int limit = Math.min(200, first + 1 + random.nextInt(30));
            long start = base + (long) first * BLOCK_BYTES;
            long end = base + (long) limit * BLOCK_BYTES;
            int count = model.get(first, limit).cardinality();

            assertThat(set.bytesIn(start, end)).isEqualTo((long) count * BLOCK_BYTES);
            assertThat(set.contains(start, end)).isEqualTo(count == limit - first);
            assertThat(set.intersects(start, end)).isEqualTo(count > 0);
            assertThat(set.next(start, end))
                    .isEqualTo(count == 0 ? end : base + (long) model.nextSetBit(first) * BLOCK_BYTES);

            boolean add = random.nextBoolean();
            model.set(first, limit, add);
            if (add) {
                set.add(start, end);
            } else {
                set.remove(start, end);
            }
            assertThat(set.bytes()).isEqualTo((long) model.cardinality() * BLOCK_BYTES);
        }
    }
}
