package io.stowage.store.check;

import io.stowage.loop.Loop;
import io.stowage.store.format.MirroredBlocks;
import io.stowage.store.format.NodeRef;
import io.stowage.store.format.PoolDisk;
import io.stowage.store.open.PoolContents;
import io.stowage.store.tree.NodeBytes;
import io.stowage.store.tree.NodeKind;
import io.stowage.store.tree.Tree;
import io.stowage.store.tree.TreeNode;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Walks trees that may share nodes, all together and position by position. Reads both copies of each node, once. */
final class TreeWalk {
    private static final int LEAF_POSITIONS_AT_ONCE = 16;
    private static final int NODES_AT_ONCE = 4;

    /** A node, the first leaf under it, and the trees that have it there. */
    record Visit(NodeRef ref, int level, long leaf, List<Tree> trees) {}

    /** A node that was read. */
    record Found(Visit visit, NodeBytes bytes) {}

    interface Visitor {
        /** The pointer can be followed. Returns whether it is to be. */
        boolean enter(Visit visit);

        /** What lies under the node is not known. The reason continues a sentence about the node. */
        void missing(Visit visit, Problem.Kind kind, String reason);

        /** The different leaves at one position. */
        void leaves(List<Found> leaves, Runnable then);
    }

    private final PoolDisk disk;
    private final Loop loop;
    private final PoolContents pool;
    private final List<Tree> trees;
    private final Visitor visitor;

    /** @param trees at least one */
    TreeWalk(PoolDisk disk, Loop loop, PoolContents pool, List<Tree> trees, Visitor visitor) {
        this.disk = disk;
        this.loop = loop;
        this.pool = pool;
        this.trees = trees;
        this.visitor = visitor;
    }

    void start(Runnable then) {
        int height = trees.stream().mapToInt(Tree::height).max().orElseThrow();
        visit(height, 0, List.of(), 0, then);
    }

    /** Visits the children that the parents have in that slot, and the roots of the trees that are no taller. */
    private void visit(int level, long leaf, List<Found> parents, int slot, Runnable then) {
        Map<NodeRef, Visit> visits = new LinkedHashMap<>();
        BiConsumer<NodeRef, Tree> add = (ref, tree) -> {
            if (!ref.isNone() && tree.spanEnd(level, leaf) > tree.firstLeaf()) {
                visits.computeIfAbsent(ref, _ -> new Visit(ref, level, leaf, new ArrayList<>()))
                        .trees
                        .add(tree);
            }
        };
        for (Found parent : parents) {
            NodeRef child = parent.bytes.child(slot);
            parent.visit.trees.forEach(tree -> add.accept(child, tree));
        }
        if (leaf == 0) {
            trees.stream().filter(tree -> tree.height() == level).forEach(tree -> add.accept(tree.root(), tree));
        } else if (visits.isEmpty()) {
            then.run();
            return;
        }
        List<Found> found = new ArrayList<>(visits.size());
        Iterator<Consumer<Runnable>> reads = visits.values().stream()
                .<Consumer<Runnable>>map(visit -> ended -> read(visit, found, ended))
                .iterator();
        disk.inLanes(NODES_AT_ONCE, reads, () -> descend(level, leaf, found, then));
    }

    private void descend(int level, long leaf, List<Found> found, Runnable then) {
        if (level == 0) {
            visitor.leaves(found, then);
            return;
        }
        long span = trees.getFirst().span(level - 1);
        Iterator<Consumer<Runnable>> children = IntStream.range(
                        0, pool.root().geometry().fanout())
                .<Consumer<Runnable>>mapToObj(slot -> ended -> visit(level - 1, leaf + slot * span, found, slot, ended))
                .iterator();
        disk.inLanes(level == 1 ? LEAF_POSITIONS_AT_ONCE : 1, children, () -> loop.execute(then));
    }

    private void read(Visit visit, List<Found> found, Runnable then) {
        NodeKind kind = trees.getFirst().kindAt(visit.level);
        TreeNode inMemory = pool.nodes().peek(visit.ref.key());
        if (visit.ref.isLost()) {
            visitor.missing(visit, Problem.Kind.LOST_NODE, "was lost earlier");
        } else if (!pool.source().isPossible(visit.ref, kind)) {
            visitor.missing(visit, Problem.Kind.MISPLACED, "is in a place that no node can have");
        } else if (visitor.enter(visit)) {
            if (inMemory == null || !inMemory.isDirty()) {
                readFromDisk(visit, kind, found, then);
                return;
            }
            if (inMemory.kind() == kind && inMemory.ref().equals(visit.ref)) {
                found.add(new Found(visit, inMemory.bytes()));
            } else {
                visitor.missing(visit, Problem.Kind.LOST_NODE, "is not the one that the journal has made there");
            }
        }
        loop.execute(then);
    }

    private void readFromDisk(Visit visit, NodeKind kind, List<Found> found, Runnable then) {
        NodeBytes bytes = NodeBytes.onHeap();
        pool.source().read(visit.ref, kind, true, bytes, missing -> {
            if (missing == null) {
                found.add(new Found(visit, bytes));
            } else {
                boolean damaged = missing == MirroredBlocks.Missing.DAMAGED;
                visitor.missing(
                        visit, Problem.Kind.LOST_NODE, damaged ? "is damaged in both copies" : "cannot be read");
            }
            then.run();
        });
    }
}
