package io.stowage.store.format;

import io.netty.buffer.ByteBuf;
import java.util.BitSet;
import java.util.UUID;
import org.roaringbitmap.RoaringBitmap;

/** The fields that several kinds of metadata have. */
public final class Fields {
    private Fields() {}

    /** In five bytes. */
    public static ByteBuf writePlace(ByteBuf out, long place) {
        return out.writeByte((int) (place >>> Integer.SIZE)).writeInt((int) place);
    }

    public static long readPlace(ByteBuf in) {
        return (long) in.readUnsignedByte() << Integer.SIZE | in.readUnsignedInt();
    }

    public static ByteBuf writeUuid(ByteBuf out, UUID id) {
        return out.writeLong(id.getMostSignificantBits()).writeLong(id.getLeastSignificantBits());
    }

    public static UUID readUuid(ByteBuf in) {
        return new UUID(in.readLong(), in.readLong());
    }

    /** Reads a number that must not be negative, and must be below the limit. */
    public static int readBelow(ByteBuf in, int limit, String what) throws Refusal {
        int value = in.readInt();
        if (value < 0 || value >= limit) {
            throw Refusal.damaged("its log has an impossible " + what);
        }
        return value;
    }

    @SuppressWarnings("EnumOrdinal") // These enums say that their order is part of the format.
    public static ByteBuf writeOneOf(ByteBuf out, Enum<?> value) {
        return out.writeByte(value.ordinal());
    }

    /** Reads a byte that picks one of the values. */
    public static <T> T readOneOf(ByteBuf in, T[] values) throws Refusal {
        int index = in.readUnsignedByte();
        Refusal.damagedUnless(index < values.length, "its log has an impossible kind");
        return values[index];
    }

    /** Reads a length, and so many bytes. */
    public static byte[] readBytes(ByteBuf in, int lengthMax) throws Refusal {
        byte[] bytes = new byte[readBelow(in, Math.min(lengthMax, in.readableBytes()) + 1, "length")];
        in.readBytes(bytes);
        return bytes;
    }

    /** Writes the first number of a set that is not empty, and a bitmap from there on. */
    public static void writeNumbers(ByteBuf out, RoaringBitmap numbers) {
        int first = numbers.first();
        BitSet bits = new BitSet();
        numbers.forEach((int number) -> bits.set(number - first));
        byte[] bytes = bits.toByteArray();
        out.writeInt(first).writeInt(bytes.length).writeBytes(bytes);
    }

    public static RoaringBitmap readNumbers(ByteBuf in) throws Refusal {
        int limit = 1 << 30;
        int first = readBelow(in, limit, "region");
        RoaringBitmap numbers = new RoaringBitmap();
        BitSet.valueOf(readBytes(in, limit / Byte.SIZE)).stream().forEach(bit -> numbers.add(first + bit));
        return numbers;
    }
}
