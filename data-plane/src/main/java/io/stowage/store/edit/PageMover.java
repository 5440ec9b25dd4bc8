package io.stowage.store.edit;

import static java.util.Objects.requireNonNull;

import io.stowage.store.catalog.BlockMap;
import io.stowage.store.catalog.Catalog;
import io.stowage.store.format.NodeRef;
import io.stowage.store.format.Run;
import io.stowage.store.journal.Journal;
import io.stowage.store.journal.NodeChange;
import io.stowage.store.journal.SpaceChange;
import io.stowage.store.space.Use;
import io.stowage.store.tree.Blocked;
import io.stowage.store.tree.NodeCache;
import io.stowage.store.tree.Tree;
import io.stowage.store.tree.TreeNode;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Gives blocks of a page new places, in every map that has them. Maps that shared a node before share its copy, so the
 * move frees the old places and costs no room. Used within an attempt.
 */
public final class PageMover {
    private record Holder(Tree tree, List<NodeRef> pathFromRoot, BitSet blocks) {}

    private final Catalog catalog;
    private final NodeCache nodes;
    private final Journal journal;
    private final TreeEditor trees;
    private final PageEditor pages;
    private final Admission admission;

    public PageMover(
            Catalog catalog,
            NodeCache nodes,
            Journal journal,
            TreeEditor trees,
            PageEditor pages,
            Admission admission) {
        this.catalog = catalog;
        this.nodes = nodes;
        this.journal = journal;
        this.trees = trees;
        this.pages = pages;
        this.admission = admission;
    }

    /** Not if a page of format 1 has one of the blocks, or too many different pages do. */
    public boolean canMove(BlockMap map, long page, BitSet blocks) throws Blocked {
        return canMove(holders(map, page, blocks));
    }

    private boolean canMove(List<Holder> holders) {
        return holders.stream().flatMap(holder -> holder.pathFromRoot.stream()).allMatch(NodeRef::isStored)
                && recordBytes(holders) <= journal.groupBytesMax();
    }

    private List<Holder> holders(BlockMap map, long page, BitSet blocks) throws Blocked {
        TreeNode ours = requireNonNull(map.tree().nodeAt(0, page));
        List<Holder> holders = new ArrayList<>();
        for (BlockMap other : catalog.family(map).maps()) {
            BitSet held = (BitSet) blocks.clone();
            if (Sharing.removeShared(List.of(other), page, ours, held)) {
                nodes.giveUpDamaged();
            }
            held.xor(blocks);
            if (!held.isEmpty()) {
                List<NodeRef> path = new ArrayList<>();
                for (int level = other.tree().height(); level >= 0; level--) {
                    path.add(other.tree().refAt(level, page));
                }
                holders.add(new Holder(other.tree(), path, held));
            }
        }
        return holders;
    }

    private static int recordBytes(List<Holder> holders) {
        int bytes = PageEditor.recordBytes(0);
        Set<NodeRef> seen = new HashSet<>();
        for (Holder holder : holders) {
            bytes += seen.contains(holder.pathFromRoot.getLast()) ? 0 : PageEditor.recordBytes(holder.blocks.length());
            for (NodeRef node : holder.pathFromRoot) {
                bytes += seen.add(node) ? TreeEditor.NODE_RECORD_BYTES : TreeEditor.NODE_RECORD_BYTES / 4;
            }
        }
        return bytes;
    }

    /**
     * Returns false if the move cannot be made. No map of the family is retired.
     *
     * @param target is leased, and holds the blocks in their order
     */
    public boolean move(BlockMap map, long page, BitSet blocks, Run target) throws Blocked {
        List<Holder> holders = holders(map, page, blocks);
        if (!canMove(holders)) {
            return false;
        }
        admission.forSpaceRecords(recordBytes(holders), Priority.NEW_DATA);
        long count = holders.stream()
                .flatMap(holder -> holder.pathFromRoot.stream())
                .distinct()
                .count();
        admission.forNodes((int) count, 0, Priority.NEW_DATA);
        journal.add(new SpaceChange.Take(Use.DATA, target));
        pages.release(requireNonNull(map.tree().nodeAt(0, page)), blocks);
        Map<NodeRef, TreeNode> changed = new HashMap<>();
        for (Holder holder : holders) {
            boolean first = !changed.containsKey(holder.pathFromRoot.getLast());
            TreeNode node = makeDirty(holder, page, changed);
            if (first) {
                place(node, holder.blocks, blocks, target);
            }
        }
        journal.flushBeforeNextBatch();
        journal.publish();
        return true;
    }

    /** Each map that has one of these nodes has the same page below it, and so is a holder too. */
    private TreeNode makeDirty(Holder holder, long page, Map<NodeRef, TreeNode> changed) {
        TreeNode parent = null;
        int level = holder.tree.height();
        for (NodeRef old : holder.pathFromRoot) {
            TreeNode node = changed.get(old);
            if (node == null) {
                node = requireNonNull(nodes.peek(old.key()));
                if (!node.isDirty()) {
                    node = trees.copy(holder.tree, level, old);
                    trees.release(holder.tree, old);
                }
                changed.put(old, node);
            }
            long linked = parent == null
                    ? holder.tree.root().key()
                    : parent.bytes().childKey(holder.tree.slot(level + 1, page));
            if (linked != node.key()) {
                trees.link(holder.tree, level, page, parent, node.ref());
            }
            parent = node;
            level--;
        }
        return requireNonNull(parent);
    }

    private void place(TreeNode page, BitSet held, BitSet moved, Run target) {
        for (int first = held.nextSetBit(0); first >= 0; first = held.nextSetBit(held.nextClearBit(first))) {
            int[] checksums = IntStream.range(first, held.nextClearBit(first))
                    .map(page.bytes()::checksum)
                    .toArray();
            journal.add(new NodeChange.Place(
                    page.key(), first, target.place() + moved.get(0, first).cardinality(), checksums));
        }
        page.mappedInCommit(journal.nextCommit());
    }
}
