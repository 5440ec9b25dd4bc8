package io.stowage.store.upkeep;

import static io.stowage.loop.Invariant.check;
import static java.util.Objects.requireNonNull;

import io.stowage.loop.Loop;
import io.stowage.store.StoreStatus;
import io.stowage.store.catalog.BlockMap;
import io.stowage.store.edit.Admission;
import io.stowage.store.edit.PageEditor;
import io.stowage.store.edit.Sharing;
import io.stowage.store.edit.TreeEditor;
import io.stowage.store.format.Geometry;
import io.stowage.store.format.NodeRef;
import io.stowage.store.journal.CatalogChange;
import io.stowage.store.journal.Journal;
import io.stowage.store.tree.Blocked;
import io.stowage.store.tree.NodeCache;
import io.stowage.store.tree.Tree;
import io.stowage.store.tree.TreeNode;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/** Frees the nodes and blocks of retired maps that no other map has, page by page. It needs no room. */
public final class Reaper {
    /** The loop is given back for a moment after this many, which take about a millisecond. */
    private static final int STEPS_PER_TURN = 32;

    private static final int PAGES_AHEAD = 32;
    private static final Duration PAUSE = Duration.ofMillis(1);
    private static final Duration RETRY_DELAY = Duration.ofSeconds(10);

    private record Job(BlockMap map, Runnable freed) {}

    private final Loop loop;
    private final Journal journal;
    private final Admission admission;
    private final Sharing sharing;
    private final TreeEditor trees;
    private final PageEditor pages;
    private final int pageBlocks;
    private final ArrayDeque<Job> jobs = new ArrayDeque<>();
    private final StepTimer steps;
    private long prefetchedUntil;
    private boolean running;

    public Reaper(
            Loop loop,
            NodeCache nodes,
            Journal journal,
            Admission admission,
            Sharing sharing,
            TreeEditor trees,
            PageEditor pages,
            Geometry geometry) {
        this.loop = loop;
        this.journal = journal;
        this.admission = admission;
        this.sharing = sharing;
        this.trees = trees;
        this.pages = pages;
        pageBlocks = geometry.pageBlocks();
        steps = new StepTimer(loop, nodes, this::turn, this::failed);
    }

    /** The map's retirement is durable. */
    public void free(BlockMap map, Runnable freed) {
        check(map.isRetired(), "only a retired map is freed");
        jobs.add(new Job(map, freed));
        if (!running) {
            running = true;
            resume(Duration.ZERO);
        }
    }

    void stop() {
        steps.stop();
    }

    private void resume(Duration delay) {
        admission.setFreeing(delay.compareTo(RETRY_DELAY) < 0);
        steps.resume(delay);
    }

    /** A node could not be read, which may pass. The other maps go first. */
    private void failed(StoreStatus status) {
        if (status != StoreStatus.FAILED) {
            jobs.add(jobs.remove());
            prefetchedUntil = 0;
            resume(RETRY_DELAY);
            loop.execute(admission::wake);
        }
    }

    private void turn() throws Blocked {
        if (steps.isStopped()) {
            return;
        }
        for (int step = 0; step < STEPS_PER_TURN && !jobs.isEmpty(); step++) {
            BlockMap map = jobs.element().map;
            if (map.tree().firstLeaf() < map.tree().span(map.tree().height())) {
                step(map);
            } else {
                loop.execute(jobs.remove().freed);
                prefetchedUntil = 0;
            }
        }
        loop.execute(admission::wake);
        if (jobs.isEmpty()) {
            running = false;
            admission.setFreeing(false);
            journal.requestSettled();
        } else {
            resume(PAUSE);
        }
    }

    /** Frees one page, or passes over neighbouring subtrees that are not the map's alone. */
    private void step(BlockMap map) throws Blocked {
        Tree tree = map.tree();
        long page = tree.firstLeaf();
        int level = tree.height();
        while (level >= 0 && !isPassedOver(map, level, page)) {
            level--;
        }
        long next = page + 1;
        TreeNode node = null;
        BitSet blocks = new BitSet(0);
        List<NodeRef> ended = new ArrayList<>();
        if (level < 0) {
            prefetch(map, page);
            node = requireNonNull(tree.nodeAt(0, page));
            blocks = PageEditor.select(0, pageBlocks, node.bytes()::hasPlace);
            blocks.andNot(sharing.sharedBlocks(map, page, node, blocks));
            ended.add(tree.refAt(0, page));
        } else {
            next = tree.spanEnd(level, page);
            while (level < tree.height() && next < tree.spanEnd(level + 1, page) && isPassedOver(map, level, next)) {
                next = tree.spanEnd(level, next);
            }
        }
        for (int above = Math.max(level, 0) + 1; above <= tree.height() && tree.spanEnd(above, page) == next; above++) {
            ended.add(tree.refAt(above, page));
        }
        admission.forBackgroundFreeing(
                PageEditor.recordBytes(blocks.cardinality()) + ended.size() * TreeEditor.NODE_RECORD_BYTES);
        if (node != null) {
            pages.release(node, blocks);
        }
        ended.forEach(ref -> trees.release(tree, ref));
        journal.add(new CatalogChange.Freed(map.number(), next));
        journal.publish();
    }

    private boolean isPassedOver(BlockMap map, int level, long page) throws Blocked {
        NodeRef ref = map.tree().refAt(level, page);
        return ref.isNone() || ref.isLost() || sharing.isShared(map, level, page, ref.key());
    }

    private void prefetch(BlockMap map, long page) throws Blocked {
        if (prefetchedUntil > page + PAGES_AHEAD / 2) {
            return;
        }
        long limit = Math.min(page + PAGES_AHEAD, map.tree().spanEnd(1, page));
        for (prefetchedUntil = Math.max(prefetchedUntil, page); prefetchedUntil < limit; prefetchedUntil++) {
            if (!isPassedOver(map, 0, prefetchedUntil)) {
                sharing.prefetch(map, prefetchedUntil);
            }
        }
    }
}
