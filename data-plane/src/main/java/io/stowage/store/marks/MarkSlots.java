package io.stowage.store.marks;

import io.stowage.store.catalog.SavedMarks;
import io.stowage.store.format.Geometry;
import io.stowage.store.format.ScratchMemory;
import java.util.Arrays;
import java.util.BitSet;
import java.util.function.ObjIntConsumer;

/** The scratch's copy of the fine marks, a slot for each region. A marked region without a slot is wholly marked. */
public final class MarkSlots {
    private static final int USED_AT = 0;
    private static final int SERIAL_AT = 4;
    private static final int REGION_AT = 8;
    private static final int WORDS_AT = 16;

    private final ScratchMemory scratch;
    private final int wordCount;
    private final BitSet used = new BitSet();
    private int usedCount;

    public MarkSlots(ScratchMemory scratch, Geometry geometry) {
        this.scratch = scratch;
        wordCount = geometry.regionWords();
    }

    boolean hasRoom() {
        return usedCount < scratch.markSlots();
    }

    int add(int serial, int region, long[] words) {
        int slot = used.nextClearBit(0);
        used.set(slot);
        usedCount++;
        long at = scratch.markAt(slot);
        scratch.setInt(at + SERIAL_AT, serial);
        scratch.setInt(at + REGION_AT, region);
        replace(slot, words);
        scratch.publish(at + USED_AT, 1);
        return slot;
    }

    void replace(int slot, long[] words) {
        for (int word = 0; word < wordCount; word++) {
            scratch.setLong(wordAt(slot, word), words[word]);
        }
    }

    /** Marks the region's granules from {@code first} to {@code last}. */
    void set(int slot, int first, int last) {
        for (int word = first / Long.SIZE; word <= last / Long.SIZE; word++) {
            long bits =
                    (word == first / Long.SIZE ? -1L << first : -1L) & (word == last / Long.SIZE ? -1L >>> ~last : -1L);
            long at = wordAt(slot, word);
            scratch.setLong(at, scratch.getLong(at) | bits);
        }
    }

    public void free(int slot) {
        scratch.publish(scratch.markAt(slot) + USED_AT, 0);
        used.clear(slot);
        usedCount--;
    }

    /** Hands over each slot that the last process left, to be kept or freed. */
    public void recover(ObjIntConsumer<SavedMarks> taker) {
        for (int slot = 0; slot < scratch.markSlots(); slot++) {
            if (scratch.getInt(scratch.markAt(slot) + USED_AT) != 0) {
                used.set(slot);
                usedCount++;
            }
        }
        for (int slot : used.stream().toArray()) {
            long at = scratch.markAt(slot);
            long[] words = new long[wordCount];
            Arrays.setAll(words, word -> scratch.getLong(wordAt(slot, word)));
            taker.accept(
                    new SavedMarks(
                            scratch.getInt(at + SERIAL_AT), scratch.getInt(at + REGION_AT), BitSet.valueOf(words)),
                    slot);
        }
    }

    private long wordAt(int slot, int word) {
        return scratch.markAt(slot) + WORDS_AT + (long) word * Long.BYTES;
    }
}
