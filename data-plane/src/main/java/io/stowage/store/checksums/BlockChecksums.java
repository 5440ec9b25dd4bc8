package io.stowage.store.checksums;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.util.zip.CRC32C;

/** A data block's checksum is its CRC32C. Two values are set aside for blocks without data. */
public final class BlockChecksums {
    public static final int HOLE = 0;
    public static final int POISONED = 1;

    private BlockChecksums() {}

    public static boolean isOfData(int checksum) {
        return checksum != HOLE && checksum != POISONED;
    }

    /** The checksums of so many blocks of the buffer, from its block {@code first} on. */
    public static int[] of(ByteBuf data, int first, int count) {
        return at(data, first * BLOCK_BYTES, count);
    }

    /** The same from a byte's index on. */
    public static int[] at(ByteBuf data, int index, int count) {
        ByteBuffer blocks = data.nioBuffer(index, count * BLOCK_BYTES);
        int start = blocks.position();
        CRC32C crc = new CRC32C();
        int[] checksums = new int[count];
        for (int i = 0; i < count; i++) {
            crc.reset();
            crc.update(blocks.limit(start + (i + 1) * BLOCK_BYTES));
            int checksum = (int) crc.getValue();
            checksums[i] = isOfData(checksum) ? checksum : checksum + 2;
        }
        return checksums;
    }
}
