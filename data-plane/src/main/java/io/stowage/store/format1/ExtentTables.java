package io.stowage.store.format1;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.netty.buffer.ByteBuf;
import io.stowage.loop.Countdown;
import io.stowage.store.checksums.BlockChecksums;
import io.stowage.store.checksums.Checksums;
import io.stowage.store.format.BothCopies;
import io.stowage.store.format.ExtentLayout;
import io.stowage.store.format.Geometry;
import io.stowage.store.format.PoolDisk;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The checksums of the extents' blocks, in two copies. Each sector has its own checksum and age, so a torn table is a mix
 * of old and new sectors, each of which is true.
 */
final class ExtentTables {
    private static final int SECTOR_BYTES = 512;
    private static final int SECTORS_PER_BLOCK = BLOCK_BYTES / SECTOR_BYTES;
    private static final int POOL_AT = 0;
    private static final int EXTENT_AT = 8;
    private static final int TAG_AT = 12;
    private static final int SECTOR_AT = 16;
    private static final int CHECKPOINT_AT = 20;
    private static final int COMMIT_AT = 28;
    private static final int ENTRIES_AT = 36;

    private final PoolDisk disk;
    private final ExtentLayout layout;
    private final long poolStamp;
    private final int entriesPerSector;

    ExtentTables(PoolDisk disk, ExtentLayout layout, UUID poolId) {
        this.disk = disk;
        this.layout = layout;
        poolStamp = poolId.getLeastSignificantBits();
        entriesPerSector = layout.entriesPerTableBlock() / SECTORS_PER_BLOCK;
    }

    /** Writes an extent's table as format 1 would have, later than all that it wrote under that checkpoint. */
    void write(int extent, int tag, int[] checksums, long checkpoint, Runnable then) {
        ByteBuf table = disk.allocateZeros(layout.tableBlocks() * BLOCK_BYTES);
        for (int sector = 0; sector < layout.tableBlocks() * SECTORS_PER_BLOCK; sector++) {
            int at = sector * SECTOR_BYTES;
            table.setLong(at + POOL_AT, poolStamp)
                    .setInt(at + EXTENT_AT, extent)
                    .setInt(at + TAG_AT, tag)
                    .setInt(at + SECTOR_AT, sector)
                    .setLong(at + CHECKPOINT_AT, checkpoint)
                    .setLong(at + COMMIT_AT, Long.MAX_VALUE);
            for (int i = 0; i < entriesPerSector; i++) {
                table.setInt(at + ENTRIES_AT + i * Integer.BYTES, checksums[sector * entriesPerSector + i]);
            }
            Checksums.put(table, at, SECTOR_BYTES);
        }
        disk.writeCopies(
                table, then, layout.tablePlace(0, extent) * BLOCK_BYTES, layout.tablePlace(1, extent) * BLOCK_BYTES);
    }

    /**
     * Reads the checksums in one block of an extent's table, and makes its copies agree. Those of a sector that is sound
     * in neither copy are poisoned. Answers null if errors, which may pass, have hidden a sector.
     */
    void read(int extent, int tag, int block, Consumer<int @Nullable []> then) {
        BothCopies.read(disk, copy -> position(copy, extent, block), 1, copies -> {
            ByteBuf merged = disk.allocate(BLOCK_BYTES);
            int[] checksums = new int[layout.entriesPerTableBlock()];
            boolean whole = merge(copies, extent, tag, block, merged, checksums);
            boolean hidden = !whole && copies.hasUnreadable();
            Countdown repairs = new Countdown(() -> then.accept(hidden ? null : checksums));
            for (int copy = 0; whole && copy < Geometry.COPIES; copy++) {
                if (!merged.equals(copies.block(copy, 0))) {
                    disk.repair(position(copy, extent, block), merged.retain(), repairs.step());
                }
            }
            merged.release();
            copies.release();
            repairs.start();
        });
    }

    private long position(int copy, int extent, int block) {
        return (layout.tablePlace(copy, extent) + block) * BLOCK_BYTES;
    }

    /** Takes each sector from the copy that has it later. Returns whether all were found. */
    private boolean merge(BothCopies copies, int extent, int tag, int block, ByteBuf merged, int[] checksums) {
        boolean whole = true;
        for (int i = 0; i < SECTORS_PER_BLOCK; i++) {
            int sector = block * SECTORS_PER_BLOCK + i;
            ByteBuf first = copies.block(0, 0).slice(i * SECTOR_BYTES, SECTOR_BYTES);
            ByteBuf second = copies.block(1, 0).slice(i * SECTOR_BYTES, SECTOR_BYTES);
            boolean secondIsNewer = isAfter(second, first) && isValid(second, extent, tag, sector);
            ByteBuf chosen = !secondIsNewer && isValid(first, extent, tag, sector) ? first : second;
            boolean valid = isValid(chosen, extent, tag, sector);
            for (int entry = 0; entry < entriesPerSector; entry++) {
                checksums[i * entriesPerSector + entry] =
                        valid ? chosen.getInt(ENTRIES_AT + entry * Integer.BYTES) : BlockChecksums.POISONED;
            }
            merged.setBytes(i * SECTOR_BYTES, chosen, 0, SECTOR_BYTES);
            whole &= valid;
        }
        return whole;
    }

    private static boolean isAfter(ByteBuf sector, ByteBuf other) {
        int field = sector.getLong(CHECKPOINT_AT) == other.getLong(CHECKPOINT_AT) ? COMMIT_AT : CHECKPOINT_AT;
        return sector.getLong(field) > other.getLong(field);
    }

    private boolean isValid(ByteBuf bytes, int extent, int tag, int sector) {
        return bytes.getLong(POOL_AT) == poolStamp
                && bytes.getInt(EXTENT_AT) == extent
                && bytes.getInt(TAG_AT) == tag
                && bytes.getInt(SECTOR_AT) == sector
                && Checksums.match(bytes, 0, SECTOR_BYTES);
    }
}
