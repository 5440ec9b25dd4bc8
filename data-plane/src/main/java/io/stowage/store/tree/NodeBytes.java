package io.stowage.store.tree;

import io.netty.buffer.ByteBuf;
import io.stowage.store.checksums.BlockChecksums;
import io.stowage.store.format.NodeRef;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.BitSet;

/** The content of a node, as it is on the disk. All zeros is an empty node of any kind, and all ones a lost one. */
public final class NodeBytes {
    public static final int BYTES = 2304;

    /** The place of a block whose page was lost. */
    public static final long LOST_PLACE = NodeRef.PLACE_LIMIT - 1;

    private static final int ENTRY_BYTES = 9;
    private static final int CHECKSUM_AT = 5;
    private static final int CHILD_BYTES = 18;
    private static final int MIRROR_AT = 6;
    private static final int STAMP_AT = 11;
    private static final int USED_AT = 15;

    private final ByteBuffer memory;
    private final int at;

    NodeBytes(ByteBuffer memory, int at) {
        this.memory = memory;
        this.at = at;
    }

    /** Empty, and outside the cache. */
    public static NodeBytes onHeap() {
        return new NodeBytes(ByteBuffer.allocate(BYTES), 0);
    }

    /** Zero if the block has none. */
    public long place(int block) {
        return memory.getLong(at + block * ENTRY_BYTES) >>> 24;
    }

    public int checksum(int block) {
        return memory.getInt(at + block * ENTRY_BYTES + CHECKSUM_AT);
    }

    /** In a page of format 1, holes and poisoned blocks have places too. */
    public boolean hasPlace(int block) {
        long place = place(block);
        return place != 0 && place != LOST_PLACE;
    }

    public boolean hasData(int block) {
        return hasPlace(block) && BlockChecksums.isOfData(checksum(block));
    }

    public boolean isHole(int block) {
        return checksum(block) == BlockChecksums.HOLE;
    }

    public void setEntry(int block, long place, int checksum) {
        putPlace(at + block * ENTRY_BYTES, place);
        setChecksum(block, checksum);
    }

    public void setChecksum(int block, int checksum) {
        memory.putInt(at + block * ENTRY_BYTES + CHECKSUM_AT, checksum);
    }

    public long childKey(int slot) {
        return memory.getLong(at + slot * CHILD_BYTES) >>> 16;
    }

    public NodeRef child(int slot) {
        int child = at + slot * CHILD_BYTES;
        return new NodeRef(childKey(slot), memory.getLong(child + MIRROR_AT) >>> 24, memory.getInt(child + STAMP_AT));
    }

    /** The bits that are set in a child that is a bitmap. */
    public int childUsed(int slot) {
        return memory.getChar(at + slot * CHILD_BYTES + USED_AT);
    }

    public void setChild(int slot, NodeRef ref, int used) {
        int child = at + slot * CHILD_BYTES;
        memory.putShort(child, (short) (ref.key() >>> Integer.SIZE)).putInt(child + Short.BYTES, (int) ref.key());
        putPlace(child + MIRROR_AT, ref.mirror());
        memory.putInt(child + STAMP_AT, ref.stamp()).putChar(child + USED_AT, (char) used);
    }

    private void putPlace(int index, long place) {
        memory.put(index, (byte) (place >>> Integer.SIZE)).putInt(index + 1, (int) place);
    }

    public BitSet bits(int count) {
        return BitSet.valueOf(memory.slice(at, count / Byte.SIZE));
    }

    public void setBits(BitSet bits) {
        memory.put(at, Arrays.copyOf(bits.toByteArray(), BYTES));
    }

    public boolean isEmpty() {
        for (int i = 0; i < BYTES; i += Long.BYTES) {
            if (memory.getLong(at + i) != 0) {
                return false;
            }
        }
        return true;
    }

    public void fill(long word) {
        for (int i = 0; i < BYTES; i += Long.BYTES) {
            memory.putLong(at + i, word);
        }
    }

    void copyFrom(NodeBytes source) {
        memory.put(at, source.memory, source.at, BYTES);
    }

    public void readFrom(ByteBuf payload) {
        payload.getBytes(0, memory.slice(at, BYTES));
    }

    public void writeTo(ByteBuf payload) {
        payload.writeBytes(memory.slice(at, BYTES));
    }
}
