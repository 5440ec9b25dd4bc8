package io.stowage.store.io;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;
import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.stowage.loop.Countdown;
import io.stowage.loop.Permits;
import io.stowage.store.catalog.Catalog;
import io.stowage.store.catalog.CatalogEntry;
import io.stowage.store.checksums.BlockChecksums;
import io.stowage.store.edit.Admission;
import io.stowage.store.edit.PageEditor;
import io.stowage.store.edit.PageWrite;
import io.stowage.store.edit.Priority;
import io.stowage.store.format.Geometry;
import io.stowage.store.format.PoolDisk;
import io.stowage.store.format.ScratchMemory;
import io.stowage.store.tree.NodeCache;
import io.stowage.store.tree.TreeNode;
import java.util.BitSet;
import java.util.stream.IntStream;

/**
 * The new checksums of the overwrites in flight, in the scratch. A page keeps the old ones until its write ends, so after
 * the death of the process each block matches one of the two.
 */
public final class WriteSlots {
    private static final int COUNT_AT = 0;
    private static final int SERIAL_AT = 4;
    private static final int BLOCK_AT = 8;
    private static final int CHECKSUMS_AT = 16;

    private final ScratchMemory scratch;
    private final PoolDisk disk;
    private final NodeCache nodes;
    private final Catalog catalog;
    private final PageEditor pages;
    private final Admission admission;
    private final int pageBlocks;
    private final Permits permits;
    private final int[] free;
    private int freeCount;

    public WriteSlots(
            ScratchMemory scratch,
            PoolDisk disk,
            NodeCache nodes,
            Catalog catalog,
            PageEditor pages,
            Admission admission,
            Geometry geometry) {
        this.scratch = scratch;
        this.disk = disk;
        this.nodes = nodes;
        this.catalog = catalog;
        this.pages = pages;
        this.admission = admission;
        pageBlocks = geometry.pageBlocks();
        permits = new Permits(scratch.writeSlots());
        free = IntStream.range(0, scratch.writeSlots()).toArray();
        freeCount = free.length;
    }

    /** One is held for each write that may use a slot. */
    Permits permits() {
        return permits;
    }

    int begin(CatalogEntry entry, PageWrite write) {
        int slot = free[--freeCount];
        long at = scratch.writeAt(slot);
        scratch.setInt(at + SERIAL_AT, entry.serial());
        scratch.setLong(at + BLOCK_AT, write.page() * pageBlocks + write.first());
        for (int i = 0; i < write.checksums().length; i++) {
            scratch.setInt(checksumAt(at, i), write.checksums()[i]);
        }
        scratch.publish(at + COUNT_AT, write.checksums().length);
        return slot;
    }

    /** In a pool that has failed the slot keeps its content, for the next opening to find out what has landed. */
    void end(int slot) {
        if (!disk.failed()) {
            scratch.publish(scratch.writeAt(slot) + COUNT_AT, 0);
            free[freeCount++] = slot;
        }
    }

    /** Finds out which of the last process's writes have landed. */
    public void recover(Runnable then) {
        Countdown all = new Countdown(then);
        for (int slot = 0; slot < free.length; slot++) {
            long count = scratch.writeAt(slot) + COUNT_AT;
            if (scratch.getInt(count) != 0) {
                Runnable ended = all.step();
                settle(slot, () -> {
                    if (!disk.failed()) {
                        scratch.publish(count, 0);
                    }
                    ended.run();
                });
            }
        }
        all.start();
    }

    /** Reads the blocks of a write that may have landed in part, and gives those that have their new checksums. */
    void settle(int slot, Runnable then) {
        long at = scratch.writeAt(slot);
        CatalogEntry entry = catalog.find(scratch.getInt(at + SERIAL_AT));
        long block = scratch.getLong(at + BLOCK_AT);
        int count = scratch.getInt(at + COUNT_AT);
        int first = (int) (block % pageBlocks);
        if (entry == null || block < 0 || count <= 0 || count > pageBlocks - first) {
            then.run();
            return;
        }
        long page = block / pageBlocks;
        nodes.attempt(
                () -> {
                    BitSet overwritten = pages.unshared(entry.map(), page, first, count);
                    TreeNode node = entry.map().tree().nodeAt(0, page);
                    Countdown all = new Countdown(then);
                    overwritten.stream().forEach(i -> {
                        int checksum = scratch.getInt(checksumAt(at, i - first));
                        settleBlock(entry, page, i, requireNonNull(node).bytes().place(i), checksum, all.step());
                    });
                    all.start();
                },
                _ -> then.run());
    }

    private void settleBlock(CatalogEntry entry, long page, int block, long place, int checksum, Runnable then) {
        ByteBuf data = disk.allocate(BLOCK_BYTES);
        disk.read(place * BLOCK_BYTES, data, 0, BLOCK_BYTES, unreadable -> {
            boolean landed = unreadable.isEmpty() && BlockChecksums.of(data, 0, 1)[0] == checksum;
            data.release();
            nodes.attempt(
                    () -> {
                        if (landed) {
                            TreeNode node = pages.own(entry.map(), page, Priority.LANDED);
                            admission.forRecords(PageEditor.recordBytes(1), Priority.LANDED);
                            pages.overwritten(entry.map(), node, block, new int[] {checksum});
                        }
                        then.run();
                    },
                    _ -> then.run());
        });
    }

    private static long checksumAt(long at, int block) {
        return at + CHECKSUMS_AT + (long) block * Integer.BYTES;
    }
}
