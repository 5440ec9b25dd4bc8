package io.stowage.store.format1;

/** A hash table from one non-negative int to another, at eight bytes a slot and without boxing. */
final class IntMap {
    static final int NONE = -1;

    /** A slot is the key plus one in its upper half and the value in its lower, or zero. */
    private long[] slots = new long[4];

    private int size;

    int size() {
        return size;
    }

    int get(int key) {
        long slot = slots[find(key)];
        return slot == 0 ? NONE : (int) slot;
    }

    /** Returns the value that was there. */
    int put(int key, int value) {
        int index = find(key);
        long before = slots[index];
        slots[index] = (key + 1L) << 32 | value;
        if (before != 0) {
            return (int) before;
        }
        if (++size > slots.length - slots.length / 4) {
            resize(slots.length * 2);
        }
        return NONE;
    }

    /** Returns the value that was there. */
    int remove(int key) {
        int gap = find(key);
        long before = slots[gap];
        if (before == 0) {
            return NONE;
        }
        int mask = slots.length - 1;
        for (int index = (gap + 1) & mask; slots[index] != 0; index = (index + 1) & mask) {
            if (((index - home(keyOf(slots[index]))) & mask) >= ((index - gap) & mask)) {
                slots[gap] = slots[index];
                gap = index;
            }
        }
        slots[gap] = 0;
        if (--size < slots.length / 16) {
            resize(slots.length / 4);
        }
        return (int) before;
    }

    private int find(int key) {
        int index = home(key);
        while (slots[index] != 0 && keyOf(slots[index]) != key) {
            index = (index + 1) & (slots.length - 1);
        }
        return index;
    }

    private int home(int key) {
        return (int) ((key * 0x9E37_79B9_7F4A_7C15L) >>> Long.numberOfLeadingZeros(slots.length - 1L));
    }

    private static int keyOf(long slot) {
        return (int) ((slot >>> 32) - 1);
    }

    private void resize(int length) {
        long[] old = slots;
        slots = new long[length];
        for (long slot : old) {
            if (slot != 0) {
                slots[find(keyOf(slot))] = slot;
            }
        }
    }
}
