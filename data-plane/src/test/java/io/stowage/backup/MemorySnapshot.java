package io.stowage.backup;

import io.stowage.replica.ByteRange;
import io.stowage.replica.ChangeList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** A snapshot in memory. Like a replica, it lists its changes in several parts. */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record MemorySnapshot(byte[] bytes, Function<String, Optional<byte[]>> earlier) implements SnapshotContent {
    private static final int RANGES_MAX = 5;

    @Override
    public byte[] read(List<ByteRange> ranges) {
        return MemoryContent.gather(bytes, ranges);
    }

    @Override
    public Optional<ChangeList> changes(String baseId, ByteRange within) {
        return (baseId == null ? Optional.of(new byte[0]) : earlier.apply(baseId)).map(base -> {
            List<ByteRange> ranges = new ArrayList<>();
            int at = (int) within.start();
            for (; at < within.end() && ranges.size() < RANGES_MAX; at += History.BLOCK) {
                boolean same = at < base.length
                        ? Arrays.equals(bytes, at, at + History.BLOCK, base, at, at + History.BLOCK)
                        : PageBlocks.isZeros(bytes, at);
                if (!same) {
                    boolean continues = !ranges.isEmpty() && ranges.getLast().end() == at;
                    ranges.add(new ByteRange(continues ? ranges.removeLast().start() : at, at + History.BLOCK));
                }
            }
            return new ChangeList(at, ranges);
        });
    }
}
