package io.stowage.store.journal;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.store.catalog.BlockMap;
import io.stowage.store.catalog.Catalog;
import io.stowage.store.catalog.CatalogEntry;
import io.stowage.store.catalog.Family;
import io.stowage.store.catalog.RegionSet;
import io.stowage.store.space.Capacity;
import io.stowage.store.space.FreeSpace;
import io.stowage.store.space.SpaceMap;
import io.stowage.store.tree.Tree;
import org.roaringbitmap.RoaringBitmap;

/** The records that build the catalog and the space map from nothing. The trees are named by their roots. */
public final class CheckpointRecords {
    private final Catalog catalog;
    private final SpaceMap space;
    private final FreeSpace free;
    private final Capacity capacity;
    private final long[] runKeys;

    public CheckpointRecords(Catalog catalog, SpaceMap space, FreeSpace free, Capacity capacity, long[] runKeys) {
        this.catalog = catalog;
        this.space = space;
        this.free = free;
        this.capacity = capacity;
        this.runKeys = runKeys;
    }

    ByteBuf write() {
        ByteBuf out = Unpooled.buffer();
        new SpaceChange.RunKeys(runKeys).write(out);
        catalog.families().forEach(family -> writeMaps(family, out));
        catalog.entries().forEach(entry -> writeEntry(entry, out));
        writeRoot(space.tree(), out);
        new SpaceChange.Counts(space.replicaBlocks(), space.ownBlocks()).write(out);
        space.forEachUnfolded(true, run -> new SpaceChange.Unfolded(true, run).write(out));
        space.forEachUnfolded(false, run -> new SpaceChange.Unfolded(false, run).write(out));
        writeUndiscarded(out);
        return out;
    }

    private static void writeMaps(Family family, ByteBuf out) {
        int before = -1;
        for (BlockMap map : family.maps()) {
            new CatalogChange.RestoreMap(
                            map.number(),
                            before,
                            map.splitAt(),
                            map.changedAt(),
                            map.mappedBlocks(),
                            map.tree().firstLeaf())
                    .write(out);
            writeRoot(map.tree(), out);
            before = map.number();
        }
    }

    private static void writeRoot(Tree tree, ByteBuf out) {
        new NodeChange.SetRoot(tree.number(), tree.root(), tree.height()).write(out);
    }

    private static void writeEntry(CatalogEntry entry, ByteBuf out) {
        int serial = entry.serial();
        new CatalogChange.Create(
                        serial,
                        entry.id(),
                        entry.volumeId(),
                        entry.sizeBytes(),
                        entry.map().number())
                .write(out);
        new CatalogChange.Label(serial, entry.label()).write(out);
        new CatalogChange.Flags(serial, entry.flags()).write(out);
        for (RegionSet set : RegionSet.values()) {
            if (!entry.regions(set).isEmpty()) {
                new CatalogChange.Regions(serial, set, true, entry.regions(set)).write(out);
            }
        }
    }

    private void writeUndiscarded(ByteBuf out) {
        RoaringBitmap segments = free.undiscarded();
        long first = segments.nextValue(0);
        for (int left = capacity.undiscardedRunsMax(); first >= 0; left--) {
            // The last run that there is room for covers all the rest: a needless discard is harmless.
            long end = left == 1 ? segments.last() + 1L : segments.nextAbsentValue((int) first);
            new SpaceChange.Undiscarded((int) first, (int) (end - first)).write(out);
            first = segments.nextValue((int) end);
        }
    }
}
