package io.stowage.volume.parity;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.stowage.protocol.v1.Member;
import io.stowage.protocol.v1.Parity;
import io.stowage.protocol.v1.VolumeRecord;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * RAID-6's code. P is the sum of a row's data blocks, and Q the sum of each times 2 to the power
 * of its column, in the field of {@link FieldBlock}. A row is an array of k + m blocks, each a buffer of its own. An instance is for one thread.
 */
public final class ParityCode {
    private static final int DATA_SHARDS_MIN = 2;
    private static final int DATA_SHARDS_MAX = 8;

    /** Stands for a hole. Nobody writes to it. */
    static final ByteBuffer ZEROS = ByteBuffer.allocateDirect(BLOCK_BYTES);

    private final int dataShards;
    private final int parityShards;

    // Reused, since new ones for each row made the collector a sixth of a degraded read.
    private final FieldBlock p = new FieldBlock();
    private final FieldBlock q = new FieldBlock();
    private final FieldBlock spare = new FieldBlock();

    ParityCode(int dataShards, int parityShards) {
        this.dataShards = dataShards;
        this.parityShards = parityShards;
    }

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

    int dataShards() {
        return dataShards;
    }

    int parityShards() {
        return parityShards;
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
        sumData(row, parityShards == 2);
        row[dataShards] = p.bytes();
        if (parityShards == 2) {
            row[dataShards + 1] = q.bytes();
        }
    }

    /** Replaces each null among the data. Returns false, and changes nothing, if the row has too few blocks. */
    boolean decode(@Nullable ByteBuffer[] row) {
        int[] lost = IntStream.range(0, dataShards)
                .filter(column -> row[column] == null)
                .toArray();
        ByteBuffer storedP = row[dataShards];
        ByteBuffer storedQ = parityShards == 2 ? row[dataShards + 1] : null;
        if (lost.length > (storedP == null ? 0 : 1) + (storedQ == null ? 0 : 1)) {
            return false;
        }
        if (lost.length == 1 && storedP != null) {
            sumData(row, false);
            row[lost[0]] = p.add(spare.load(storedP)).bytes();
        } else if (lost.length == 1) {
            sumData(row, true);
            q.add(spare.load(storedQ));
            row[lost[0]] = spare.setQuotient(q, 1 << lost[0]).bytes();
        } else if (lost.length == 2) {
            sumData(row, true);
            // With x and y lost, what is left of P is x + y, and what is left of Q is ax + by. So (a + b)x = Q + bP.
            int a = 1 << lost[0];
            int b = 1 << lost[1];
            p.add(spare.load(storedP));
            q.add(spare.load(storedQ)).add(spare.setProduct(p, b));
            FieldBlock x = spare.setQuotient(q, a ^ b);
            row[lost[0]] = x.bytes();
            row[lost[1]] = p.add(x).bytes();
        }
        return true;
    }

    /** Sets P and, if wanted, Q from the data that the row has. Q is by Horner's rule. */
    private void sumData(@Nullable ByteBuffer[] row, boolean withQ) {
        p.load(row[dataShards - 1]);
        if (withQ) {
            q.load(row[dataShards - 1]);
        }
        for (int column = dataShards - 2; column >= 0; column--) {
            p.add(spare.load(row[column]));
            if (withQ) {
                q.doubleAndAdd(spare, true);
            }
        }
    }
}
