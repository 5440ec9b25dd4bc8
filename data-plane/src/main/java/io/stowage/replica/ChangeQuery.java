package io.stowage.replica;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;
import static io.stowage.store.StoredReplica.GRANULE_BYTES;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.List;

/**
 * The payload of {@link Op#LIST_CHANGES}: where, within these ranges, does the request's layer not share its blocks
 * with the base? On the wire it is the base in eight bytes, the unit in four, and the ranges.
 *
 * @param base another layer, or {@link #NO_BASE}
 * @param unitBytes a block or a granule. The ranges, and those of the answer, are whole units
 */
public record ChangeQuery(long base, int unitBytes, List<ByteRange> ranges) {
    /** Stands for a layer of holes, so that the answer says where the layer has data. */
    public static final long NO_BASE = -1;

    public static final int RANGES_MAX = 1024;
    private static final int HEADER_BYTES = Long.BYTES + Integer.BYTES;

    public ByteBuf encode() {
        ByteBuf out = Unpooled.buffer(HEADER_BYTES + ranges.size() * ByteRange.WIRE_BYTES);
        return ByteRange.writeAll(ranges, out.writeLong(base).writeInt(unitBytes));
    }

    /** Borrows the payload. */
    static ChangeQuery decode(ByteBuf payload) throws MalformedFrameException {
        if (payload.readableBytes() <= HEADER_BYTES) {
            throw new MalformedFrameException("a query for changes has no range");
        }
        ByteBuf in = payload.duplicate();
        long base = in.readLong();
        int unitBytes = in.readInt();
        if (unitBytes != BLOCK_BYTES && unitBytes != GRANULE_BYTES) {
            throw new MalformedFrameException("changes are not listed in units of " + unitBytes + " bytes");
        }
        return new ChangeQuery(base, unitBytes, ByteRange.readAll(in, unitBytes, RANGES_MAX));
    }

    long start() {
        return ranges.getFirst().start();
    }

    long end() {
        return ranges.getLast().end();
    }
}
