package io.stowage.store.format1;

import java.util.Arrays;
import java.util.function.IntConsumer;
import org.roaringbitmap.RoaringBitmap;

/** A family's {@link Column}s by index. There may be millions, so their runs are linked within one array. */
final class Columns {
    private static final int INDEX = 0;
    private static final int RANK = 1;
    private static final int EXTENT = 2;
    private static final int NEXT = 3;
    private static final int RUN_INTS = 4;
    private static final int RUNS_KEPT_MIN = 64;

    private final RoaringBitmap indexes = new RoaringBitmap();
    private IntMap heads = new IntMap();
    private int[] runs = {};
    private int end;
    private int free = IntMap.NONE;
    private int runCount;

    int count() {
        return heads.size();
    }

    /** The first index with a column from this one on, or -1. */
    long nextIndex(int from) {
        return indexes.nextValue(from);
    }

    void forEachIndex(IntConsumer action) {
        indexes.forEach((int index) -> action.accept(index));
    }

    Column get(int index) {
        return read(runs, heads.get(index));
    }

    private static Column read(int[] runs, int head) {
        Column column = new Column();
        for (int at = head; at != IntMap.NONE; at = runs[at + NEXT]) {
            column.add(runs[at + RANK], runs[at + EXTENT]);
        }
        return column;
    }

    void put(int index, Column column) {
        replace(index, column);
        compactIfSparse();
    }

    private void replace(int index, Column column) {
        for (int at = heads.get(index); at != IntMap.NONE; ) {
            int next = runs[at + NEXT];
            runs[at + RANK] = -1;
            runs[at + NEXT] = free;
            free = at;
            runCount--;
            at = next;
        }
        if (column.runs.isEmpty()) {
            heads.remove(index);
            indexes.remove(index);
        } else {
            link(index, column);
            indexes.add(index);
        }
    }

    private void link(int index, Column column) {
        int next = IntMap.NONE;
        for (int run = column.runs.size() - 1; run >= 0; run--) {
            int at = allocate();
            runs[at + INDEX] = index;
            runs[at + RANK] = column.runs.get(run).rank();
            runs[at + EXTENT] = column.runs.get(run).extent();
            runs[at + NEXT] = next;
            next = at;
        }
        heads.put(index, next);
    }

    private int allocate() {
        runCount++;
        if (free != IntMap.NONE) {
            int at = free;
            free = runs[at + NEXT];
            return at;
        }
        if (end == runs.length) {
            runs = Arrays.copyOf(runs, (runCount + runCount / 2) * RUN_INTS);
        }
        end += RUN_INTS;
        return end - RUN_INTS;
    }

    private void compactIfSparse() {
        if (runs.length / RUN_INTS <= 4 * runCount + RUNS_KEPT_MIN) {
            return;
        }
        int[] oldRuns = runs;
        IntMap oldHeads = heads;
        runs = new int[runCount * RUN_INTS];
        heads = new IntMap();
        end = 0;
        free = IntMap.NONE;
        runCount = 0;
        forEachIndex(index -> link(index, read(oldRuns, oldHeads.get(index))));
    }

    /** Makes room for a member that has all that the one of that rank has. */
    void insertAfter(int rank) {
        for (int at = RANK; at < end; at += RUN_INTS) {
            runs[at] += runs[at] > rank ? 1 : 0;
        }
    }

    /** Closes the gap that a member leaves. */
    void remove(int rank, int membersLeft) {
        RoaringBitmap affected = new RoaringBitmap();
        for (int at = 0; at < end; at += RUN_INTS) {
            if (runs[at + RANK] == rank) {
                affected.add(runs[at + INDEX]);
            } else if (runs[at + RANK] > rank) {
                runs[at + RANK]--;
            }
        }
        affected.forEach((int index) -> {
            // Reading drops a run that has become empty, and joins its neighbours.
            Column column = get(index);
            column.runs.removeIf(run -> run.rank() == membersLeft);
            replace(index, column);
        });
        compactIfSparse();
    }
}
