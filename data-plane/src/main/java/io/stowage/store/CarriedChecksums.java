package io.stowage.store;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.netty.buffer.ByteBuf;
import io.stowage.store.checksums.BlockChecksums;
import java.util.Arrays;

/**
 * The checksums of a write's blocks. The target makes them once, and every replica stores them. So a block that is
 * damaged anywhere on its way reads as bad, and is not sealed with a checksum of the damage. Immutable.
 */
public final class CarriedChecksums {
    private final int[] values;

    private CarriedChecksums(int[] values) {
        this.values = values;
    }

    /** Borrows the data, which is whole blocks. */
    public static CarriedChecksums of(ByteBuf data) {
        return new CarriedChecksums(BlockChecksums.at(data, data.readerIndex(), data.readableBytes() / BLOCK_BYTES));
    }

    /** From what {@link #writeTo} wrote. */
    public static CarriedChecksums read(ByteBuf from, int index, int blocks) {
        int[] values = new int[blocks];
        for (int block = 0; block < blocks; block++) {
            values[block] = from.getInt(index + block * Integer.BYTES);
        }
        return new CarriedChecksums(values);
    }

    public void writeTo(ByteBuf to) {
        for (int value : values) {
            to.writeInt(value);
        }
    }

    /** Whether they are those of the blocks from that index on. */
    public boolean match(ByteBuf data, int index) {
        return Arrays.equals(values, BlockChecksums.at(data, index, values.length));
    }

    public int blocks() {
        return values.length;
    }

    public int[] copyOf(int firstBlock, int count) {
        return Arrays.copyOfRange(values, firstBlock, firstBlock + count);
    }
}
