package io.stowage.store;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.stowage.disk.Scratch;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The layout of a pool's scratch: a header, then slots for table pages, for writes in flight, and for fine marks.
 *
 * <p>The process may die between any two stores. So each slot starts with a word that says whether it counts, and
 * {@link #publish} sets that word in order with the stores around it.
 */
final class ScratchMemory {
    /** "STOWSCR" and a zero. */
    private static final long MAGIC = 0x53544F57_53435200L;

    private static final int VERSION = 1;
    private static final int MAGIC_AT = 0;
    private static final int VERSION_AT = 8;
    private static final int PAGE_SLOTS_AT = 12;
    private static final int WRITE_SLOTS_AT = 16;
    private static final int MARK_SLOTS_AT = 20;
    private static final int BOOT_ID_AT = 24;
    private static final int SESSION_AT = 40;
    private static final int PROGRESS_AT = 48;
    /** How far the running commit takes the log. Release 0.1.0 does not keep it, so it may lie behind the progress. */
    private static final int PLANNED_PROGRESS_AT = 56;

    private static final int HEADER_BYTES = 64;
    private static final int PAGE_SLOTS_MIN = 4;

    final MemorySegment memory;
    final int pageSlots;
    final int writeSlots;
    final int markSlots;
    private final Geometry geometry;

    private ScratchMemory(MemorySegment memory, Geometry geometry, int pageSlots, int writeSlots, int markSlots) {
        this.memory = memory;
        this.geometry = geometry;
        this.pageSlots = pageSlots;
        this.writeSlots = writeSlots;
        this.markSlots = markSlots;
    }

    static ScratchMemory create(Scratch scratch, Geometry geometry, PoolSettings settings, UUID bootId, long session)
            throws IOException {
        int fitting = settings.cacheBytes() / (geometry.extentBlocks() * Integer.BYTES);
        int pages = Math.max(PAGE_SLOTS_MIN, Math.min(fitting, geometry.extentCount()));
        int writes = settings.writeSlots();
        int marks = settings.markSlots();
        scratch.reset(new ScratchMemory(MemorySegment.NULL, geometry, pages, writes, marks).markAt(marks));
        MemorySegment memory = scratch.memory();
        memory.set(JAVA_LONG, MAGIC_AT, MAGIC);
        memory.set(JAVA_INT, VERSION_AT, VERSION);
        memory.set(JAVA_INT, PAGE_SLOTS_AT, pages);
        memory.set(JAVA_INT, WRITE_SLOTS_AT, writes);
        memory.set(JAVA_INT, MARK_SLOTS_AT, marks);
        memory.set(JAVA_LONG, BOOT_ID_AT, bootId.getMostSignificantBits());
        memory.set(JAVA_LONG, BOOT_ID_AT + Long.BYTES, bootId.getLeastSignificantBits());
        memory.set(JAVA_LONG, SESSION_AT, session);
        return new ScratchMemory(memory, geometry, pages, writes, marks);
    }

    /** What the process that had the pool open has left, or null if that is not in the memory. */
    static @Nullable ScratchMemory resume(MemorySegment memory, Superblock root, int frames, UUID bootId)
            throws Refusal {
        if (root.session() == Superblock.CLOSED
                || memory.byteSize() < HEADER_BYTES
                || memory.get(JAVA_LONG, MAGIC_AT) != MAGIC
                || memory.get(JAVA_LONG, BOOT_ID_AT) != bootId.getMostSignificantBits()
                || memory.get(JAVA_LONG, BOOT_ID_AT + Long.BYTES) != bootId.getLeastSignificantBits()
                || memory.get(JAVA_LONG, SESSION_AT) != root.session()
                || !fitsProgress(memory, root.progress(frames))) {
            return null;
        }
        if (memory.get(JAVA_INT, VERSION_AT) != VERSION) {
            throw new Refusal("was left open by a newer release, whose scratch file this one cannot read:"
                    + " start that release again, and stop it cleanly");
        }
        ScratchMemory found = new ScratchMemory(
                memory,
                root.geometry(),
                memory.get(JAVA_INT, PAGE_SLOTS_AT),
                memory.get(JAVA_INT, WRITE_SLOTS_AT),
                memory.get(JAVA_INT, MARK_SLOTS_AT));
        boolean whole = found.pageSlots >= PAGE_SLOTS_MIN
                && found.writeSlots > 0
                && found.markSlots >= 0
                && found.markAt(found.markSlots) == memory.byteSize();
        return whole ? found : null;
    }

    /** False if the disk is an earlier copy of itself, or the scratch is. */
    private static boolean fitsProgress(MemorySegment memory, long ofDisk) {
        long reached = memory.get(JAVA_LONG, PROGRESS_AT);
        long planned = memory.get(JAVA_LONG, PLANNED_PROGRESS_AT);
        return reached <= ofDisk && (ofDisk <= planned || planned < reached || planned == 0);
    }

    /** Makes the next opening one after a power cut. */
    void invalidate() {
        memory.set(JAVA_LONG, SESSION_AT, Superblock.CLOSED);
    }

    void planProgress(long progress) {
        memory.set(JAVA_LONG, PLANNED_PROGRESS_AT, progress);
    }

    void setProgress(long progress) {
        memory.set(JAVA_LONG, PROGRESS_AT, progress);
    }

    long pageAt(int slot) {
        return HEADER_BYTES + (long) slot * TablePage.slotBytes(geometry);
    }

    long writeAt(int slot) {
        return pageAt(pageSlots) + (long) slot * WriteSlots.slotBytes(geometry);
    }

    long markAt(int slot) {
        return writeAt(writeSlots) + (long) slot * MarkSlots.slotBytes(geometry);
    }

    int getInt(long at) {
        return memory.get(JAVA_INT, at);
    }

    void setInt(long at, int value) {
        memory.set(JAVA_INT, at, value);
    }

    void publish(long at, int value) {
        VarHandle.storeStoreFence();
        memory.set(JAVA_INT, at, value);
        VarHandle.storeStoreFence();
    }
}
