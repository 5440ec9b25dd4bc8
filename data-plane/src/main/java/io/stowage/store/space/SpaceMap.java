package io.stowage.store.space;

import io.stowage.store.format.Geometry;
import io.stowage.store.format.Run;
import io.stowage.store.tree.Blocked;
import io.stowage.store.tree.NodeBytes;
import io.stowage.store.tree.NodeCache;
import io.stowage.store.tree.NodeKind;
import io.stowage.store.tree.Tree;
import io.stowage.store.tree.TreeNode;
import java.util.BitSet;
import java.util.function.Consumer;

/** Which places the records say are used. */
public final class SpaceMap {
    /** Names its tree in records. */
    public static final int TREE = -1;

    private static final int INDEX_NODES_AHEAD = 32;

    private final NodeCache nodes;
    private final Tree tree;
    private final int chunkBlocks;
    private final PlaceSet taken = new PlaceSet();
    private final PlaceSet released = new PlaceSet();
    private long unfoldedRunsMax;
    private long replicaBlocks;
    private long ownBlocks;

    public SpaceMap(NodeCache nodes, Geometry geometry) {
        this.nodes = nodes;
        tree = new Tree(nodes, TREE, NodeKind.BITMAP, geometry.fanout());
        chunkBlocks = geometry.chunkBlocks();
    }

    public Tree tree() {
        return tree;
    }

    /** The data and nodes of the replicas. */
    public long replicaBlocks() {
        return replicaBlocks;
    }

    /** The nodes of this map. */
    public long ownBlocks() {
        return ownBlocks;
    }

    public void setCounts(long ofReplicas, long own) {
        replicaBlocks = ofReplicas;
        ownBlocks = own;
    }

    public void set(Use use, Run run, boolean used) {
        setUncounted(run, used);
        int change = used ? run.count() : -run.count();
        if (use == Use.SPACE_NODE) {
            ownBlocks = Math.max(0, ownBlocks + change);
        } else {
            replicaBlocks = Math.max(0, replicaBlocks + change);
        }
    }

    public void setUncounted(Run run, boolean used) {
        (used ? taken : released).add(run);
        (used ? released : taken).remove(run);
        // It may also cut a run of the other kind in two.
        unfoldedRunsMax += 2;
    }

    /** No more runs than this wait to be folded into the bitmaps. */
    public long unfoldedRunsMax() {
        return unfoldedRunsMax;
    }

    /** Replaces the bound by the true number, at a cost in proportion to it. */
    public void recountUnfolded() {
        unfoldedRunsMax = 0;
        taken.forEachRun(_ -> unfoldedRunsMax++);
        released.forEachRun(_ -> unfoldedRunsMax++);
    }

    public void forEachUnfolded(boolean used, Consumer<Run> action) {
        (used ? taken : released).forEachRun(action);
    }

    /** The first chunk from this one on whose bitmap is out of date, or -1. */
    public int nextUnfoldedChunk(int from) {
        long first = taken.next((long) from * chunkBlocks);
        long second = released.next((long) from * chunkBlocks);
        long place = first < 0 || second < 0 ? Math.max(first, second) : Math.min(first, second);
        return place < 0 ? -1 : (int) (place / chunkBlocks);
    }

    public Run places(int chunk) {
        return new Run((long) chunk * chunkBlocks, chunkBlocks);
    }

    /** Brings a chunk's bitmap up to date. */
    public void fold(int chunk, NodeBytes bitmap) {
        bitmap.setBits(withUnfolded(chunk, bitmap.bits(chunkBlocks)));
        taken.remove(places(chunk));
        released.remove(places(chunk));
    }

    /** A bit for each place of the chunk. */
    public BitSet used(int chunk) throws Blocked {
        TreeNode bitmap = tree.nodeAt(0, chunk);
        return withUnfolded(
                chunk, bitmap == null ? new BitSet() : bitmap.bytes().bits(chunkBlocks));
    }

    private BitSet withUnfolded(int chunk, BitSet bits) {
        taken.paint(places(chunk), bits, true);
        released.paint(places(chunk), bits, false);
        return bits;
    }

    /** No more places of the chunk are free than this. Does not read its bitmap. */
    int freeMax(int chunk) throws Blocked {
        if (tree.height() > 1 && tree.cachedKeyAt(0, chunk) == Tree.ABOVE) {
            readIndexAhead(chunk);
        }
        TreeNode parent = tree.nodeAt(1, chunk);
        int used = parent == null ? 0 : parent.bytes().childUsed(tree.slot(1, chunk));
        return Math.max(0, chunkBlocks - used) + released.countIn(places(chunk));
    }

    /** The first search of a pool whose start is full passes thousands of index nodes. */
    private void readIndexAhead(int chunk) throws Blocked {
        long end = Math.min(tree.spanEnd(2, chunk), chunk + INDEX_NODES_AHEAD * tree.span(1));
        for (long ahead = chunk; ahead < end; ahead += tree.span(1)) {
            nodes.prefetch(tree.refAt(1, ahead), NodeKind.INDEX);
        }
    }
}
