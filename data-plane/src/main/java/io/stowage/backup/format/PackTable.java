package io.stowage.backup.format;

import com.google.common.hash.Hashing;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.roaringbitmap.RoaringBitmap;

/**
 * What a pack holds. Its hash names the pack, so an index vouches for every block.
 *
 * <p>The bytes: the number of blocks (4); for each, in ascending order, its number in the page (4) and the start of its SHA-256
 * (16); and for each frame its compressed length (4).
 */
public final class PackTable {
    private static final int HASH_BYTES = 16;
    private static final int ENTRY_BYTES = Integer.BYTES + HASH_BYTES;
    static final int BYTES_MAX = length(Pack.BLOCKS_MAX);

    private final ByteBuffer bytes;
    private final int count;

    /** Borrows the bytes for good. */
    public PackTable(byte[] encoded) {
        bytes = ByteBuffer.wrap(encoded);
        count = encoded.length < Integer.BYTES ? 0 : bytes.getInt(0);
        boolean valid = count > 0
                && count <= Pack.BLOCKS_MAX
                && encoded.length == length(count)
                && IntStream.range(0, count).allMatch(slot -> block(slot) > (slot == 0 ? -1 : block(slot - 1)));
        if (!valid) {
            throw new IllegalArgumentException("is damaged: its table is invalid");
        }
    }

    /** Collects a table. */
    static final class Builder {
        private final ByteBuffer entries = ByteBuffer.allocate(Pack.BLOCKS_MAX * ENTRY_BYTES);

        void add(int block, byte[] data, int offset) {
            entries.putInt(block).put(hashOf(data, offset), 0, HASH_BYTES);
        }

        byte[] encode(List<Integer> frameLengths) {
            int count = entries.position() / ENTRY_BYTES;
            ByteBuffer out =
                    ByteBuffer.allocate(length(count)).putInt(count).put(entries.array(), 0, entries.position());
            frameLengths.forEach(out::putInt);
            return out.array();
        }
    }

    private static int length(int count) {
        return Integer.BYTES + count * ENTRY_BYTES + Math.ceilDiv(count, Pack.FRAME_BLOCKS) * Integer.BYTES;
    }

    private static byte[] hashOf(byte[] data, int offset) {
        return Hashing.sha256().hashBytes(data, offset, Layout.BLOCK_BYTES).asBytes();
    }

    public int count() {
        return count;
    }

    int frames() {
        return Math.ceilDiv(count, Pack.FRAME_BLOCKS);
    }

    int frameBytes(int frame) {
        return bytes.getInt(Integer.BYTES + count * ENTRY_BYTES + frame * Integer.BYTES);
    }

    public int block(int slot) {
        return bytes.getInt(Integer.BYTES + slot * ENTRY_BYTES);
    }

    /** The slots, in ascending order, that hold one of these blocks. */
    public int[] slotsOf(RoaringBitmap blocks) {
        return IntStream.range(0, count)
                .filter(slot -> blocks.contains(block(slot)))
                .toArray();
    }

    /** Whether the slot holds the block that starts at that offset of the data. */
    public boolean matches(int slot, byte[] data, int offset) {
        int hashAt = 2 * Integer.BYTES + slot * ENTRY_BYTES;
        return Arrays.equals(bytes.array(), hashAt, hashAt + HASH_BYTES, hashOf(data, offset), 0, HASH_BYTES);
    }
}
