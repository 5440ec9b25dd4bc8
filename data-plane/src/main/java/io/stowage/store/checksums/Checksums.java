package io.stowage.store.checksums;

import io.netty.buffer.ByteBuf;
import java.util.zip.CRC32C;

/** The last four bytes of each unit of metadata are the CRC32C of the others. */
public final class Checksums {
    public static final int BYTES = Integer.BYTES;

    private Checksums() {}

    public static void put(ByteBuf buffer, int index, int length) {
        buffer.setInt(index + length - BYTES, compute(buffer, index, length - BYTES));
    }

    public static boolean match(ByteBuf buffer, int index, int length) {
        return buffer.getInt(index + length - BYTES) == compute(buffer, index, length - BYTES);
    }

    private static int compute(ByteBuf buffer, int index, int length) {
        CRC32C crc = new CRC32C();
        crc.update(buffer.nioBuffer(index, length));
        return (int) crc.getValue();
    }
}
