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
    /** Leaves room for a checksum. */
    private static final int INVERSE_AT = SECTOR_BYTES - Long.BYTES - Integer.BYTES;

    private Stamps() {}

    /** Blocks whose stamps count up from the first. */
    static ByteBuf blocks(long first, int count) {
        ByteBuf data = Unpooled.wrappedBuffer(new byte[count * BLOCK_BYTES]);
        for (int sector = 0; sector < count * SECTORS; sector++) {
            long stamp = first + sector / SECTORS;
            data.setLong(sector * SECTOR_BYTES, stamp).setLong(sector * SECTOR_BYTES + INVERSE_AT, ~stamp);
        }
        return data;
    }

    /** Ends each block with its own CRC32C, as some filesystems do. All such blocks have one CRC32C. */
    static ByteBuf withOwnChecksums(ByteBuf blocks) {
        for (int at = 0; at < blocks.capacity(); at += BLOCK_BYTES) {
            CRC32C crc = new CRC32C();
            crc.update(blocks.nioBuffer(at, BLOCK_BYTES - Integer.BYTES));
            blocks.setIntLE(at + BLOCK_BYTES - Integer.BYTES, (int) crc.getValue());
        }
        return blocks;
    }

    static long ofSector(ByteBuf data, int block, int sector) {
        int at = block * BLOCK_BYTES + sector * SECTOR_BYTES;
        long stamp = data.getLong(at);
        return data.getLong(at + INVERSE_AT) == (stamp == 0 ? 0 : ~stamp) ? stamp : GARBAGE;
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
