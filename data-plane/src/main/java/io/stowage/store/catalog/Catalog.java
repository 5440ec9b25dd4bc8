package io.stowage.store.catalog;

import static io.stowage.store.format.Refusal.damagedUnless;
import static java.util.Objects.requireNonNull;

import io.stowage.store.format.Geometry;
import io.stowage.store.format.Refusal;
import io.stowage.store.tree.NodeCache;
import io.stowage.store.tree.NodeKind;
import io.stowage.store.tree.Tree;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** The replicas and block maps of a pool. A change that is not possible is refused, since records may be damaged. */
public final class Catalog {
    public static final int REPLICAS_MAX = 16_384;

    /** More than the records of a replica, and those of a map, take in a checkpoint without label and regions. */
    private static final int ENTRY_BYTES = 112;

    private static final int MAP_BYTES = 64;

    private final NodeCache nodes;
    private final Geometry geometry;
    private final Map<Integer, CatalogEntry> entries = new LinkedHashMap<>();
    private final Set<UUID> ids = new HashSet<>();
    private final Map<Integer, BlockMap> maps = new HashMap<>();
    private final Map<BlockMap, Family> families = new LinkedHashMap<>();
    private final Set<BlockMap> retired = new LinkedHashSet<>();

    /** From a checkpoint, and waiting for the record of their replica. */
    private final Set<BlockMap> unclaimed = new HashSet<>();

    private final List<SavedMarks> savedMarks = new ArrayList<>();
    private long entryBytes;
    private int lastNumber;

    public Catalog(NodeCache nodes, Geometry geometry) {
        this.nodes = nodes;
        this.geometry = geometry;
    }

    public Collection<CatalogEntry> entries() {
        return entries.values();
    }

    public @Nullable CatalogEntry find(int serial) {
        return entries.get(serial);
    }

    public boolean holds(CatalogEntry entry) {
        return entry.equals(find(entry.serial()));
    }

    public CatalogEntry entry(int serial) throws Refusal {
        return existing(entries.get(serial));
    }

    public BlockMap map(int number) throws Refusal {
        return existing(maps.get(number));
    }

    private static <T> T existing(@Nullable T found) throws Refusal {
        if (found == null) {
            throw Refusal.damaged("its log names a replica that does not exist");
        }
        return found;
    }

    public Family family(BlockMap map) {
        return requireNonNull(families.get(map));
    }

    public List<Family> families() {
        return families.values().stream().distinct().toList();
    }

    /** Oldest first. */
    public Collection<BlockMap> retired() {
        return Collections.unmodifiableSet(retired);
    }

    /** What a clean close has left, until the replicas take it. */
    public List<SavedMarks> savedMarks() {
        return savedMarks;
    }

    /** A number that no replica and no map has. */
    public int nextNumber() {
        do {
            lastNumber = (lastNumber + 1) & Integer.MAX_VALUE;
        } while (entries.containsKey(lastNumber) || maps.containsKey(lastNumber));
        return lastNumber;
    }

    /** The most that the catalog can take in a checkpoint without a change that is admitted against this. */
    public long bytesMax() {
        return entryBytes + (long) maps.size() * MAP_BYTES;
    }

    /** What such a replica adds to {@link #bytesMax}. */
    public long bytesOf(long sizeBytes, int labelBytes) {
        return MAP_BYTES + entryBytes(sizeBytes, labelBytes);
    }

    private long entryBytes(long sizeBytes, int labelBytes) {
        return (long) ENTRY_BYTES + labelBytes + 2L * (geometry.regionsIn(sizeBytes) / Byte.SIZE);
    }

    /** The replica gets the map of that number from the checkpoint, or else a new, empty one. */
    public void create(int serial, UUID id, UUID volumeId, long sizeBytes, int mapNumber) throws Refusal {
        damagedUnless(serial >= 0 && find(serial) == null && ids.add(id), "a replica is created twice");
        damagedUnless(CatalogEntry.isValidSize(sizeBytes), "a replica has an impossible size");
        damagedUnless(ids.size() <= REPLICAS_MAX, "it has too many replicas");
        BlockMap map = maps.get(mapNumber);
        if (map == null) {
            Family family = new Family();
            map = newMap(mapNumber, family);
            family.append(map);
        } else {
            damagedUnless(unclaimed.remove(map), "two replicas have one map");
            damagedUnless(map.tree().firstLeaf() == 0, "a replica's map is being freed");
        }
        entries.put(serial, new CatalogEntry(serial, id, volumeId, sizeBytes, map));
        entryBytes += entryBytes(sizeBytes, 0);
    }

    private BlockMap newMap(int number, Family family) throws Refusal {
        damagedUnless(number >= 0 && !maps.containsKey(number), "a map is created twice");
        BlockMap map = new BlockMap(new Tree(nodes, number, NodeKind.PAGE, geometry.fanout()));
        maps.put(number, map);
        families.put(map, family);
        return map;
    }

    /** Adds a map of a checkpoint, after another or as the first of a family. */
    public BlockMap restoreMap(int number, @Nullable BlockMap after, long splitAt, long changedAt, long mappedBlocks)
            throws Refusal {
        damagedUnless((splitAt | changedAt | mappedBlocks) >>> 60 == 0, "a map has an impossible history");
        Family family = after == null ? new Family() : family(after);
        BlockMap map = newMap(number, family);
        map.splitAt(splitAt);
        map.changed(changedAt, mappedBlocks);
        family.append(map);
        unclaimed.add(map);
        return map;
    }

    /** The checkpoint has ended. Its maps without a replica are the retired ones. */
    public void retireUnclaimed() {
        for (BlockMap map : families.keySet()) {
            if (unclaimed.remove(map)) {
                map.retire();
                retired.add(map);
            }
        }
    }

    public void delete(CatalogEntry entry) {
        entries.remove(entry.serial());
        ids.remove(entry.id());
        entryBytes -= entryBytes(entry.sizeBytes(), entry.label().length);
        retire(entry.map());
    }

    /** Gives the replica a copy of the source's map, and retires the one that it had. */
    public void share(CatalogEntry entry, CatalogEntry source, int mapNumber) throws Refusal {
        damagedUnless(entry.sizeBytes() >= source.sizeBytes() && !entry.equals(source), "a shared map does not fit");
        Family family = family(source.map());
        BlockMap copy = newMap(mapNumber, family);
        family.addCopy(source.map(), copy);
        retire(entry.map());
        entry.map(copy);
    }

    private void retire(BlockMap map) {
        if (map.tree().root().isNone()) {
            remove(map);
        } else {
            map.retire();
            retired.add(map);
        }
    }

    /** A retired map has given up its pages before that one. */
    public void freed(BlockMap map, long page) throws Refusal {
        Tree tree = map.tree();
        damagedUnless(map.isRetired() && page >= tree.firstLeaf(), "a map in use is freed");
        family(map).giveUpBefore(map, page);
        if (page >= tree.span(tree.height())) {
            remove(map);
        }
    }

    private void remove(BlockMap map) {
        family(map).remove(map);
        families.remove(map);
        maps.remove(map.number());
        retired.remove(map);
    }

    public void changed(BlockMap map, long moreBlocks) {
        family(map).changed(map, moreBlocks);
    }

    public void label(CatalogEntry entry, byte[] label) {
        entryBytes += label.length - entry.label().length;
        entry.label(label);
    }

    public void grow(CatalogEntry entry, long sizeBytes) throws Refusal {
        damagedUnless(
                CatalogEntry.isValidSize(sizeBytes) && sizeBytes >= entry.sizeBytes(),
                "a replica has an impossible size");
        entryBytes += entryBytes(sizeBytes, 0) - entryBytes(entry.sizeBytes(), 0);
        entry.sizeBytes(sizeBytes);
    }

    public void setRegions(CatalogEntry entry, RegionSet set, RoaringBitmap regions, boolean added) throws Refusal {
        damagedUnless(
                regions.isEmpty() || regions.last() < geometry.regionsIn(entry.sizeBytes()),
                "its log has an impossible region");
        if (added) {
            entry.regions(set).or(regions);
        } else {
            entry.regions(set).andNot(regions);
        }
    }

    /** The replicas that a power cut would flag. */
    public List<CatalogEntry> unflaggedWithMarks() {
        return entries.values().stream()
                .filter(entry -> entry.flags() != CatalogEntry.ALL_FLAGS
                        && !entry.regions(RegionSet.MARKED).isEmpty())
                .toList();
    }
}
