package io.stowage.store.format1;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.stowage.store.StoredReplica;
import io.stowage.store.catalog.SavedMarks;
import io.stowage.store.checksums.BlockChecksums;
import io.stowage.store.format.ExtentLayout;
import io.stowage.store.format.ExtentSuperblock;
import io.stowage.store.format.PoolDisk;
import io.stowage.store.format.Refusal;
import io.stowage.store.format.ScratchMemory;
import java.lang.foreign.MemorySegment;
import java.util.BitSet;
import java.util.Iterator;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What a killed process of format 1 has left in the scratch: tables that the disk lacks, with the extents that the log
 * lacks; the checksums of the writes in flight; and the fine marks. Applying it twice does no harm.
 */
final class ExtentScratch {
    private static final int PAGE_SLOTS_AT = 12;
    private static final int WRITE_SLOTS_AT = 16;
    private static final int MARK_SLOTS_AT = 20;
    private static final int PROGRESS_AT = 48;

    /** How far the running commit took the log. Release 0.1.0 does not keep it, so it may lie behind the progress. */
    private static final int PLANNED_PROGRESS_AT = 56;

    private static final int CLEAN = 0;
    private static final int FRESH = 2;
    private static final int STATUS_AT = 0;
    private static final int EXTENT_AT = 4;
    private static final int TAG_AT = 8;
    private static final int OWNER_AT = 12;
    private static final int INDEX_AT = 16;
    private static final int PAGE_HEADER_BYTES = 32;

    private static final int WRITE_COUNT_AT = 0;
    private static final int WRITE_FIRST_AT = 8;
    private static final int WRITE_BLOCKS_MAX = StoredReplica.TRANSFER_BYTES_MAX / BLOCK_BYTES + 1;
    private static final int MARK_SERIAL_AT = 4;
    private static final int MARK_REGION_AT = 8;
    private static final int SLOT_HEADER_BYTES = 16;

    private static final int LANES = 16;

    private final MemorySegment memory;
    private final ExtentSuperblock root;
    private final ExtentLayout layout;
    private final int regionWords;

    /** Where the scratch has the table of each extent that counts. */
    private final Map<Integer, Long> pages = new TreeMap<>();

    private ExtentScratch(MemorySegment memory, ExtentSuperblock root) {
        this.memory = memory;
        this.root = root;
        layout = root.layout();
        regionWords = Math.ceilDiv(layout.regionGranules(), Long.SIZE);
    }

    /** Null unless the memory is what the process that had the pool open has left, and agrees with the log. */
    static @Nullable ExtentScratch resume(MemorySegment memory, ExtentSuperblock root, int frames, UUID bootId)
            throws Refusal {
        if (!ScratchMemory.belongsTo(memory, root, bootId)) {
            return null;
        }
        ExtentScratch found = new ExtentScratch(memory, root);
        long ofDisk = root.sequence() << 16 | frames;
        long reached = memory.get(JAVA_LONG, PROGRESS_AT);
        long planned = memory.get(JAVA_LONG, PLANNED_PROGRESS_AT);
        boolean fits = reached <= ofDisk && (ofDisk <= planned || planned < reached || planned == 0);
        boolean whole = found.get(PAGE_SLOTS_AT) > 0
                && found.get(WRITE_SLOTS_AT) > 0
                && found.get(MARK_SLOTS_AT) >= 0
                && found.markAt(found.get(MARK_SLOTS_AT)) == memory.byteSize();
        return fits && whole ? found : null;
    }

    private int get(long at) {
        return memory.get(JAVA_INT, at);
    }

    private long pageAt(int slot) {
        return ScratchMemory.HEADER_BYTES + slot * (PAGE_HEADER_BYTES + (long) layout.extentBlocks() * Integer.BYTES);
    }

    private long writeAt(int slot) {
        long blocks = Math.min(layout.extentBlocks(), WRITE_BLOCKS_MAX);
        return pageAt(get(PAGE_SLOTS_AT)) + slot * (SLOT_HEADER_BYTES + blocks * Integer.BYTES);
    }

    private long markAt(int slot) {
        return writeAt(get(WRITE_SLOTS_AT)) + slot * (SLOT_HEADER_BYTES + (long) regionWords * Long.BYTES);
    }

    /** @param logged the extents that the log has in use */
    void addTo(ExtentCatalog catalog, BitSet logged) {
        for (int slot = 0; slot < get(PAGE_SLOTS_AT); slot++) {
            long at = pageAt(slot);
            int extent = get(at + EXTENT_AT);
            if (get(at + STATUS_AT) == CLEAN
                    || extent < 0
                    || extent >= layout.extentCount()
                    || pages.containsKey(extent)) {
                continue;
            }
            if (logged.get(extent) ? catalog.tag(extent) == get(at + TAG_AT) : addMapping(catalog, at)) {
                pages.put(extent, at);
            }
        }
        catalog.savedMarks.clear();
        for (int slot = 0; slot < get(MARK_SLOTS_AT); slot++) {
            if (get(markAt(slot)) != 0) {
                addMarks(catalog, markAt(slot));
            }
        }
    }

    private boolean addMapping(ExtentCatalog catalog, long at) {
        ExtentReplica owner = catalog.find(get(at + OWNER_AT));
        int index = get(at + INDEX_AT);
        if (get(at + STATUS_AT) != FRESH
                || owner == null
                || index < 0
                || index >= layout.extentsIn(owner.sizeBytes())) {
            return false;
        }
        catalog.map(owner, index, get(at + EXTENT_AT), get(at + TAG_AT));
        return true;
    }

    private void addMarks(ExtentCatalog catalog, long at) {
        ExtentReplica replica = catalog.find(get(at + MARK_SERIAL_AT));
        int region = get(at + MARK_REGION_AT);
        if (replica == null || region < 0 || region >= layout.regionsIn(replica.sizeBytes())) {
            return;
        }
        BitSet granules = BitSet.valueOf(memory.asSlice(at + SLOT_HEADER_BYTES, (long) regionWords * Long.BYTES)
                .toArray(JAVA_LONG));
        if (!granules.isEmpty() || replica.regions.contains(region)) {
            replica.regions.add(region);
            catalog.savedMarks.add(new SavedMarks(replica.serial, region, granules));
        }
    }

    /** Finds out which writes in flight have landed, and writes the tables. The data has been flushed. */
    void writeTables(PoolDisk disk, Runnable then) {
        ExtentTables tables = new ExtentTables(disk, layout, root.poolId());
        Iterator<Consumer<Runnable>> settles = IntStream.range(0, get(WRITE_SLOTS_AT))
                .mapToObj(this::writeAt)
                .filter(this::isPossibleWrite)
                .<Consumer<Runnable>>map(at -> ended -> settle(disk, at, ended))
                .iterator();
        Iterator<Consumer<Runnable>> writes = pages.entrySet().stream()
                .<Consumer<Runnable>>map(page -> ended -> {
                    int[] checksums = memory.asSlice(
                                    page.getValue() + PAGE_HEADER_BYTES, (long) layout.extentBlocks() * Integer.BYTES)
                            .toArray(JAVA_INT);
                    tables.write(page.getKey(), get(page.getValue() + TAG_AT), checksums, root.sequence() + 1, ended);
                })
                .iterator();
        disk.inLanes(LANES, settles, () -> disk.inLanes(LANES, writes, then));
    }

    private boolean isPossibleWrite(long at) {
        int count = get(at + WRITE_COUNT_AT);
        int first = get(at + WRITE_FIRST_AT);
        return count > 0
                && count <= WRITE_BLOCKS_MAX
                && first >= 0
                && first <= layout.extentBlocks() - count
                && pages.containsKey(get(at + EXTENT_AT));
    }

    private void settle(PoolDisk disk, long at, Runnable then) {
        int count = get(at + WRITE_COUNT_AT);
        int first = get(at + WRITE_FIRST_AT);
        int extent = get(at + EXTENT_AT);
        long entries = requireNonNull(pages.get(extent)) + PAGE_HEADER_BYTES + (long) first * Integer.BYTES;
        ByteBuf data = disk.allocate(count * BLOCK_BYTES);
        disk.read((layout.dataPlace(extent) + first) * BLOCK_BYTES, data, 0, data.capacity(), unreadable -> {
            int[] found = BlockChecksums.of(data, 0, count);
            data.release();
            for (int i = 0; i < count; i++) {
                long entry = (long) i * Integer.BYTES;
                // A hole stays one: what its block held before might share the new checksum.
                if (BlockChecksums.isOfData(get(entries + entry))
                        && !unreadable.get(i)
                        && found[i] == get(at + SLOT_HEADER_BYTES + entry)) {
                    memory.set(JAVA_INT, entries + entry, found[i]);
                }
            }
            then.run();
        });
    }
}
