package io.stowage.simulator.oracle;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The changes to one sector since its last durable one, oldest first. A power cut may leave any of them. A read may
 * return only one that no later {@link Receipt} rules out.
 */
public final class SectorHistory {
    private static final class Entry {
        final int change;
        final int value;

        @Nullable
        Receipt receipt;

        Entry(int change, int value) {
            this.change = change;
            this.value = value;
        }

        @Override
        public String toString() {
            return (value == Stamps.ZEROS ? "zeros#" : "#") + change + (receipt == null ? "?" : "");
        }
    }

    private final List<Entry> entries = new ArrayList<>(4);

    /** Starts a history in which the sector durably has one of these values. */
    SectorHistory(int change, int... values) {
        for (int value : values) {
            entries.add(new Entry(change, value));
        }
    }

    public void begin(int change, int value) {
        entries.add(new Entry(change, value));
    }

    /** Notes an acknowledgement. Returns false if a read has already shown that the change did not land. */
    public boolean acknowledge(int change, Receipt receipt, boolean durable) {
        for (int i = 0; i < entries.size(); i++) {
            if (entries.get(i).change == change) {
                entries.get(i).receipt = receipt;
                if (durable) {
                    entries.subList(0, i).clear();
                }
                return true;
            }
        }
        return entries.getFirst().change > change || receipt.mayBeLostTo(null);
    }

    /** The consumer's flush, which began at that step, was acknowledged. */
    public void flushed(Pod pod, long askedStep) {
        for (int i = entries.size() - 1; i > 0; i--) {
            Receipt receipt = entries.get(i).receipt;
            if (receipt != null && receipt.step() < askedStep && !receipt.mayBeLostTo(pod)) {
                entries.subList(0, i).clear();
                return;
            }
        }
    }

    boolean settled() {
        return entries.size() == 1;
    }

    boolean mayOutliveAPowerCut(int value) {
        for (int i = entries.size() - 1; i >= 0; i--) {
            if (entries.get(i).value == value) {
                return true;
            }
        }
        return false;
    }

    /** Whether a read may return the value, given the last change that began before the read. */
    public boolean mayBeRead(int value, @Nullable Pod viewer, int lastChange) {
        return oldestReadable(value, viewer, lastChange) >= 0;
    }

    int[] readable(@Nullable Pod viewer) {
        return entries.stream()
                .mapToInt(entry -> entry.value)
                .filter(value -> mayBeRead(value, viewer, Integer.MAX_VALUE))
                .distinct()
                .toArray();
    }

    /** A read has returned the value. Older values, and newer ones that had not landed, must never appear again. */
    public void read(int value, Receipt receipt, int lastChange) {
        Entry seen = entries.get(oldestReadable(value, receipt.pod(), lastChange));
        if (seen.receipt == null || !seen.receipt.pod().equals(receipt.pod())) {
            seen.receipt = receipt;
        }
        for (int i = entries.size() - 1; entries.get(i).value != value || entries.get(i).change > lastChange; i--) {
            if (entries.get(i).change <= lastChange) {
                entries.remove(i);
            }
        }
    }

    /** The oldest entry with the value that a read may return, or -1. Several changes can have written zeros. */
    private int oldestReadable(int value, @Nullable Pod viewer, int lastChange) {
        int found = -1;
        for (int i = entries.size() - 1; i >= 0; i--) {
            Entry entry = entries.get(i);
            if (entry.value == value && entry.change <= lastChange) {
                found = i;
            }
            if (entry.receipt != null && !entry.receipt.mayBeLostTo(viewer)) {
                break;
            }
        }
        return found;
    }

    /** A question mark follows each change that was neither acknowledged nor read. */
    @Override
    public String toString() {
        return entries.toString();
    }
}
