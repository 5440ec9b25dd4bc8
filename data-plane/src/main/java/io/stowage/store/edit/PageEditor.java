package io.stowage.store.edit;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.stowage.store.catalog.BlockMap;
import io.stowage.store.catalog.Catalog;
import io.stowage.store.catalog.CatalogEntry;
import io.stowage.store.catalog.RegionSet;
import io.stowage.store.format.Geometry;
import io.stowage.store.format.NodeRef;
import io.stowage.store.format.Run;
import io.stowage.store.journal.CatalogChange;
import io.stowage.store.journal.Journal;
import io.stowage.store.journal.NodeChange;
import io.stowage.store.journal.SpaceChange;
import io.stowage.store.space.Use;
import io.stowage.store.tree.Blocked;
import io.stowage.store.tree.NodeBytes;
import io.stowage.store.tree.Tree;
import io.stowage.store.tree.TreeNode;
import java.util.BitSet;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.roaringbitmap.RoaringBitmap;

/** Changes the pages of replicas. Each method runs within an attempt, and publishes its records. */
public final class PageEditor {
    /** More than the records take that map one block or clear it, release its old place and give its digest. */
    private static final int BLOCK_RECORD_BYTES = 36;

    /** More than a group's records take besides those of its blocks and nodes. Digests are among them. */
    private static final int GROUP_RECORD_BYTES = 768;

    private final Catalog catalog;
    private final Journal journal;
    private final TreeEditor trees;
    private final Sharing sharing;
    private final Admission admission;
    private final Geometry geometry;
    private final int inheritedPagesPerBlock;

    public PageEditor(
            Catalog catalog,
            Journal journal,
            TreeEditor trees,
            Sharing sharing,
            Admission admission,
            Geometry geometry,
            InheritedTables inherited) {
        this.catalog = catalog;
        this.journal = journal;
        this.trees = trees;
        this.sharing = sharing;
        this.admission = admission;
        this.geometry = geometry;
        inheritedPagesPerBlock = inherited.pagesPerBlock();
    }

    public static int recordBytes(int blocks) {
        return GROUP_RECORD_BYTES + blocks * BLOCK_RECORD_BYTES;
    }

    /** The page, as one that only this map has and that may be changed. */
    public TreeNode own(BlockMap map, long page, Priority priority) throws Blocked {
        Tree tree = map.tree();
        TreeNode node = tree.nodeAt(0, page);
        if (node != null && node.isOwnedBy(tree)) {
            return node;
        }
        BitSet unused = new BitSet(0);
        if (node != null && node.ref().isInherited()) {
            if (page % inheritedPagesPerBlock > 0 && tree.refAt(0, page - 1).isInherited()) {
                own(map, page - 1, priority);
                admission.forSpaceRecords(pruneBytes(tree), priority);
                trees.prune(tree, page - 1);
                journal.publish();
            }
            unused = select(0, geometry.pageBlocks(), block -> !node.bytes().hasData(block));
        }
        BitSet shared = node == null ? unused : sharing.sharedBlocks(map, page, node, unused);
        TreeNode owned = trees.own(
                tree,
                page,
                (level, key) -> sharing.isShared(map, level, page, key),
                recordBytes(unused.cardinality()),
                priority);
        // From here on, a block without data has no place.
        drop(owned, unused, shared);
        forEachRun(unused, (first, end) -> {
            for (int block = first, next; block < end; block = next) {
                boolean hole = owned.bytes().isHole(block);
                for (next = block + 1; next < end && owned.bytes().isHole(next) == hole; ) {
                    next++;
                }
                journal.add(new NodeChange.Clear(owned.key(), block, next - block, !hole));
            }
        });
        journal.add(new CatalogChange.Changed(map.number(), -unused.cardinality()));
        journal.publish();
        return owned;
    }

    /** Frees the places that a page of format 1 keeps for its holes, if no other map has the page. */
    public void releaseHoles(BlockMap map, long page) throws Blocked {
        NodeRef ref = map.tree().refAt(0, page);
        if (!ref.isInherited() || sharing.isShared(map, 0, page, ref.key())) {
            return;
        }
        NodeBytes bytes = requireNonNull(map.tree().nodeAt(0, page)).bytes();
        if (!IntStream.range(0, geometry.pageBlocks()).allMatch(bytes::hasData)) {
            own(map, page, Priority.FREEING);
        }
    }

    private static int pruneBytes(Tree tree) {
        return (tree.height() + 1) * TreeEditor.NODE_RECORD_BYTES;
    }

    /** The blocks from {@code first} on that have data, and that no other map has. */
    public BitSet unshared(BlockMap map, long page, int first, int count) throws Blocked {
        TreeNode node = map.tree().nodeAt(0, page);
        if (node == null) {
            return new BitSet(0);
        }
        BitSet blocks = select(first, first + count, node.bytes()::hasData);
        blocks.andNot(sharing.sharedBlocks(map, page, node, blocks));
        return blocks;
    }

    /**
     * Records a write that has landed.
     *
     * @param data has the written blocks from its block {@code before} on
     */
    public void written(CatalogEntry entry, PageWrite write, ByteBuf data, int before) throws Blocked {
        BlockMap map = entry.map();
        TreeNode page = own(map, write.page(), Priority.LANDED);
        if (write.moved().isEmpty()) {
            admission.forRecords(recordBytes(0) + write.checksums().length * Integer.BYTES, Priority.LANDED);
            overwritten(map, page, write.first(), write.checksums());
            return;
        }
        BitSet replaced = (BitSet) write.moved().clone();
        replaced.and(select(write.first(), write.end(), page.bytes()::hasPlace));
        BitSet shared = sharing.sharedBlocks(map, write.page(), page, replaced);
        admission.forSpaceRecords(recordBytes(write.checksums().length), Priority.LANDED);
        drop(page, replaced, shared);
        write.forEachRun((block, run) -> {
            int[] checksums = write.checksums(block, run.count());
            if (write.moved().get(block)) {
                journal.add(new SpaceChange.Take(Use.DATA, run));
                journal.add(new NodeChange.Place(page.key(), block, run.place(), checksums));
                journal.addData(run, data, before + block - write.first());
            } else {
                journal.add(new NodeChange.Overwrite(page.key(), block, checksums));
            }
        });
        page.mappedInCommit(journal.nextCommit());
        journal.add(new CatalogChange.Changed(map.number(), write.moved().cardinality() - replaced.cardinality()));
        noteIfScattered(entry, write.page(), page);
        journal.publish();
    }

    /** Records the checksums of blocks that were overwritten where they are. The caller has made sure of room. */
    public void overwritten(BlockMap map, TreeNode page, int first, int[] checksums) {
        journal.add(new NodeChange.Overwrite(page.key(), first, checksums));
        if (catalog.family(map).isUnchanged(map)) {
            journal.add(new CatalogChange.Changed(map.number(), 0));
        }
        journal.publish();
    }

    private void noteIfScattered(CatalogEntry entry, long page, TreeNode node) {
        int region = (int) (page * geometry.pageBytes() / geometry.regionBytes());
        if (!entry.regions(RegionSet.SCATTERED).contains(region) && isScattered(node.bytes(), geometry)) {
            journal.add(new CatalogChange.Regions(
                    entry.serial(), RegionSet.SCATTERED, true, RoaringBitmap.bitmapOf(region)));
        }
    }

    /** Whether the page has enough data, in enough pieces, for the compactor to look at it. */
    public static boolean isScattered(NodeBytes page, Geometry geometry) {
        int blocks = 0;
        int pieces = 0;
        long next = 0;
        for (int block = 0; block < geometry.pageBlocks(); block++) {
            long place = page.place(block);
            if (place != 0) {
                blocks++;
                pieces += place == next ? 0 : 1;
                next = place + 1;
            }
        }
        return blocks >= geometry.pageBlocks() / 4 && pieces > Math.max(2, geometry.pageBlocks() / 16);
    }

    /** Makes blocks holes, or poisoned. */
    public void clear(BlockMap map, long page, int first, int count, boolean poison) throws Blocked {
        TreeNode old = map.tree().nodeAt(0, page);
        // A page of format 1 has places even if all its blocks are holes.
        boolean dropsInherited = old != null && old.ref().isInherited() && count == geometry.pageBlocks();
        boolean holes = old == null || IntStream.range(first, first + count).allMatch(old.bytes()::isHole);
        if (!poison && holes && !dropsInherited) {
            return;
        }
        Priority priority = poison ? Priority.NEW_DATA : Priority.FREEING;
        TreeNode node = own(map, page, priority);
        BitSet placed = select(first, first + count, node.bytes()::hasPlace);
        BitSet shared = sharing.sharedBlocks(map, page, node, placed);
        admission.forSpaceRecords(recordBytes(placed.cardinality()) + pruneBytes(map.tree()), priority);
        drop(node, placed, shared);
        journal.add(new NodeChange.Clear(node.key(), first, count, poison));
        journal.add(new CatalogChange.Changed(map.number(), -placed.cardinality()));
        journal.writeWithNextCommit();
        trees.prune(map.tree(), page);
        journal.publish();
    }

    /** The page is about to lose these blocks. */
    private void drop(TreeNode page, BitSet blocks, BitSet shared) {
        shared.stream().forEach(block -> journal.noteLeft(page.bytes().place(block)));
        BitSet last = (BitSet) blocks.clone();
        last.andNot(shared);
        release(page, last);
    }

    /** No map has these blocks of the page any more. */
    public void release(TreeNode page, BitSet blocks) {
        NodeBytes bytes = page.bytes();
        for (int block = blocks.nextSetBit(0); block >= 0; ) {
            long place = bytes.place(block);
            int count = 1;
            while (blocks.get(block + count) && bytes.place(block + count) == place + count) {
                count++;
            }
            journal.add(new SpaceChange.Release(Use.DATA, new Run(place, count)));
            block = blocks.nextSetBit(block + count);
        }
    }

    public static BitSet select(int first, int end, IntPredicate wanted) {
        BitSet blocks = new BitSet(end);
        for (int block = first; block < end; block++) {
            if (wanted.test(block)) {
                blocks.set(block);
            }
        }
        return blocks;
    }

    private interface RangeConsumer {
        void accept(int first, int end);
    }

    private static void forEachRun(BitSet blocks, RangeConsumer action) {
        for (int first = blocks.nextSetBit(0); first >= 0; first = blocks.nextSetBit(blocks.nextClearBit(first))) {
            action.accept(first, blocks.nextClearBit(first));
        }
    }
}
