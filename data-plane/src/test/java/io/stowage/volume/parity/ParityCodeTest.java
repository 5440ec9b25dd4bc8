package io.stowage.volume.parity;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.protocol.v1.VolumeRecord;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class ParityCodeTest {
    private static final String CODES = "io.stowage.volume.parity.Rows#codes";

    @ParameterizedTest
    @MethodSource(CODES)
    void everyPatternOfLossesIsDecodedOrRefused(ParityCode code) {
        Random random = new Random(code.hashCode());
        for (int round = 0; round < 10; round++) {
            ByteBuffer[] whole = Rows.random(code, random);
            for (int lost = 0; lost < 1 << code.columns(); lost++) {
                int pattern = lost;
                ByteBuffer[] row = new ByteBuffer[whole.length];
                Arrays.setAll(row, column -> (pattern & (1 << column)) == 0 ? whole[column] : null);
                ByteBuffer[] before = row.clone();

                boolean decoded = code.decode(row);

                assertThat(decoded)
                        .as("losses %s", Integer.toBinaryString(lost))
                        .isEqualTo(Integer.bitCount(lost) <= code.parityShards());
                assertThat(Arrays.equals(row, 0, code.dataShards(), decoded ? whole : before, 0, code.dataShards()))
                        .as("losses %s", Integer.toBinaryString(lost))
                        .isTrue();
            }
        }
        assertThat(ParityCode.ZEROS).isEqualTo(ByteBuffer.allocate(BLOCK_BYTES));
    }

    /** Intel's ISA-L has the same RAID-6 code. */
    @Tag("isa-l")
    @ParameterizedTest
    @MethodSource(CODES)
    @SuppressWarnings("restricted")
    void theParityIsThatOfIsaL(ParityCode code) throws Throwable {
        try (Arena arena = Arena.ofConfined()) {
            MethodHandle generate = Linker.nativeLinker()
                    .downcallHandle(
                            SymbolLookup.libraryLookup("libisal.so.2", arena)
                                    .findOrThrow(code.parityShards() == 1 ? "xor_gen" : "pq_gen"),
                            FunctionDescriptor.of(JAVA_INT, JAVA_INT, JAVA_INT, ADDRESS));
            Random random = new Random(code.hashCode());
            for (int round = 0; round < 100; round++) {
                ByteBuffer[] row = Rows.random(code, random);
                MemorySegment pointers = arena.allocate(ADDRESS, row.length);
                MemorySegment[] theirs = new MemorySegment[row.length];
                for (int column = 0; column < row.length; column++) {
                    theirs[column] = arena.allocate(BLOCK_BYTES, BLOCK_BYTES);
                    if (column < code.dataShards()) {
                        theirs[column].copyFrom(MemorySegment.ofBuffer(row[column]));
                    }
                    pointers.setAtIndex(ADDRESS, column, theirs[column]);
                }

                assertThat((int) generate.invokeExact(row.length, BLOCK_BYTES, pointers))
                        .isZero();

                assertThat(Arrays.stream(theirs).map(MemorySegment::asByteBuffer))
                        .containsExactly(row);
            }
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            # k | m | shards in sync | usable
            0   | 0 | ''             | true
            4   | 2 | 1 2 5 6        | true
            0   | 0 | 1              | false
            4   | 2 | 1 2 2 3        | false
            4   | 2 | 1 2 3 7        | false
            9   | 1 | 1 2 3 4 5 6 7 8 9 | false
            2   | 3 | 1 2            | false
            """)
    void aRecordWhoseShardsDoNotFitIsRefused(int k, int m, String shards, boolean usable) {
        VolumeRecord.Builder record = VolumeRecord.newBuilder();
        if (k > 0) {
            record.getParityBuilder().setDataShards(k).setParityShards(m);
        }
        shards.chars()
                .filter(Character::isDigit)
                .forEach(shard -> record.addMembersBuilder().setInSync(true).setShard(shard - '0'));

        assertThat(ParityCode.whyUnusable(record.build()).isEmpty()).isEqualTo(usable);
    }
}
