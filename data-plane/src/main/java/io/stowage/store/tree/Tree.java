package io.stowage.store.tree;

import io.stowage.store.format.NodeRef;
import org.jspecify.annotations.Nullable;

/**
 * A radix tree. Its leaves are at level 0 and its root at the level of its height. A node's index counts the nodes of
 * its level, so trees of different heights compare position by position. Look-ups are made within an attempt.
 */
public final class Tree {
    /** What {@link #keyAt} gives above the root, where a taller tree would have a node. */
    public static final long ABOVE = -1;

    public static final int HEIGHT_MAX = 16;

    private final NodeCache nodes;
    private final int number;
    private final NodeKind leafKind;
    private final int shift;
    private NodeRef root = NodeRef.NONE;
    private int height;
    private long firstLeaf;
    private Object owner = new Object();

    /** @param number names the tree in records */
    public Tree(NodeCache nodes, int number, NodeKind leafKind, int fanout) {
        this.nodes = nodes;
        this.number = number;
        this.leafKind = leafKind;
        shift = Integer.numberOfTrailingZeros(fanout);
    }

    public int number() {
        return number;
    }

    public NodeRef root() {
        return root;
    }

    public int height() {
        return height;
    }

    public void setRoot(NodeRef newRoot, int newHeight) {
        root = newRoot;
        height = newHeight;
    }

    /** The leaves before this one have been given up, with the nodes that lead to no others. */
    public long firstLeaf() {
        return firstLeaf;
    }

    public void giveUpBefore(long leaf) {
        firstLeaf = leaf;
    }

    Object owner() {
        return owner;
    }

    /** Another tree now has the same nodes. */
    public void disown() {
        owner = new Object();
    }

    public NodeKind kindAt(int level) {
        return level == 0 ? leafKind : NodeKind.INDEX;
    }

    /** The leaves under one node of that level. */
    public long span(int level) {
        return 1L << (shift * level);
    }

    /** The first leaf after those under the node of that level that leads to this leaf. */
    public long spanEnd(int level, long leaf) {
        return (leaf | (span(level) - 1)) + 1;
    }

    /** Where a node of that level keeps the child that leads to the leaf. */
    public int slot(int level, long leaf) {
        return (int) (leaf >>> (shift * (level - 1))) & ((1 << shift) - 1);
    }

    /** The least height at which the tree has room for the leaf. */
    public int heightFor(long leaf) {
        return Math.ceilDiv(Long.SIZE - Long.numberOfLeadingZeros(leaf), shift);
    }

    private boolean reaches(int level, long leaf) {
        return !root.isNone() && level <= height && leaf < span(height) && spanEnd(level, leaf) > firstLeaf;
    }

    /** The node of that level that leads to the leaf, if there is one. */
    public @Nullable TreeNode nodeAt(int level, long leaf) throws Blocked {
        if (!reaches(level, leaf)) {
            return null;
        }
        TreeNode node = nodes.require(root, kindAt(height));
        for (int above = height; above > level && node != null; above--) {
            node = nodes.child(node, slot(above, leaf), kindAt(above - 1));
        }
        return node;
    }

    /** The pointer to that node, which is not read for this. */
    public NodeRef refAt(int level, long leaf) throws Blocked {
        if (!reaches(level, leaf)) {
            return NodeRef.NONE;
        }
        if (level == height) {
            return root;
        }
        TreeNode parent = nodeAt(level + 1, leaf);
        return parent == null ? NodeRef.NONE : parent.bytes().child(slot(level + 1, leaf));
    }

    /** Equal keys at one position mean equal content below it, except for {@link #ABOVE} and lost nodes. */
    public long keyAt(int level, long leaf) throws Blocked {
        if (level > height && leaf < span(level) && !root.isNone()) {
            return ABOVE;
        }
        return refAt(level, leaf).key();
    }

    /** As {@link #keyAt} but outside an attempt: gives {@link #ABOVE} where it would have to read. */
    public long cachedKeyAt(int level, long leaf) {
        if (level > height && leaf < span(level) && !root.isNone()) {
            return ABOVE;
        }
        long key = reaches(level, leaf) ? root.key() : NodeRef.NONE.key();
        for (int above = height; above > level && key != NodeRef.NONE.key(); above--) {
            TreeNode node = nodes.peek(key);
            if (node == null) {
                return ABOVE;
            }
            key = node.bytes().childKey(slot(above, leaf));
        }
        return key;
    }
}
