package io.stowage.store.format;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.netty.buffer.ByteBuf;
import io.stowage.disk.Scratch;
import io.stowage.store.PoolSettings;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The layout of a pool's scratch: a header, the records that the journal does not have yet, then slots for writes in
 * flight and for fine marks.
 *
 * <p>The process may die between any two stores. So one word says how much of the records counts, and one in each slot
 * whether it does, and {@link #publish} sets such a word in order with the stores around it.
 */
public final class ScratchMemory {
    /** "STOWSCR" and a zero. */
    private static final long MAGIC = 0x53544F57_53435200L;

    private static final int VERSION = 2;
    private static final int MAGIC_AT = 0;
    private static final int VERSION_AT = 8;
    private static final int TAIL_BYTES_AT = 12;
    private static final int WRITE_SLOTS_AT = 16;
    private static final int MARK_SLOTS_AT = 20;
    private static final int BOOT_ID_AT = 24;
    private static final int SESSION_AT = 40;
    private static final int TAIL_START_AT = 48;
    private static final int TAIL_END_AT = 56;
    private static final int SLOT_HEADER_BYTES = 16;

    public static final int HEADER_BYTES = 64;

    private final MemorySegment memory;
    private final Geometry geometry;
    private final int tailBytes;
    private final int writeSlots;
    private final int markSlots;

    private ScratchMemory(MemorySegment memory, Geometry geometry, int tailBytes, int writeSlots, int markSlots) {
        this.memory = memory;
        this.geometry = geometry;
        this.tailBytes = tailBytes;
        this.writeSlots = writeSlots;
        this.markSlots = markSlots;
    }

    /** An empty scratch, for a journal that ends at that offset in the stream of records. */
    public static ScratchMemory create(
            Scratch scratch, Geometry geometry, PoolSettings settings, UUID bootId, long session, long offset)
            throws IOException {
        int tail = settings.tailBytes();
        int writes = settings.writeSlots();
        int marks = settings.markSlots();
        scratch.reset(new ScratchMemory(MemorySegment.NULL, geometry, tail, writes, marks).markAt(marks));
        MemorySegment memory = scratch.memory();
        memory.set(JAVA_LONG, MAGIC_AT, MAGIC);
        memory.set(JAVA_INT, VERSION_AT, VERSION);
        memory.set(JAVA_INT, TAIL_BYTES_AT, tail);
        memory.set(JAVA_INT, WRITE_SLOTS_AT, writes);
        memory.set(JAVA_INT, MARK_SLOTS_AT, marks);
        memory.set(JAVA_LONG, BOOT_ID_AT, bootId.getMostSignificantBits());
        memory.set(JAVA_LONG, BOOT_ID_AT + Long.BYTES, bootId.getLeastSignificantBits());
        memory.set(JAVA_LONG, TAIL_START_AT, offset);
        memory.set(JAVA_LONG, TAIL_END_AT, offset);
        memory.set(JAVA_LONG, SESSION_AT, session);
        return new ScratchMemory(memory, geometry, tail, writes, marks);
    }

    /** Whether the process that had the pool open has left this memory, in this boot. Holds for every version. */
    public static boolean belongsTo(MemorySegment memory, Root root, UUID bootId) throws Refusal {
        boolean belongs = root.session() != Root.CLOSED
                && memory.byteSize() >= HEADER_BYTES
                && memory.get(JAVA_LONG, MAGIC_AT) == MAGIC
                && memory.get(JAVA_LONG, BOOT_ID_AT) == bootId.getMostSignificantBits()
                && memory.get(JAVA_LONG, BOOT_ID_AT + Long.BYTES) == bootId.getLeastSignificantBits()
                && memory.get(JAVA_LONG, SESSION_AT) == root.session();
        if (belongs && memory.get(JAVA_INT, VERSION_AT) > VERSION) {
            throw new Refusal("was left open by a newer release, whose scratch file this one cannot read:"
                    + " start that release again, and stop it cleanly");
        }
        return belongs && memory.get(JAVA_INT, VERSION_AT) == root.version();
    }

    /**
     * What the process that had the pool open has left. Null if that is not in the memory, or if the disk or the
     * scratch is an earlier copy of itself.
     *
     * @param offset where the journal ends in the stream of records
     */
    public static @Nullable ScratchMemory resume(MemorySegment memory, Superblock root, UUID bootId, long offset)
            throws Refusal {
        if (!belongsTo(memory, root, bootId)) {
            return null;
        }
        ScratchMemory found = new ScratchMemory(
                memory,
                root.geometry(),
                memory.get(JAVA_INT, TAIL_BYTES_AT),
                memory.get(JAVA_INT, WRITE_SLOTS_AT),
                memory.get(JAVA_INT, MARK_SLOTS_AT));
        boolean whole = found.tailBytes > 0
                && found.tailBytes % Long.BYTES == 0
                && found.writeSlots > 0
                && found.markSlots >= 0
                && found.markAt(found.markSlots) == memory.byteSize();
        boolean continues = memory.get(JAVA_LONG, TAIL_START_AT) <= offset
                && offset <= found.tailEnd()
                && found.tailEnd() - offset <= found.tailBytes;
        return whole && continues ? found : null;
    }

    /** Makes the next opening one after a power cut. */
    public void invalidate() {
        memory.set(JAVA_LONG, SESSION_AT, Root.CLOSED);
    }

    public int tailBytes() {
        return tailBytes;
    }

    public long tailEnd() {
        return memory.get(JAVA_LONG, TAIL_END_AT);
    }

    /** Adds records to the ring, all of them or none. */
    public void appendToTail(byte[] records, int length) {
        long end = tailEnd();
        int at = (int) (end % tailBytes);
        int first = Math.min(length, tailBytes - at);
        MemorySegment source = MemorySegment.ofArray(records);
        MemorySegment.copy(source, 0, memory, HEADER_BYTES + (long) at, first);
        if (first < length) {
            MemorySegment.copy(source, first, memory, HEADER_BYTES, (long) length - first);
        }
        VarHandle.storeStoreFence();
        memory.set(JAVA_LONG, TAIL_END_AT, end + length);
        VarHandle.storeStoreFence();
    }

    /** Adds so many bytes of the stream, from that offset on, to the buffer. */
    public ByteBuf readTail(long offset, int length, ByteBuf out) {
        byte[] records = new byte[length];
        MemorySegment target = MemorySegment.ofArray(records);
        int at = (int) (offset % tailBytes);
        int first = Math.min(length, tailBytes - at);
        MemorySegment.copy(memory, HEADER_BYTES + (long) at, target, 0, first);
        MemorySegment.copy(memory, HEADER_BYTES, target, first, (long) length - first);
        return out.writeBytes(records);
    }

    /** The journal durably has the stream up to here. */
    public void trimTail(long offset) {
        memory.set(JAVA_LONG, TAIL_START_AT, offset);
    }

    public int writeSlots() {
        return writeSlots;
    }

    public int markSlots() {
        return markSlots;
    }

    public long writeAt(int slot) {
        return HEADER_BYTES
                + (long) tailBytes
                + slot * (SLOT_HEADER_BYTES + (long) geometry.pageBlocks() * Integer.BYTES);
    }

    public long markAt(int slot) {
        return writeAt(writeSlots) + slot * (SLOT_HEADER_BYTES + (long) geometry.regionWords() * Long.BYTES);
    }

    public int getInt(long at) {
        return memory.get(JAVA_INT, at);
    }

    public void setInt(long at, int value) {
        memory.set(JAVA_INT, at, value);
    }

    public long getLong(long at) {
        return memory.get(JAVA_LONG, at);
    }

    public void setLong(long at, long value) {
        memory.set(JAVA_LONG, at, value);
    }

    public void publish(long at, int value) {
        VarHandle.storeStoreFence();
        memory.set(JAVA_INT, at, value);
        VarHandle.storeStoreFence();
    }
}
