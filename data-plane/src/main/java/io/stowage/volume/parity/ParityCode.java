package io.stowage.volume.parity;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.stowage.protocol.v1.Member;
import io.stowage.protocol.v1.Parity;
import io.stowage.protocol.v1.VolumeRecord;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * RAID-6's code, on eight bytes at a time. P is the sum of a row's data blocks, and Q the sum of each times 2 to the power
 * of its column, in GF(256) with the polynomial 0x11d. A row is an array of k + m blocks, each a buffer of its own.
 */
public record ParityCode(int dataShards, int parityShards) {
    private static final int DATA_SHARDS_MIN = 2;
    private static final int DATA_SHARDS_MAX = 8;
    private static final VarHandle LONGS = MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final long HIGH_BITS = 0x8080808080808080L;
    private static final int POLYNOMIAL = 0x1d;

    /** Stands for a hole. Nobody writes to it. */
    static final ByteBuffer ZEROS = ByteBuffer.allocateDirect(BLOCK_BYTES);

    static ParityCode of(Parity parity) {
        return new ParityCode(parity.getDataShards(), parity.getParityShards());
    }

    /** Why the record's shards cannot be served. A sound control plane writes no such record. */
    public static Optional<String> whyUnusable(VolumeRecord record) {
        ParityCode code = of(record.getParity());
        List<Integer> shards = record.getMembersList().stream()
                .filter(member -> member.getInSync() && member.getShard() != 0)
                .map(Member::getShard)
                .distinct()
                .toList();
        boolean usable = record.hasParity()
                ? code.dataShards >= DATA_SHARDS_MIN
                        && code.dataShards <= DATA_SHARDS_MAX
                        && code.parityShards >= 1
                        && code.parityShards <= 2
                        && shards.size() >= code.dataShards
                        && record.getMembersList().stream()
                                .allMatch(member -> member.getShard() >= 0 && member.getShard() <= code.columns())
                : shards.isEmpty();
        return usable
                ? Optional.empty()
                : Optional.of("the record has too few shards in sync, or they do not fit its parity");
    }

    int columns() {
        return dataShards + parityShards;
    }

    int rowBytes() {
        return dataShards * BLOCK_BYTES;
    }

    /** A set of columns has bit n for column n. */
    int dataColumns() {
        return (1 << dataShards) - 1;
    }

    static boolean isZeros(ByteBuffer block) {
        return block.getLong(0) == 0 && block.equals(ZEROS);
    }

    /** Gives the row new parity blocks. All its data must be there. */
    void encode(@Nullable ByteBuffer[] row) {
        row[dataShards] = sum(row, null);
        if (parityShards == 2) {
            row[dataShards + 1] = weightedSum(row, null);
        }
    }

    /** Replaces each null among the data. Returns false, and changes nothing, if the row has too few blocks. */
    boolean decode(@Nullable ByteBuffer[] row) {
        int[] lost = IntStream.range(0, dataShards)
                .filter(column -> row[column] == null)
                .toArray();
        ByteBuffer p = row[dataShards];
        ByteBuffer q = parityShards == 2 ? row[dataShards + 1] : null;
        if (lost.length > (p == null ? 0 : 1) + (q == null ? 0 : 1)) {
            return false;
        }
        if (lost.length == 1) {
            row[lost[0]] = p != null ? sum(row, p) : scale(weightedSum(row, q), inverse(1 << lost[0]));
        } else if (lost.length == 2) {
            // With x and y lost, what is left of P is x + y, and what is left of Q is ax + by. So (a + b)x = Q + bP.
            ByteBuffer both = sum(row, p);
            ByteBuffer first = weightedSum(row, q);
            int b = 1 << lost[1];
            int divisor = inverse((1 << lost[0]) ^ b);
            for (int at = 0; at < BLOCK_BYTES; at += Long.BYTES) {
                LONGS.set(first, at, times(get(first, at) ^ times(get(both, at), b), divisor));
            }
            add(both, first);
            row[lost[0]] = first;
            row[lost[1]] = both;
        }
        return true;
    }

    /** P over the data that the row has, plus another block. */
    private ByteBuffer sum(@Nullable ByteBuffer[] row, @Nullable ByteBuffer plus) {
        ByteBuffer sum = ByteBuffer.allocate(BLOCK_BYTES);
        for (int column = 0; column < dataShards; column++) {
            add(sum, row[column]);
        }
        add(sum, plus);
        return sum;
    }

    /** The same for Q, by Horner's rule. */
    private ByteBuffer weightedSum(@Nullable ByteBuffer[] row, @Nullable ByteBuffer plus) {
        ByteBuffer sum = ByteBuffer.allocate(BLOCK_BYTES);
        for (int column = dataShards - 1; column >= 0; column--) {
            ByteBuffer block = Objects.requireNonNullElse(row[column], ZEROS);
            for (int at = 0; at < BLOCK_BYTES; at += Long.BYTES) {
                LONGS.set(sum, at, doubled(get(sum, at)) ^ get(block, at));
            }
        }
        add(sum, plus);
        return sum;
    }

    private static void add(ByteBuffer sum, @Nullable ByteBuffer block) {
        if (block != null) {
            for (int at = 0; at < BLOCK_BYTES; at += Long.BYTES) {
                LONGS.set(sum, at, get(sum, at) ^ get(block, at));
            }
        }
    }

    private static ByteBuffer scale(ByteBuffer block, int factor) {
        for (int at = 0; at < BLOCK_BYTES; at += Long.BYTES) {
            LONGS.set(block, at, times(get(block, at), factor));
        }
        return block;
    }

    private static long get(ByteBuffer block, int at) {
        return (long) LONGS.get(block, at);
    }

    private static long doubled(long bytes) {
        long carries = bytes & HIGH_BITS;
        return ((bytes ^ carries) << 1) ^ ((carries >>> 7) * POLYNOMIAL);
    }

    private static long times(long bytes, int factor) {
        long product = 0;
        long power = bytes;
        for (int bits = factor; bits != 0; bits >>>= 1) {
            product ^= power & -(long) (bits & 1);
            power = doubled(power);
        }
        return product;
    }

    /** The field has 255 elements beside zero, so this is the 254th power. */
    private static int inverse(int element) {
        int inverse = 1;
        int square = element;
        for (int bit = 1; bit < Byte.SIZE; bit++) {
            square = (int) times(square, square);
            inverse = (int) times(inverse, square);
        }
        return inverse;
    }
}
