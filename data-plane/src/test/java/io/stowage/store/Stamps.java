package io.stowage.store;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.zip.CRC32C;

/** Test data: each sector of a block starts with the block's stamp and ends with its inverse. Zeros have stamp zero. */
final class Stamps {
    static final int SECTORS = 8;
    static final long GARBAGE = Long.MIN_VALUE;
    private static final int SECTOR_BYTES = BLOCK_BYTES / SECTORS;

    private Stamps() {}

    /** Blocks whose stamps count up from the first. */
    static ByteBuf blocks(long first, int count) {
        ByteBuf data = Unpooled.wrappedBuffer(new byte[count * BLOCK_BYTES]);
        for (int sector = 0; sector < count * SECTORS; sector++) {
            long stamp = first + sector / SECTORS;
            data.setLong(sector * SECTOR_BYTES, stamp).setLong((sector + 1) * SECTOR_BYTES - Long.BYTES, ~stamp);
        }
        return data;
    }

    /** Ends each block with its own CRC32C, as some filesystems do. All such blocks have one CRC32C. */
    static ByteBuf withOwnChecksums(ByteBuf blocks) {
        for (int at = 0; at < blocks.capacity(); at += BLOCK_BYTES) {
            int checksumAt = at + BLOCK_BYTES - Integer.BYTES;
            blocks.setLong(checksumAt - Long.BYTES, ~blocks.getLong(at));
            CRC32C crc = new CRC32C();
            crc.update(blocks.nioBuffer(at, checksumAt - at));
            blocks.setIntLE(checksumAt, (int) crc.getValue());
        }
        return blocks;
    }

    static long ofSector(ByteBuf data, int block, int sector) {
        int at = block * BLOCK_BYTES + sector * SECTOR_BYTES;
        long stamp = data.getLong(at);
        int inverseAt = at + SECTOR_BYTES - Long.BYTES;
        boolean hasOwnChecksum = stamp != 0 && data.getLong(inverseAt - Integer.BYTES) == ~stamp;
        return hasOwnChecksum || data.getLong(inverseAt) == (stamp == 0 ? 0 : ~stamp) ? stamp : GARBAGE;
    }

    static long ofBlock(ByteBuf data, int block) {
        long stamp = ofSector(data, block, 0);
        for (int sector = 1; sector < SECTORS; sector++) {
            if (ofSector(data, block, sector) != stamp) {
                return GARBAGE;
            }
        }
        return stamp;
    }
}
