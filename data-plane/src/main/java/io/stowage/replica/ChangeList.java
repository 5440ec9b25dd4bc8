package io.stowage.replica;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.List;

/**
 * The answer to a {@link ChangeQuery}. On the wire it is {@code reached} in eight bytes, and the ranges.
 *
 * @param reached the answer is complete up to this offset, which is past the query's start. The rest needs a new query
 */
public record ChangeList(long reached, List<ByteRange> ranges) {
    static final int RANGES_MAX = 16_384;

    ByteBuf encode() {
        ByteBuf out = Unpooled.buffer(Long.BYTES + ranges.size() * ByteRange.WIRE_BYTES);
        return ByteRange.writeAll(ranges, out.writeLong(reached));
    }

    /** Borrows the payload. */
    public static ChangeList decode(ByteBuf payload, ChangeQuery query) throws MalformedFrameException {
        if (payload.readableBytes() < Long.BYTES) {
            throw new MalformedFrameException("a list of changes is cut short");
        }
        ByteBuf in = payload.duplicate();
        long reached = in.readLong();
        List<ByteRange> ranges = ByteRange.readAll(in, query.unitBytes(), RANGES_MAX);
        boolean advances = query.start() < reached && reached <= query.end() && reached % query.unitBytes() == 0;
        boolean asked = ByteRange.without(ranges, query.ranges()).isEmpty();
        if (!advances || !asked || (!ranges.isEmpty() && ranges.getLast().end() > reached)) {
            throw new MalformedFrameException("a list of changes does not fit its query");
        }
        return new ChangeList(reached, ranges);
    }
}
