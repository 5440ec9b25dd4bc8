package io.stowage.store.edit;

import static java.util.Objects.requireNonNull;

import io.stowage.store.format.NodeRef;
import io.stowage.store.format.Run;
import io.stowage.store.journal.Journal;
import io.stowage.store.journal.NodeChange;
import io.stowage.store.journal.SpaceChange;
import io.stowage.store.space.Allocator;
import io.stowage.store.space.SpaceMap;
import io.stowage.store.space.Use;
import io.stowage.store.tree.Blocked;
import io.stowage.store.tree.NodeCache;
import io.stowage.store.tree.NodeKind;
import io.stowage.store.tree.Tree;
import io.stowage.store.tree.TreeNode;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Gives a tree a leaf of its own to change, and takes empty nodes out of it. Its caller publishes the records. */
public final class TreeEditor {
    /** More than the records of one node take: its copy, its places, its link, and the release of the old. */
    public static final int NODE_RECORD_BYTES = 96;

    /** Tells whether another tree has the node with that key, at that level on the way to the leaf. */
    public interface Others {
        Others NONE = (_, _) -> false;

        boolean have(int level, long key) throws Blocked;
    }

    private final NodeCache nodes;
    private final Journal journal;
    private final Allocator allocator;
    private final Admission admission;
    private final InheritedTables inherited;

    public TreeEditor(
            NodeCache nodes, Journal journal, Allocator allocator, Admission admission, InheritedTables inherited) {
        this.nodes = nodes;
        this.journal = journal;
        this.allocator = allocator;
        this.admission = admission;
        this.inherited = inherited;
    }

    /**
     * Copies or makes the nodes on the way to the leaf that the tree may not change as they are.
     *
     * @param moreBytes of records that the caller will add to the group
     */
    public TreeNode own(Tree tree, long leaf, Others others, int moreBytes, Priority priority) throws Blocked {
        int oldHeight = tree.root().isNone() ? Tree.HEIGHT_MAX : tree.height();
        int height = Math.max(tree.height(), tree.heightFor(leaf));
        int newRoots = Math.max(0, height - oldHeight);
        NodeRef[] path = new NodeRef[height + 1];
        boolean[] shared = new boolean[height + 2];
        int count = newRoots;
        int added = newRoots;
        for (int level = height; level >= 0; level--) {
            TreeNode node = tree.nodeAt(level, leaf);
            path[level] = tree.refAt(level, leaf);
            boolean owned = node != null && node.isOwnedBy(tree);
            shared[level] = node != null
                    && !owned
                    && !path[level].isLost()
                    && (shared[level + 1] || others.have(level, path[level].key()));
            if (node == null || shared[level] || !node.isDirty()) {
                count++;
                added += shared[level] || freedWith(path[level]).isEmpty() ? 1 : 0;
            }
        }
        if (count == 0) {
            admission.forRecords(moreBytes, priority);
        } else {
            admission.forSpaceRecords(count * NODE_RECORD_BYTES + moreBytes, priority);
            admission.forNodes(count, added, priority);
        }
        for (int i = 0; i < newRoots; i++) {
            TreeNode root = copy(tree, tree.height() + 1, NodeRef.NONE);
            // Whatever count a bitmap at the root has, zero only makes the allocator look.
            journal.add(new NodeChange.Link(root.key(), 0, tree.root(), 0));
            journal.add(new NodeChange.SetRoot(tree.number(), root.ref(), tree.height() + 1));
        }
        if (newRoots > 0) {
            path[height] = tree.root();
        }
        return ownPath(tree, leaf, path, shared);
    }

    private TreeNode ownPath(Tree tree, long leaf, NodeRef[] path, boolean[] shared) {
        TreeNode parent = null;
        for (int level = path.length - 1; level >= 0; level--) {
            TreeNode node = nodes.peek(path[level].key());
            if (node == null || shared[level] || !node.isDirty() || node.kind() != tree.kindAt(level)) {
                node = copy(tree, level, path[level]);
                link(tree, level, leaf, parent, node.ref());
                if (!shared[level]) {
                    release(tree, path[level]);
                }
            }
            node.giveTo(tree);
            parent = node;
        }
        return requireNonNull(parent);
    }

    /** The original is in memory, and places are stocked. */
    TreeNode copy(Tree tree, int level, NodeRef original) {
        NodeRef ref = allocator.node();
        ref.places().forEach(run -> journal.add(new SpaceChange.Take(use(tree), run)));
        journal.add(new NodeChange.Copy(tree.kindAt(level), original, ref));
        return requireNonNull(nodes.peek(ref.key()));
    }

    /** @param parent null for the root */
    void link(Tree tree, int level, long leaf, @Nullable TreeNode parent, NodeRef child) {
        journal.add(
                parent == null
                        ? new NodeChange.SetRoot(tree.number(), child, child.isNone() ? 0 : level)
                        : new NodeChange.Link(parent.key(), tree.slot(level + 1, leaf), child, 0));
    }

    /** No tree has the node any more. */
    public void release(Tree tree, NodeRef node) {
        freedWith(node).forEach(run -> journal.add(new SpaceChange.Release(use(tree), run)));
    }

    private List<Run> freedWith(NodeRef node) {
        if (node.isInherited()) {
            return inherited.freedWith(node);
        }
        return node.isStored() && nodes.isPossible(node, NodeKind.INDEX) ? node.places() : List.of();
    }

    private static Use use(Tree tree) {
        return tree.number() == SpaceMap.TREE ? Use.SPACE_NODE : Use.NODE;
    }

    /** Takes a leaf that the tree owns out of it if it is empty, and likewise the nodes above. */
    void prune(Tree tree, long leaf) throws Blocked {
        for (int level = 0; !tree.root().isNone(); level++) {
            TreeNode node = requireNonNull(tree.nodeAt(level, leaf));
            if (!node.bytes().isEmpty()) {
                return;
            }
            link(tree, level, leaf, tree.nodeAt(level + 1, leaf), NodeRef.NONE);
            release(tree, node.ref());
        }
    }
}
