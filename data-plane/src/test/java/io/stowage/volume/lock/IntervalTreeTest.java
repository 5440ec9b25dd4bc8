package io.stowage.volume.lock;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class IntervalTreeTest {
    private record Range(int number, long start, long end) {}

    @Property(seed = "1", tries = 100)
    void findsWhatAScanFinds(@ForAll long seed) {
        Random random = new Random(seed);
        IntervalTree<Range> tree = new IntervalTree<>();
        List<Range> ranges = new ArrayList<>();
        Map<Range, IntervalTree.Entry<Range>> entries = new HashMap<>();
        for (int step = 0; step < 300; step++) {
            long start = random.nextInt(200);
            Range range = new Range(step, start, start + 1 + random.nextInt(1 << random.nextInt(8)));
            List<Range> found = new ArrayList<>();
            tree.findOverlaps(range.start, range.end, found);

            assertThat(found.stream()
                            .sorted(Comparator.comparingInt(Range::number))
                            .toList())
                    .isEqualTo(ranges.stream()
                            .filter(other -> other.start < range.end && range.start < other.end)
                            .toList());
            if (ranges.isEmpty() || random.nextInt(3) > 0) {
                ranges.add(range);
                entries.put(range, tree.add(range.start, range.end, range));
            } else {
                tree.remove(entries.remove(ranges.remove(random.nextInt(ranges.size()))));
            }
        }
    }

    /** A tree that became a list would overflow the stack. */
    @Property(tries = 2)
    void staysShallowUnderSequentialAndEqualRanges(@ForAll boolean equal) {
        IntervalTree<Integer> tree = new IntervalTree<>();
        List<IntervalTree.Entry<Integer>> entries = IntStream.range(0, 200_000)
                .mapToObj(i -> tree.add(equal ? 0 : i, equal ? 1 : i + 1, i))
                .toList();
        entries.subList(1, entries.size()).forEach(tree::remove);

        List<Integer> found = new ArrayList<>();
        tree.findOverlaps(0, Long.MAX_VALUE, found);
        assertThat(found).containsExactly(0);
    }
}
