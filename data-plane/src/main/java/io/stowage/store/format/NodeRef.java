package io.stowage.store.format;

import io.netty.buffer.ByteBuf;
import java.util.List;

/**
 * Points to a node. For a node that is on the disk, the key is the place of its first copy.
 *
 * @param mirror the place of the second copy
 * @param stamp drawn when the node is made, so that what its places held before is never believed
 */
public record NodeRef(long key, long mirror, int stamp) {
    public static final long PLACE_LIMIT = 1L << 40;

    /** Nothing: holes in a replica, free blocks in the space map. */
    public static final NodeRef NONE = new NodeRef(0, 0, 0);

    /** Stands for a node whose bytes are all ones: bad blocks in a replica, used blocks in the space map. */
    public static final NodeRef LOST = new NodeRef((1L << 48) - 1, PLACE_LIMIT - 1, -1);

    public boolean isNone() {
        return key == NONE.key;
    }

    public boolean isLost() {
        return key == LOST.key;
    }

    public boolean isStored() {
        return key > 0 && key < PLACE_LIMIT;
    }

    /** A node that is worked out from what format 1 has left. */
    public boolean isInherited() {
        return key >= PLACE_LIMIT && !isLost();
    }

    public long place(int copy) {
        return copy == 0 ? key : mirror;
    }

    /** Of a node that is stored. */
    public List<Run> places() {
        return List.of(new Run(key, 1), new Run(mirror, 1));
    }

    public void write(ByteBuf out) {
        out.writeShort((int) (key >>> Integer.SIZE)).writeInt((int) key);
        Fields.writePlace(out, mirror).writeInt(stamp);
    }

    public static NodeRef read(ByteBuf in) {
        long key = (long) in.readUnsignedShort() << Integer.SIZE | in.readUnsignedInt();
        return new NodeRef(key, Fields.readPlace(in), in.readInt());
    }
}
