package io.stowage.store;

import io.netty.buffer.ByteBuf;
import io.stowage.loop.Countdown;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.UUID;
import java.util.function.Consumer;

/**
 * The two copies of the side table on disk. Every sector of a page is sealed by itself, so a torn page is a mix of old
 * and new sectors, each of which is true.
 */
final class Tables {
    /** What reading a page found. */
    static final class Loaded {
        final int[] entries;
        /** The copies differ, or one is damaged. */
        boolean needsRepair;
        /** Some entries are in neither copy, and stand as poisoned. */
        boolean incomplete;

        private Loaded(int blocks) {
            entries = new int[blocks];
        }
    }

    /** When a page was written, which tells the newer of two copies if the disk has lost the write of one. */
    record Age(long checkpoint, long commit) {
        boolean isAfter(Age other) {
            return checkpoint != other.checkpoint ? checkpoint > other.checkpoint : commit > other.commit;
        }
    }

    private static final int WRITE_BYTES_MAX = 128 << 10;
    private static final int SECTOR_BYTES = 512;
    private static final int POOL_AT = 0;
    private static final int EXTENT_AT = 8;
    private static final int TAG_AT = 12;
    private static final int SECTOR_AT = 16;
    private static final int CHECKPOINT_AT = 20;
    private static final int COMMIT_AT = 28;
    private static final int ENTRIES_AT = 36;

    private final PoolDisk disk;
    private final Catalog catalog;
    private final Geometry geometry;
    private final long poolStamp;
    private final int sectors;
    private final int entriesPerSector;
    /** Extents whose copies are known to agree, so that reading the first is enough. */
    private final BitSet agreed = new BitSet();

    Tables(PoolDisk disk, Catalog catalog, UUID poolId) {
        this.disk = disk;
        this.catalog = catalog;
        geometry = catalog.geometry;
        poolStamp = poolId.getLeastSignificantBits();
        sectors = geometry.tableBytes() / SECTOR_BYTES;
        entriesPerSector = geometry.extentBlocks() / sectors;
    }

    /** The writes that put the entries of each extent into both copies. Neighbouring pages share a write. */
    List<Consumer<Runnable>> writes(SortedMap<Integer, int[]> entriesOfExtent, Age age) {
        List<Consumer<Runnable>> writes = new ArrayList<>();
        List<int[]> group = new ArrayList<>();
        int nextExtent = -1;
        for (Map.Entry<Integer, int[]> page : entriesOfExtent.entrySet()) {
            int extent = page.getKey();
            if (extent != nextExtent || group.size() * geometry.tableBytes() >= WRITE_BYTES_MAX) {
                List<int[]> started = new ArrayList<>();
                writes.add(then -> write(extent, started, age, then));
                group = started;
            }
            group.add(page.getValue());
            nextExtent = extent + 1;
        }
        return writes;
    }

    private void write(int firstExtent, List<int[]> group, Age age, Runnable then) {
        ByteBuf pages = disk.allocateZeros(group.size() * geometry.tableBytes());
        ByteBuffer view = pages.nioBuffer();
        for (int i = 0; i < group.size(); i++) {
            int extent = firstExtent + i;
            for (int sector = 0; sector < sectors; sector++) {
                int at = i * geometry.tableBytes() + sector * SECTOR_BYTES;
                view.putLong(at + POOL_AT, poolStamp)
                        .putInt(at + EXTENT_AT, extent)
                        .putInt(at + TAG_AT, catalog.tag(extent))
                        .putInt(at + SECTOR_AT, sector)
                        .putLong(at + CHECKPOINT_AT, age.checkpoint)
                        .putLong(at + COMMIT_AT, age.commit);
                view.position(at + ENTRIES_AT)
                        .asIntBuffer()
                        .put(group.get(i), sector * entriesPerSector, entriesPerSector);
                Checksums.seal(pages, at, SECTOR_BYTES);
            }
            agreed.set(extent);
        }
        disk.writeCopies(pages, then, geometry.tablePosition(0, firstExtent), geometry.tablePosition(1, firstExtent));
    }

    void read(int extent, Consumer<Loaded> then) {
        int copies = agreed.get(extent) ? 1 : Geometry.COPIES;
        int length = geometry.tableBytes();
        ByteBuf pages = disk.raw.allocate(copies * length);
        Countdown steps = new Countdown(() -> {
            Loaded loaded = decode(extent, pages, copies);
            pages.release();
            agreed.set(extent, !loaded.needsRepair && !loaded.incomplete);
            if (copies == 1 && loaded.incomplete) {
                read(extent, then);
            } else {
                then.accept(loaded);
            }
        });
        for (int copy = 0; copy < copies; copy++) {
            Runnable ended = steps.step();
            disk.read(geometry.tablePosition(copy, extent), pages, copy * length, length, _ -> ended.run());
        }
        steps.start();
    }

    private Loaded decode(int extent, ByteBuf pages, int copies) {
        Loaded loaded = new Loaded(geometry.extentBlocks());
        for (int sector = 0; sector < sectors; sector++) {
            int first = sector * SECTOR_BYTES;
            int last = first + (copies - 1) * geometry.tableBytes();
            boolean lastIsNewer =
                    ageOf(pages, last).isAfter(ageOf(pages, first)) && isValid(pages, last, extent, sector);
            int at = !lastIsNewer && isValid(pages, first, extent, sector) ? first : last;
            int from = sector * entriesPerSector;
            if (at == last && !isValid(pages, last, extent, sector)) {
                Arrays.fill(loaded.entries, from, from + entriesPerSector, BlockSums.POISONED);
                loaded.incomplete = true;
                continue;
            }
            for (int i = 0; i < entriesPerSector; i++) {
                loaded.entries[from + i] = pages.getInt(at + ENTRIES_AT + i * Integer.BYTES);
            }
            loaded.needsRepair |=
                    first != last && !pages.slice(first, SECTOR_BYTES).equals(pages.slice(last, SECTOR_BYTES));
        }
        return loaded;
    }

    private static Age ageOf(ByteBuf pages, int at) {
        return new Age(pages.getLong(at + CHECKPOINT_AT), pages.getLong(at + COMMIT_AT));
    }

    private boolean isValid(ByteBuf pages, int at, int extent, int sector) {
        return pages.getLong(at + POOL_AT) == poolStamp
                && pages.getInt(at + EXTENT_AT) == extent
                && pages.getInt(at + TAG_AT) == catalog.tag(extent)
                && pages.getInt(at + SECTOR_AT) == sector
                && Checksums.isSealed(pages, at, SECTOR_BYTES);
    }
}
