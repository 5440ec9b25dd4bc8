package io.stowage.store.io;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;
import static io.stowage.store.StoredReplica.GRANULE_BYTES;
import static java.util.Objects.requireNonNull;

import io.stowage.loop.Loop;
import io.stowage.store.StoreStatus;
import io.stowage.store.StoredReplica.BlocksDone;
import io.stowage.store.StoredReplica.BytesDone;
import io.stowage.store.StoredReplica.Done;
import io.stowage.store.StoredReplica.MappingDone;
import io.stowage.store.catalog.BlockMap;
import io.stowage.store.catalog.Catalog;
import io.stowage.store.edit.PageEditor;
import io.stowage.store.edit.PageScan;
import io.stowage.store.edit.Sharing;
import io.stowage.store.format.Geometry;
import io.stowage.store.format.NodeRef;
import io.stowage.store.tree.Blocked;
import io.stowage.store.tree.NodeBytes;
import io.stowage.store.tree.NodeCache;
import io.stowage.store.tree.Tree;
import io.stowage.store.tree.TreeNode;
import java.util.BitSet;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** Tells what replicas map, and where they differ. */
public final class MapQueries {
    /** Bounds the look-ups of one search for the end of a hole. */
    private static final int HOLE_STEPS_MAX = 256;

    /** Bounds the index nodes that a synchronous comparison looks into. What is under the others counts as different. */
    private static final int COARSE_NODES_MAX = 256;

    private final Calls calls;
    private final Loop loop;
    private final NodeCache nodes;
    private final Catalog catalog;
    private final Sharing sharing;
    private final Geometry geometry;
    private int coarseNodesLeft;

    public MapQueries(Calls calls, Loop loop, NodeCache nodes, Catalog catalog, Geometry geometry) {
        this.calls = calls;
        this.loop = loop;
        this.nodes = nodes;
        this.catalog = catalog;
        this.geometry = geometry;
        sharing = new Sharing(catalog, nodes, false);
    }

    /** Finds a run of either kind within one page, or a run of holes over many. */
    StoreRequest mapping(ReplicaState state, long offset, long sizeBytes, MappingDone done) {
        return new StoreRequest(calls, state, offset, BLOCK_BYTES, 0) {
            private boolean mapped;
            private long end = offset;

            @Override
            void execute() {
                partBegan();
                nodes.attempt(this::find, this::partFailed);
            }

            private void find() throws Blocked {
                Tree tree = replica.entry.map().tree();
                long page = offset / geometry.pageBytes();
                TreeNode node = tree.nodeAt(0, page);
                if (node == null) {
                    end = endOfHole(tree, page, geometry.pagesIn(sizeBytes)) * geometry.pageBytes();
                } else {
                    int block = (int) (offset / BLOCK_BYTES % geometry.pageBlocks());
                    mapped = !node.bytes().isHole(block);
                    while (block < geometry.pageBlocks() && node.bytes().isHole(block) != mapped) {
                        block++;
                    }
                    end = page * geometry.pageBytes() + (long) block * BLOCK_BYTES;
                }
                partEnded(StoreStatus.OK);
            }

            @Override
            void answer(StoreStatus result) {
                done.done(result, mapped, Math.min(end, sizeBytes) - offset);
            }
        };
    }

    private static long endOfHole(Tree tree, long first, long pages) throws Blocked {
        long page = first;
        for (int step = 0; step < HOLE_STEPS_MAX && page < pages; step++) {
            int level = tree.heightFor(pages - 1);
            while (level >= 0 && tree.keyAt(level, page) != NodeRef.NONE.key()) {
                level--;
            }
            if (level < 0) {
                break;
            }
            page = tree.spanEnd(level, page);
        }
        return page;
    }

    /** The granules of the range whose pages may differ between the two, as far as the cache tells. */
    RoaringBitmap coarseDifferences(Tree ours, @Nullable Tree theirs, long offset, long end) {
        RoaringBitmap granules = new RoaringBitmap();
        coarseNodesLeft = COARSE_NODES_MAX;
        cover(ours, theirs, ours.heightFor(geometry.pagesIn(end)), 0, offset, end, granules);
        return granules;
    }

    private void cover(
            Tree ours, @Nullable Tree theirs, int level, long page, long offset, long end, RoaringBitmap granules) {
        long from = Math.max(offset, page * geometry.pageBytes());
        long to = Math.min(end, ours.spanEnd(level, page) * geometry.pageBytes());
        long key = ours.cachedKeyAt(level, page);
        long theirKey = theirs == null ? NodeRef.NONE.key() : theirs.cachedKeyAt(level, page);
        if (from >= to || isSame(key, theirKey)) {
            return;
        }
        if (level == 0
                || coarseNodesLeft-- <= 0
                || !isKnown(ours, level, key)
                || (theirs != null && !isKnown(theirs, level, theirKey))) {
            granules.add(from / GRANULE_BYTES, Math.ceilDiv(to, GRANULE_BYTES));
            return;
        }
        for (long child = page; child < ours.spanEnd(level, page); child += ours.span(level - 1)) {
            cover(ours, theirs, level - 1, child, offset, end, granules);
        }
    }

    private boolean isKnown(Tree tree, int level, long key) {
        return level > tree.height() || key == NodeRef.NONE.key() || nodes.peek(key) != null;
    }

    private static boolean isSame(long key, long other) {
        return key == other && key != Tree.ABOVE && key != NodeRef.LOST.key();
    }

    void changedBlocks(ReplicaState ours, @Nullable ReplicaState theirs, long offset, long length, BlocksDone done) {
        RoaringBitmap blocks = new RoaringBitmap();
        List<ReplicaState> both = theirs == null ? List.of(ours) : List.of(ours, theirs);
        Runnable addInFlight = () -> both.forEach(replica -> replica.gate.cover(
                theirs == null ? RequestGate.Passing::fills : RequestGate.Passing::changes,
                offset,
                length,
                BLOCK_BYTES,
                blocks));
        // One that ends during the scan may do so behind it.
        addInFlight.run();
        Tree tree = ours.entry.map().tree();
        Tree other = theirs == null ? null : theirs.entry.map().tree();
        long firstBlock = offset / BLOCK_BYTES;
        long endBlock = (offset + length) / BLOCK_BYTES;
        NodeBytes holes = NodeBytes.onHeap();
        PageScan.Visitor compare = page -> {
            TreeNode node = tree.nodeAt(0, page);
            TreeNode theirNode = other == null ? null : other.nodeAt(0, page);
            long start = page * geometry.pageBlocks();
            for (int block = (int) Math.max(0, firstBlock - start);
                    block < Math.min(geometry.pageBlocks(), endBlock - start);
                    block++) {
                if (differ(node == null ? holes : node.bytes(), theirNode == null ? holes : theirNode.bytes(), block)) {
                    blocks.add((int) (start + block - firstBlock));
                }
            }
        };
        scan(
                both,
                offset / geometry.pageBytes(),
                geometry.pagesIn(offset + length),
                (level, page) ->
                        isSame(tree.keyAt(level, page), other == null ? NodeRef.NONE.key() : other.keyAt(level, page)),
                compare,
                status -> {
                    addInFlight.run();
                    done.done(status, blocks);
                });
    }

    private static boolean differ(NodeBytes ours, NodeBytes theirs, int block) {
        if (ours.hasData(block) || theirs.hasData(block)) {
            return ours.place(block) != theirs.place(block) || ours.checksum(block) != theirs.checksum(block);
        }
        return ours.isHole(block) != theirs.isHole(block);
    }

    /** @param theirs null for all other replicas */
    void bytesApart(ReplicaState ours, @Nullable ReplicaState theirs, BytesDone done) {
        BlockMap map = ours.entry.map();
        BlockMap other = theirs == null ? null : theirs.entry.map();
        long[] blocks = {0};
        PageScan.Filter sharedOrEmpty = (level, page) -> {
            long key = map.tree().keyAt(level, page);
            return key == NodeRef.NONE.key()
                    || key == NodeRef.LOST.key()
                    || (key != Tree.ABOVE
                            && (other == null
                                    ? sharing.isShared(map, level, page, key)
                                    : other.tree().keyAt(level, page) == key));
        };
        PageScan.Visitor count = page -> {
            TreeNode node = requireNonNull(map.tree().nodeAt(0, page));
            BitSet own = PageEditor.select(0, geometry.pageBlocks(), node.bytes()::hasPlace);
            if (other == null) {
                own.andNot(sharing.sharedBlocks(map, page, node, own));
            } else {
                Sharing.removeShared(List.of(other), page, node, own);
            }
            blocks[0] += own.cardinality();
        };
        scan(
                theirs == null ? List.of(ours) : List.of(ours, theirs),
                0,
                map.tree().span(map.tree().height()),
                sharedOrEmpty,
                count,
                status -> done.done(status, blocks[0] * BLOCK_BYTES));
    }

    /** Ends FAILED if one of the replicas is deleted or reverted meanwhile, and CORRUPT at a node that is unreadable. */
    private void scan(
            List<ReplicaState> replicas,
            long first,
            long end,
            PageScan.Filter filter,
            PageScan.Visitor visitor,
            Done done) {
        List<Tree> trees =
                replicas.stream().map(replica -> replica.entry.map().tree()).toList();
        Supplier<List<Tree>> whileThere = () -> calls.isOpen()
                        && replicas.stream()
                                .allMatch(replica -> catalog.holds(replica.entry)
                                        && trees.contains(replica.entry.map().tree()))
                ? trees
                : List.of();
        new PageScan(nodes, loop, whileThere, first, end, filter, visitor).start(calls.begin(done));
    }
}
