package io.stowage.replica;

import io.netty.buffer.ByteBuf;
import io.stowage.store.StoredReplica;
import java.util.ArrayList;
import java.util.List;

/** Part of a volume. The end is not in it. On the wire it is its two offsets, in eight bytes each. */
public record ByteRange(long start, long end) {
    static final int WIRE_BYTES = 2 * Long.BYTES;

    public long length() {
        return end - start;
    }

    /** The parts of the ranges that no other range covers. Both lists ascend. */
    public static List<ByteRange> without(List<ByteRange> ranges, List<ByteRange> others) {
        List<ByteRange> left = new ArrayList<>();
        int next = 0;
        for (ByteRange range : ranges) {
            long from = range.start;
            while (from < range.end) {
                ByteRange other = next < others.size() ? others.get(next) : new ByteRange(range.end, range.end);
                if (other.start > from) {
                    left.add(new ByteRange(from, Math.min(other.start, range.end)));
                }
                from = Math.max(from, other.end);
                next += other.end <= range.end ? 1 : 0;
            }
        }
        return left;
    }

    static ByteBuf writeAll(List<ByteRange> ranges, ByteBuf out) {
        ranges.forEach(range -> out.writeLong(range.start).writeLong(range.end));
        return out;
    }

    /** Reads to the buffer's end. The ranges must ascend, and be whole units. */
    static List<ByteRange> readAll(ByteBuf in, int unitBytes, int countMax) throws MalformedFrameException {
        if (in.readableBytes() % WIRE_BYTES != 0 || in.readableBytes() / WIRE_BYTES > countMax) {
            throw new MalformedFrameException("a list of ranges is cut short or too long");
        }
        List<ByteRange> ranges = new ArrayList<>();
        for (long floor = 0; in.isReadable(); floor = ranges.getLast().end) {
            ByteRange range = new ByteRange(in.readLong(), in.readLong());
            boolean inOrder =
                    floor <= range.start && range.start < range.end && range.end <= StoredReplica.SIZE_BYTES_MAX;
            if (!inOrder || range.start % unitBytes != 0 || range.end % unitBytes != 0) {
                throw new MalformedFrameException("the range " + range.start + " to " + range.end + " is not valid");
            }
            ranges.add(range);
        }
        return ranges;
    }
}
