package io.stowage.volume.parity;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A block whose bytes are elements of GF(256), with the polynomial 0x11d. Each loop is a plain pass over an array, without a branch or a multiplication, so that the JIT vectorizes it. A method that returns a block returns this one.
 */
final class FieldBlock {
    private static final long LOW_BITS = 0x0101010101010101L;

    private final long[] words = new long[BLOCK_BYTES / Long.BYTES];

    /** Null stands for zeros. */
    FieldBlock load(@Nullable ByteBuffer block) {
        Objects.requireNonNullElse(block, ParityCode.ZEROS)
                .duplicate()
                .order(ByteOrder.nativeOrder())
                .asLongBuffer()
                .get(words);
        return this;
    }

    ByteBuffer bytes() {
        ByteBuffer bytes = ByteBuffer.allocate(BLOCK_BYTES);
        bytes.duplicate().order(ByteOrder.nativeOrder()).asLongBuffer().put(words);
        return bytes;
    }

    FieldBlock add(FieldBlock other) {
        for (int i = 0; i < words.length; i++) {
            words[i] ^= other.words[i];
        }
        return this;
    }

    void doubleAndAdd(FieldBlock other, boolean add) {
        long mask = add ? -1 : 0;
        for (int i = 0; i < words.length; i++) {
            words[i] = doubled(words[i]) ^ (other.words[i] & mask);
        }
    }

    FieldBlock setProduct(FieldBlock other, int factor) {
        System.arraycopy(other.words, 0, words, 0, words.length);
        for (int bit = Integer.highestOneBit(factor) >>> 1; bit != 0; bit >>>= 1) {
            doubleAndAdd(other, (factor & bit) != 0);
        }
        return this;
    }

    /** The field has 255 elements beside zero, so an inverse is the 254th power. */
    FieldBlock setQuotient(FieldBlock other, int divisor) {
        int inverse = 1;
        int square = divisor;
        for (int bit = 1; bit < Byte.SIZE; bit++) {
            square = product(square, square);
            inverse = product(inverse, square);
        }
        return setProduct(other, inverse);
    }

    private static int product(int one, int other) {
        long product = 0;
        for (int bit = Integer.highestOneBit(other); bit != 0; bit >>>= 1) {
            product = doubled(product) ^ ((other & bit) == 0 ? 0 : one);
        }
        return (int) product;
    }

    /** A byte that overflows gets 0x1d added. */
    private static long doubled(long bytes) {
        long carries = (bytes >>> 7) & LOW_BITS;
        return ((bytes << 1) & ~LOW_BITS) ^ carries ^ (carries << 2) ^ (carries << 3) ^ (carries << 4);
    }
}
