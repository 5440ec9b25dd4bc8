package io.stowage.store.edit;

import io.stowage.store.format.Run;
import java.util.Arrays;
import java.util.BitSet;

/**
 * Where the blocks of a write to one page go.
 *
 * @param first the first block within the page
 * @param places one for each block from there on, as are the checksums
 * @param moved the blocks of the page whose places are new, and leased
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record PageWrite(long page, int first, long[] places, int[] checksums, BitSet moved) {
    /** Takes blocks of the page that go to neighbouring places. They are all moved, or none is. */
    public interface RunConsumer {
        void accept(int block, Run run);
    }

    public int end() {
        return first + places.length;
    }

    int[] checksums(int block, int count) {
        return Arrays.copyOfRange(checksums, block - first, block - first + count);
    }

    public void forEachRun(RunConsumer action) {
        for (int i = 0; i < places.length; ) {
            int count = 1;
            while (i + count < places.length
                    && places[i + count] == places[i] + count
                    && moved.get(first + i + count) == moved.get(first + i)) {
                count++;
            }
            action.accept(first + i, new Run(places[i], count));
            i += count;
        }
    }
}
