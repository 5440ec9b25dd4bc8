package io.stowage.backup.format;

import java.lang.ref.WeakReference;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * Reuses the arrays in which packs are made and read. A pack lives long enough to reach the old generation, so a new array for
 * each would bring about full collections, which pause all volumes. Thread-safe.
 */
public final class Workspaces {
    /** Weak, so that an array that nobody uses counts against no limit. */
    private final Queue<WeakReference<byte[]>> spare = new ConcurrentLinkedQueue<>();

    public byte[] take(int bytes) {
        for (WeakReference<byte[]> next = spare.poll(); next != null; next = spare.poll()) {
            byte[] array = next.get();
            if (array != null && array.length >= bytes) {
                return array;
            }
        }
        return new byte[bytes];
    }

    public void giveBack(byte[] array) {
        spare.add(new WeakReference<>(array));
    }
}
