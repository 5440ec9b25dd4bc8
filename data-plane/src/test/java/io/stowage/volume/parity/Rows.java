package io.stowage.volume.parity;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import java.nio.ByteBuffer;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Rows for tests. */
final class Rows {
    private Rows() {}

    static Stream<ParityCode> codes() {
        return IntStream.rangeClosed(2, 8).boxed().flatMap(k -> Stream.of(new ParityCode(k, 1), new ParityCode(k, 2)));
    }

    /** Encoded, with random data, some of it zeros. */
    static ByteBuffer[] random(ParityCode code, Random random) {
        ByteBuffer[] row = new ByteBuffer[code.columns()];
        for (int column = 0; column < code.dataShards(); column++) {
            row[column] = random.nextInt(5) == 0 ? ParityCode.ZEROS : block(random);
        }
        code.encode(row);
        return row;
    }

    static ByteBuffer block(Random random) {
        byte[] bytes = new byte[BLOCK_BYTES];
        random.nextBytes(bytes);
        return ByteBuffer.wrap(bytes);
    }
}
