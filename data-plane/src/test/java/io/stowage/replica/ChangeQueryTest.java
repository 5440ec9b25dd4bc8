package io.stowage.replica;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;
import static io.stowage.store.StoredReplica.GRANULE_BYTES;
import static io.stowage.store.StoredReplica.SIZE_BYTES_MAX;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The wire form of a query for changes and of its answer. */
class ChangeQueryTest {
    private static final ChangeQuery QUERY = new ChangeQuery(7, BLOCK_BYTES, List.of(blocks(1, 4), blocks(8, 16)));

    @Test
    void aQueryAndItsAnswerKeepTheirBytes() throws MalformedFrameException {
        ChangeQuery query = new ChangeQuery(7, BLOCK_BYTES, List.of(blocks(1, 4)));
        ChangeList answer = new ChangeList(3 * BLOCK_BYTES, List.of(blocks(1, 2)));

        assertThat(ByteBufUtil.hexDump(query.encode()))
                .isEqualTo("0000000000000007" + "00001000" + "0000000000001000" + "0000000000004000");
        assertThat(ByteBufUtil.hexDump(answer.encode()))
                .isEqualTo("0000000000003000" + "0000000000001000" + "0000000000002000");
        assertThat(ChangeQuery.decode(query.encode())).isEqualTo(query);
        assertThat(ChangeList.decode(answer.encode(), query)).isEqualTo(answer);
    }

    @Test
    void aBadQueryIsRefused() {
        List<ByteRange> tooMany = IntStream.rangeClosed(0, ChangeQuery.RANGES_MAX)
                .mapToObj(n -> blocks(n, n + 1))
                .toList();
        List<ByteBuf> payloads = List.of(
                query(BLOCK_BYTES),
                query(0, blocks(0, 1)),
                query(GRANULE_BYTES, blocks(0, 1)),
                query(BLOCK_BYTES, blocks(-1, 1)),
                query(BLOCK_BYTES, blocks(1, 1)),
                query(BLOCK_BYTES, blocks(0, 2), blocks(1, 3)),
                query(BLOCK_BYTES, new ByteRange(0, SIZE_BYTES_MAX + BLOCK_BYTES)),
                new ChangeQuery(0, BLOCK_BYTES, tooMany).encode(),
                QUERY.encode().writeByte(0));

        assertThat(payloads)
                .allSatisfy(payload -> assertThatExceptionOfType(MalformedFrameException.class)
                        .isThrownBy(() -> ChangeQuery.decode(payload)));
    }

    @Test
    void anAnswerMustAdvanceAndStayInsideItsQuery() {
        List<ChangeList> answers = List.of(
                new ChangeList(BLOCK_BYTES, List.of()),
                new ChangeList(17 * BLOCK_BYTES, List.of()),
                new ChangeList(2 * BLOCK_BYTES + 1, List.of()),
                new ChangeList(2 * BLOCK_BYTES, List.of(blocks(1, 3))),
                new ChangeList(16 * BLOCK_BYTES, List.of(blocks(3, 9))));

        assertThat(answers)
                .allSatisfy(answer -> assertThatExceptionOfType(MalformedFrameException.class)
                        .isThrownBy(() -> ChangeList.decode(answer.encode(), QUERY)));
    }

    @Test
    void anySetOfBlocksIsTakenFromAnyOther() {
        for (int one = 0; one < 128; one++) {
            for (int other = 0; other < 128; other++) {
                assertThat(ByteRange.without(runsOf(one), runsOf(other))).isEqualTo(runsOf(one & ~other));
            }
        }
    }

    private static List<ByteRange> runsOf(int bits) {
        List<ByteRange> runs = new ArrayList<>();
        for (int rest = bits; rest != 0; ) {
            int first = Integer.numberOfTrailingZeros(rest);
            int limit = first + Integer.numberOfTrailingZeros(~(rest >> first));
            runs.add(blocks(first, limit));
            rest &= -1 << limit;
        }
        return runs;
    }

    private static ByteBuf query(int unitBytes, ByteRange... ranges) {
        return new ChangeQuery(ChangeQuery.NO_BASE, unitBytes, List.of(ranges)).encode();
    }

    private static ByteRange blocks(long first, long limit) {
        return new ByteRange(first * BLOCK_BYTES, limit * BLOCK_BYTES);
    }
}
