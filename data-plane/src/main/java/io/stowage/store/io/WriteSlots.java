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
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.Consumer;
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

    /** A block of a write that was cut short, which has the write's data and still the old checksum. */
    public record Landed(CatalogEntry entry, long page, int block, int checksum) {}

    /** Finds out which blocks of the last process's writes have landed. It only reads. */
    public void findLanded(Consumer<List<Landed>> then) {
        List<Landed> found = new ArrayList<>();
        Countdown all = new Countdown(() -> then.accept(found));
        IntStream.range(0, free.length).forEach(slot -> findLanded(slot, found, all.step()));
        all.start();
    }

    /** Gives those blocks their checksums, and then empties the slots. */
    public void recover(List<Landed> blocks, Runnable then) {
        record(blocks, () -> {
            for (int slot = 0; slot < free.length && !disk.failed(); slot++) {
                scratch.publish(scratch.writeAt(slot) + COUNT_AT, 0);
            }
            then.run();
        });
    }

    /** Does both for a write of this process that may have landed in part. */
    void settle(int slot, Runnable then) {
        List<Landed> found = new ArrayList<>();
        findLanded(slot, found, () -> record(found, then));
    }

    private void findLanded(int slot, List<Landed> found, Runnable then) {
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
                        Landed wanted = new Landed(entry, page, i, scratch.getInt(checksumAt(at, i - first)));
                        addIfAt(requireNonNull(node).bytes().place(i), wanted, found, all.step());
                    });
                    all.start();
                },
                _ -> then.run());
    }

    private void addIfAt(long place, Landed wanted, List<Landed> found, Runnable then) {
        ByteBuf data = disk.allocate(BLOCK_BYTES);
        disk.read(place * BLOCK_BYTES, data, 0, BLOCK_BYTES, unreadable -> {
            if (unreadable.isEmpty() && BlockChecksums.of(data, 0, 1)[0] == wanted.checksum) {
                found.add(wanted);
            }
            data.release();
            then.run();
        });
    }

    private void record(List<Landed> blocks, Runnable then) {
        Countdown all = new Countdown(then);
        for (Landed landed : blocks) {
            Runnable ended = all.step();
            nodes.attempt(
                    () -> {
                        TreeNode node = pages.own(landed.entry.map(), landed.page, Priority.LANDED);
                        admission.forRecords(PageEditor.recordBytes(1), Priority.LANDED);
                        pages.overwritten(landed.entry.map(), node, landed.block, new int[] {landed.checksum});
                        ended.run();
                    },
                    _ -> ended.run());
        }
        all.start();
    }

    private static long checksumAt(long at, int block) {
        return at + CHECKSUMS_AT + (long) block * Integer.BYTES;
    }
}
