package io.stowage.store.format1;

import io.netty.buffer.ByteBuf;
import io.stowage.store.format.Inheritance;
import io.stowage.store.format.MirroredBlocks;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Makes the run table of a catalog of format 1: all columns of all families, in order. */
final class RunTable {
    private final ExtentCatalog catalog;
    private final List<ExtentFamily> families;
    private final int[] firstMembers;
    private final long[] firstKeys;

    /** Where a block starts: in which family, at which index, and with which of its runs. */
    private record Start(int family, int index, int run) {}

    private final List<Start> starts = new ArrayList<>();

    RunTable(ExtentCatalog catalog, List<ExtentFamily> families) {
        this.catalog = catalog;
        this.families = families;
        firstMembers = new int[families.size()];
        for (int family = 1; family < firstMembers.length; family++) {
            firstMembers[family] =
                    firstMembers[family - 1] + families.get(family - 1).members.size();
        }
        LongStream.Builder keys = LongStream.builder();
        long[] count = {0};
        walk(new Start(0, 0, 0), Long.MAX_VALUE, (at, run) -> {
            if (count[0]++ % InheritedKeys.RUNS_PER_BLOCK == 0) {
                starts.add(at);
                keys.add(key(at, run));
            }
        });
        firstKeys = keys.build().toArray();
    }

    /** The number of the family's first member. */
    int firstMember(int family) {
        return firstMembers[family];
    }

    long[] firstKeys() {
        return firstKeys;
    }

    List<MirroredBlocks.Block> blocks(Inheritance inheritance) {
        return IntStream.range(0, starts.size())
                .mapToObj(block -> new MirroredBlocks.Block(
                        InheritedKeys.runBlock(inheritance, block), payload -> write(starts.get(block), payload)))
                .toList();
    }

    private void write(Start start, ByteBuf payload) {
        payload.writeInt(0);
        walk(start, InheritedKeys.RUNS_PER_BLOCK, (at, run) -> {
            payload.writeLong(key(at, run)).writeInt(run.extent());
            payload.writeInt(run.extent() == IntMap.NONE ? 0 : catalog.tag(run.extent()));
            payload.setInt(0, payload.getInt(0) + 1);
        });
    }

    private long key(Start at, Column.Run run) {
        return InheritedKeys.run(firstMembers[at.family], at.index, run.rank());
    }

    private void walk(Start start, long countMax, BiConsumer<Start, Column.Run> visitor) {
        long left = countMax;
        int from = start.index;
        int firstRun = start.run;
        for (int family = start.family; family < families.size() && left > 0; family++, from = 0) {
            Columns columns = families.get(family).columns;
            for (long index = columns.nextIndex(from);
                    index >= 0 && left > 0;
                    index = columns.nextIndex((int) index + 1)) {
                List<Column.Run> runs = columns.get((int) index).runs;
                for (int run = firstRun; run < runs.size() && left > 0; run++, left--) {
                    visitor.accept(new Start(family, (int) index, run), runs.get(run));
                }
                firstRun = 0;
            }
        }
    }
}
