package io.stowage.store.space;

import io.stowage.store.format.Run;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.Consumer;
import org.roaringbitmap.PeekableIntIterator;
import org.roaringbitmap.RoaringBitmap;

/** A set of places, of which a disk has more than one bitmap can number. */
public final class PlaceSet {
    private static final int PART_BITS = 30;
    private static final long PART_PLACES = 1L << PART_BITS;
    private static final int LOW = (int) PART_PLACES - 1;

    private final List<RoaringBitmap> parts = new ArrayList<>(1);

    private RoaringBitmap part(long place) {
        int index = (int) (place >>> PART_BITS);
        while (parts.size() <= index) {
            parts.add(new RoaringBitmap());
        }
        return parts.get(index);
    }

    public void add(Run run) {
        set(run, true);
    }

    public void remove(Run run) {
        set(run, false);
    }

    private void set(Run run, boolean member) {
        for (long place = run.place(); place < run.end(); ) {
            int low = (int) place & LOW;
            long count = Math.min(run.end() - place, PART_PLACES - low);
            RoaringBitmap part = part(place);
            if (count == 1 && member) {
                part.add(low);
            } else if (count == 1) {
                part.remove(low);
            } else if (member) {
                part.add((long) low, low + count);
            } else {
                part.remove((long) low, low + count);
            }
            place += count;
        }
    }

    public boolean contains(long place) {
        int index = (int) (place >>> PART_BITS);
        return index < parts.size() && parts.get(index).contains((int) place & LOW);
    }

    /** The first member from this place on, or -1. */
    public long next(long from) {
        int low = (int) from & LOW;
        for (int index = (int) (from >>> PART_BITS); index < parts.size(); index++, low = 0) {
            long found = parts.get(index).nextValue(low);
            if (found >= 0) {
                return (long) index << PART_BITS | found;
            }
        }
        return -1;
    }

    /** The members from this one on that follow each other, up to so many. */
    public Run runAt(long place, int countMax) {
        int count = 1;
        while (count < countMax && contains(place + count)) {
            count++;
        }
        return new Run(place, count);
    }

    /** In ascending order. The set must not change meanwhile. */
    public void forEachRun(Consumer<Run> action) {
        for (int index = 0; index < parts.size(); index++) {
            long base = (long) index << PART_BITS;
            PeekableIntIterator members = parts.get(index).getIntIterator();
            while (members.hasNext()) {
                int first = members.next();
                int count = 1;
                if (members.hasNext() && members.peekNext() == first + 1) {
                    count = (int) parts.get(index).nextAbsentValue(first) - first;
                    members.advanceIfNeeded(first + count);
                }
                action.accept(new Run(base + first, count));
            }
        }
    }

    /** Gives the bit of each member in a chunk that value. */
    void paint(Run chunk, BitSet bits, boolean value) {
        int index = (int) (chunk.place() >>> PART_BITS);
        if (index >= parts.size()) {
            return;
        }
        int low = (int) chunk.place() & LOW;
        PeekableIntIterator members = parts.get(index).getIntIterator();
        members.advanceIfNeeded(low);
        while (members.hasNext() && members.peekNext() - low < chunk.count()) {
            bits.set(members.next() - low, value);
        }
    }

    int countIn(Run chunk) {
        int low = (int) chunk.place() & LOW;
        return (int) part(chunk.place()).rangeCardinality(low, (long) low + chunk.count());
    }
}
