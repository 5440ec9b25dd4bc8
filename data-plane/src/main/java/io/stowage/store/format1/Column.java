package io.stowage.store.format1;

import java.util.ArrayList;
import java.util.List;

/** What the members of a {@link Family} have at one index, as runs of neighbours that have the same. */
final class Column {
    /**
     * Lasts until the next run, or to the family's end. Members before the first run have a hole.
     *
     * @param extent {@link IntMap#NONE} for a hole
     */
    record Run(int rank, int extent) {}

    final List<Run> runs = new ArrayList<>(2);

    /** Starts a run, in place of one that starts at the same rank. Ranks must not fall. */
    void add(int rank, int extent) {
        if (!runs.isEmpty() && runs.getLast().rank == rank) {
            runs.removeLast();
        }
        if (extent != (runs.isEmpty() ? IntMap.NONE : runs.getLast().extent)) {
            runs.add(new Run(rank, extent));
        }
    }

    /** The rank after the last of that run's members. */
    int endOf(int run, int members) {
        return run + 1 < runs.size() ? runs.get(run + 1).rank : members;
    }

    Column with(int rank, int extent, int members) {
        Column changed = new Column();
        int next = 0;
        int following = IntMap.NONE;
        for (; next < runs.size() && runs.get(next).rank <= rank + 1; next++) {
            following = runs.get(next).extent;
            if (runs.get(next).rank < rank) {
                changed.runs.add(runs.get(next));
            }
        }
        changed.add(rank, extent);
        if (rank + 1 < members) {
            changed.add(rank + 1, following);
        }
        changed.runs.addAll(runs.subList(next, runs.size()));
        return changed;
    }
}
