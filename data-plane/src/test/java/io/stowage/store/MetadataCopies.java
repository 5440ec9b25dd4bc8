package io.stowage.store;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.sim.SimDisk;
import io.stowage.store.checksums.Checksums;
import io.stowage.store.format.Geometry;
import java.util.List;

/** Finds the metadata on a disk whose data is {@link Stamps}. */
final class MetadataCopies {
    private MetadataCopies() {}

    /** The positions of that copy of the superblock, the journal, the checkpoints and the nodes, in use or not. */
    static List<Long> of(SimDisk disk, Geometry geometry, int copy) {
        return disk.writtenPositions().stream()
                .filter(position -> copyAt(disk, geometry, position) == copy)
                .toList();
    }

    private static int copyAt(SimDisk disk, Geometry geometry, long position) {
        long place = position / BLOCK_BYTES;
        if (place < geometry.journal(0).end() || place >= geometry.journalMirror()) {
            return place < geometry.journalMirror() ? 0 : 1;
        }
        ByteBuf block = Unpooled.wrappedBuffer(disk.readBlock(position));
        return !isMirrored(block) ? -1 : keyOf(block) == place ? 0 : 1;
    }

    /** The lower half of a pool's UUID is negative, and no stamp is. */
    static boolean isMirrored(ByteBuf block) {
        return block.getLong(0) < 0 && Checksums.match(block, 0, BLOCK_BYTES);
    }

    /** The place of the block's first copy. */
    static long keyOf(ByteBuf block) {
        return block.getLong(Long.BYTES);
    }
}
