package io.stowage.simulator.oracle;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.stowage.block.BlockDevice;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/** The bytes that clients write. Each sector names its volume, position and change, so any read can be checked. */
public final class Stamps {
    public static final int SECTOR = BlockDevice.SECTOR_BYTES;
    public static final int BLOCK = BlockDevice.BLOCK_BYTES;
    public static final int SECTORS_PER_BLOCK = BLOCK / SECTOR;

    /** A sector's value is one of these two, or the number of the write that it came from. */
    public static final int ZEROS = 0;

    public static final int GARBAGE = -1;

    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final long MAGIC = 0x53746f7761676521L;
    private static final long STRIDE = 0x9E3779B97F4A7C15L;
    private static final int VOLUME_SHIFT = 56;
    private static final int SECTOR_SHIFT = 24;
    private static final int VALUE_MASK = (1 << SECTOR_SHIFT) - 1;

    /** Where a stamped sector belongs. */
    public record Place(int volume, int sector, int value) {}

    private Stamps() {}

    public static byte[] of(int volume, int firstSector, int sectors, int value) {
        byte[] bytes = new byte[sectors * SECTOR];
        for (int i = 0; value != ZEROS && i < sectors; i++) {
            long header = header(volume, firstSector + i, value);
            LONGS.set(bytes, i * SECTOR, header);
            LONGS.set(bytes, i * SECTOR + Long.BYTES, MAGIC);
            for (int at = 2 * Long.BYTES; at < SECTOR; at += Long.BYTES) {
                LONGS.set(bytes, i * SECTOR + at, (header + at) * STRIDE);
            }
        }
        return bytes;
    }

    /** The values of the sectors that start so many bytes into the readable part of the buffer. */
    public static int[] values(ByteBuf data, int skipBytes, int volume, int firstSector, int sectors) {
        byte[] bytes = ByteBufUtil.getBytes(data, data.readerIndex() + skipBytes, sectors * SECTOR, false);
        int[] values = new int[sectors];
        for (int i = 0; i < sectors; i++) {
            values[i] = value(bytes, i * SECTOR, volume, firstSector + i);
        }
        return values;
    }

    /** A value for each sector of a shard's block, which may hold anything. */
    public static int[] digests(ByteBuf data, int skipBytes) {
        int[] values = new int[SECTORS_PER_BLOCK];
        byte[] bytes = ByteBufUtil.getBytes(data, data.readerIndex() + skipBytes, BLOCK, false);
        for (int i = 0; i < values.length; i++) {
            long hash = 0;
            for (int at = i * SECTOR; at < (i + 1) * SECTOR; at += Long.BYTES) {
                hash = Long.rotateLeft(hash * STRIDE, 29) + (long) LONGS.get(bytes, at);
            }
            values[i] = hash == 0 ? ZEROS : (int) ((hash * STRIDE) >>> 33) | 1;
        }
        return values;
    }

    /** Null unless the bytes begin with a stamp. */
    public static @Nullable Place placeOf(byte[] bytes, int start) {
        long header = (long) LONGS.get(bytes, start);
        return (long) LONGS.get(bytes, start + Long.BYTES) == MAGIC
                ? new Place((int) (header >>> VOLUME_SHIFT), (int) (header >>> SECTOR_SHIFT), (int) header & VALUE_MASK)
                : null;
    }

    private static int value(byte[] bytes, int start, int volume, int sector) {
        long header = (long) LONGS.get(bytes, start);
        int value = (int) header & VALUE_MASK;
        boolean zeros = header == 0;
        long difference = (long) LONGS.get(bytes, start + Long.BYTES) ^ (zeros ? 0 : MAGIC);
        long stride = zeros ? 0 : STRIDE;
        for (int at = 2 * Long.BYTES; at < SECTOR; at += Long.BYTES) {
            difference |= (long) LONGS.get(bytes, start + at) ^ ((header + at) * stride);
        }
        return difference == 0 && (zeros || header == header(volume, sector, value)) ? value : GARBAGE;
    }

    private static long header(int volume, int sector, int value) {
        return (long) volume << VOLUME_SHIFT | (long) sector << SECTOR_SHIFT | value;
    }
}
