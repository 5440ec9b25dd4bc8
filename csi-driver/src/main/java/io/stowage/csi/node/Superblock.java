package io.stowage.csi.node;

import io.stowage.csi.FsType;
import io.stowage.protocol.DiskContent;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Optional;

/**
 * What the first 4 KiB of a disk say about its filesystem.
 *
 * @param finished false while mkfs.xfs is at work; mke2fs writes its superblock last
 * @param damaged the kernel has noted errors in an ext4 filesystem
 */
record Superblock(FsType type, long sizeBytes, boolean finished, boolean damaged) {

    private static final int XFS_BLOCK_BYTES_OFFSET = 4;
    private static final int XFS_BLOCKS_OFFSET = 8;
    private static final int XFS_IN_PROGRESS_OFFSET = 126;

    private static final int EXT_OFFSET = 1024;
    private static final int EXT_BLOCKS_LOW_OFFSET = EXT_OFFSET + 0x04;
    private static final int EXT_LOG_BLOCK_KIB_OFFSET = EXT_OFFSET + 0x18;
    private static final int EXT_STATE_OFFSET = EXT_OFFSET + 0x3A;
    private static final int EXT_BLOCKS_HIGH_OFFSET = EXT_OFFSET + 0x150;
    private static final int EXT_STATE_ERRORS = 2;

    static Optional<Superblock> parse(byte[] start) {
        return DiskContent.filesystemIn(start).map(found -> found == DiskContent.XFS ? ofXfs(start) : ofExt4(start));
    }

    private static Superblock ofXfs(byte[] start) {
        ByteBuffer xfs = ByteBuffer.wrap(start).order(ByteOrder.BIG_ENDIAN);
        long sizeBytes = xfs.getLong(XFS_BLOCKS_OFFSET) * xfs.getInt(XFS_BLOCK_BYTES_OFFSET);
        return new Superblock(FsType.XFS, sizeBytes, xfs.get(XFS_IN_PROGRESS_OFFSET) == 0, false);
    }

    private static Superblock ofExt4(byte[] start) {
        ByteBuffer ext = ByteBuffer.wrap(start).order(ByteOrder.LITTLE_ENDIAN);
        long blocks = ((long) ext.getInt(EXT_BLOCKS_HIGH_OFFSET) << 32)
                | Integer.toUnsignedLong(ext.getInt(EXT_BLOCKS_LOW_OFFSET));
        long sizeBytes = blocks * (1024L << ext.getInt(EXT_LOG_BLOCK_KIB_OFFSET));
        boolean damaged = (ext.getShort(EXT_STATE_OFFSET) & EXT_STATE_ERRORS) != 0;
        return new Superblock(FsType.EXT4, sizeBytes, true, damaged);
    }
}
