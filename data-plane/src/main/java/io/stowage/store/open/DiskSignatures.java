package io.stowage.store.open;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.ByteBuf;
import io.stowage.block.AlignedBuffers;
import io.stowage.disk.DiskFile;
import io.stowage.store.format.Refusal;
import io.stowage.store.format.Root;
import io.stowage.store.format.RootSector;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What the two ends of a disk say about it.
 *
 * @param firstPool the pool that the first block names
 * @param lastPool the pool that the last block names
 * @param raidMember it has the metadata of a RAID array where that leaves the array's own ends in view
 */
record DiskSignatures(@Nullable UUID firstPool, @Nullable UUID lastPool, boolean raidMember) {
    static final DiskSignatures NONE = new DiskSignatures(null, null, false);

    private static final Logger LOG = LoggerFactory.getLogger(DiskSignatures.class);
    private static final int TAIL_BYTES = 128 << 10;
    private static final int SECTOR_BYTES = 512;
    private static final int MD_MAGIC = 0xA92B4EFC;
    private static final int MD_0_90_RESERVED_BYTES = 64 << 10;
    private static final int DDF_MAGIC = 0xDE11DE11;
    private static final String INTEL_MAGIC = "Intel Raid ISM Cfg Sig. ";

    /** Only reads, and may block. What cannot be read says nothing. */
    static DiskSignatures read(Path path) {
        ByteBuf head = AlignedBuffers.allocate(BLOCK_BYTES).setZero(0, BLOCK_BYTES);
        ByteBuf tail = AlignedBuffers.allocate(TAIL_BYTES + BLOCK_BYTES).setZero(0, TAIL_BYTES + BLOCK_BYTES);
        try {
            if (!Files.isRegularFile(path) && !DiskFile.isBlockDevice(path)) {
                return NONE;
            }
            DiskFile file = DiskFile.openToRead(path);
            try {
                long tailStart = (file.sizeBytes() & -BLOCK_BYTES) - TAIL_BYTES;
                if (tailStart < 0) {
                    return NONE;
                }
                file.read(0, head);
                file.read(tailStart, tail);
                return new DiskSignatures(
                        pool(head),
                        pool(tail.slice(TAIL_BYTES - BLOCK_BYTES, BLOCK_BYTES)),
                        head.getIntLE(0) == MD_MAGIC || endsAsRaidMember(tail, tailStart, file.sizeBytes()));
            } finally {
                file.close();
            }
        } catch (IOException | Refusal e) {
            LOG.debug("{} is no pool: {}", path, e.toString());
            return NONE;
        } finally {
            head.release();
            tail.release();
        }
    }

    private static @Nullable UUID pool(ByteBuf block) throws Refusal {
        Root found = RootSector.decode(block);
        return found == null ? null : found.poolId();
    }

    /** Linux's md in its versions 0.90 and 1.0, and the two firmware formats that mdadm assembles. */
    private static boolean endsAsRaidMember(ByteBuf tail, long tailStart, long diskBytes) {
        int end = (int) (diskBytes - tailStart);
        int md090 = (int) ((diskBytes & -MD_0_90_RESERVED_BYTES) - MD_0_90_RESERVED_BYTES - tailStart);
        return tail.getIntLE(md090) == MD_MAGIC
                || tail.getIntLE((end - 2 * BLOCK_BYTES) & -BLOCK_BYTES) == MD_MAGIC
                || tail.getInt(end - SECTOR_BYTES) == DDF_MAGIC
                || tail.toString(end - 2 * SECTOR_BYTES, INTEL_MAGIC.length(), ISO_8859_1)
                        .equals(INTEL_MAGIC);
    }

    @Nullable
    UUID pool() {
        return firstPool == null ? lastPool : firstPool;
    }
}
