package io.stowage.volume.parity;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;
import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.replica.ByteRange;
import io.stowage.replica.ChangeList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ParityChangesTest {
    private static final int ROWS = 40;

    @ParameterizedTest
    @MethodSource("io.stowage.volume.parity.Rows#codes")
    void theListHasWhatChangedInHotOrOnItsShardOrInTheRowOfAMissingOne(ParityCode code) {
        Random random = new Random(code.hashCode());
        int k = code.dataShards();
        for (int round = 0; round < 200; round++) {
            int first = random.nextInt(ROWS * k / 2);
            int missing = random.nextInt(code.columns());
            BitSet hot = runs(random, ROWS * k);
            List<BitSet> shards = Stream.generate(() -> runs(random, ROWS))
                    .limit(code.columns())
                    .toList();
            Map<Integer, ChangeList> lists = new TreeMap<>();
            IntStream.range(0, code.columns())
                    .filter(column -> column != missing)
                    .forEach(column ->
                            lists.put(column, new ChangeList(bytes(ROWS - column), rangesOf(shards.get(column)))));

            ChangeList merged =
                    ParityChanges.merge(code, new ByteRange(bytes(first), bytes(ROWS * k)), rangesOf(hot), lists);

            int end = k * (ROWS - Collections.max(lists.keySet()));
            BitSet expected = new BitSet();
            for (int block = first; block < end; block++) {
                int row = block / k;
                expected.set(
                        block,
                        hot.get(block)
                                || (block % k == missing
                                        ? lists.keySet().stream()
                                                .anyMatch(column ->
                                                        shards.get(column).get(row))
                                        : shards.get(block % k).get(row)));
            }
            assertThat(merged).isEqualTo(new ChangeList(bytes(end), rangesOf(expected)));
        }
    }

    @Test
    void aLongRunOnOneShardIsListedInParts() {
        ChangeList none = new ChangeList(1L << 39, List.of());

        ChangeList merged = ParityChanges.merge(
                new ParityCode(2, 1),
                new ByteRange(0, 1L << 40),
                List.of(),
                Map.of(0, new ChangeList(1L << 39, List.of(new ByteRange(0, 1L << 39))), 1, none));

        assertThat(merged.ranges()).hasSize(16_384);
        assertThat(merged.reached()).isEqualTo(bytes(2 * 16_384));
    }

    private static BitSet runs(Random random, int blocks) {
        BitSet set = new BitSet();
        for (int count = random.nextInt(4); count > 0; count--) {
            int start = random.nextInt(blocks);
            set.set(start, start + 1 + random.nextInt(blocks - start));
        }
        return set;
    }

    private static List<ByteRange> rangesOf(BitSet blocks) {
        return blocks.stream()
                .filter(block -> block == 0 || !blocks.get(block - 1))
                .mapToObj(block -> new ByteRange(bytes(block), bytes(blocks.nextClearBit(block))))
                .toList();
    }

    private static long bytes(int blocks) {
        return (long) blocks * BLOCK_BYTES;
    }
}
