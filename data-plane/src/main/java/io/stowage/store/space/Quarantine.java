package io.stowage.store.space;

import io.stowage.store.format.Run;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.function.Consumer;

/** Places that wait until the records that named them are safe. Records are known by their offset in the stream. */
public final class Quarantine {
    private record Period(PlaceSet places, long endOffset) {}

    private final ArrayDeque<Period> sealed = new ArrayDeque<>();
    private PlaceSet open = new PlaceSet();
    private boolean openUsed;
    private long size;

    public void add(Run run) {
        open.add(run);
        openUsed = true;
        size += run.count();
    }

    /** For a replay, which does not know when a place was let out. Nothing is sealed then. */
    void remove(Run run) {
        for (long place = run.place(); size > 0 && place < run.end(); place++) {
            if (open.contains(place)) {
                open.remove(new Run(place, 1));
                size--;
            }
        }
    }

    /** All that was added so far was named before this offset. */
    public void seal(long offset) {
        if (openUsed) {
            sealed.add(new Period(open, offset));
            open = new PlaceSet();
            openUsed = false;
        }
    }

    /** Lets out what was sealed up to the offset. */
    public void expire(long offset, Consumer<Run> freed) {
        while (!sealed.isEmpty() && sealed.element().endOffset <= offset) {
            sealed.remove().places.forEachRun(run -> {
                size -= run.count();
                freed.accept(run);
            });
        }
        if (isEmpty()) {
            size = 0;
        }
    }

    public boolean isEmpty() {
        return !openUsed && sealed.isEmpty();
    }

    long size() {
        return size;
    }

    public boolean contains(long place) {
        for (Period period : sealed) {
            if (period.places.contains(place)) {
                return true;
            }
        }
        return open.contains(place);
    }

    void paint(Run chunk, BitSet bits, boolean value) {
        sealed.forEach(period -> period.places.paint(chunk, bits, value));
        open.paint(chunk, bits, value);
    }
}
