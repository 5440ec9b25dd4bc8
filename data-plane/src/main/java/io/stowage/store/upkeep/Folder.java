package io.stowage.store.upkeep;

import io.stowage.loop.Loop;
import io.stowage.store.StoreStatus;
import io.stowage.store.edit.Admission;
import io.stowage.store.edit.Priority;
import io.stowage.store.edit.TreeEditor;
import io.stowage.store.journal.Journal;
import io.stowage.store.journal.NodeChange;
import io.stowage.store.journal.SpaceChange;
import io.stowage.store.space.Capacity;
import io.stowage.store.space.SpaceMap;
import io.stowage.store.tree.Blocked;
import io.stowage.store.tree.NodeCache;
import io.stowage.store.tree.NodeKind;
import io.stowage.store.tree.Tree;
import io.stowage.store.tree.TreeNode;
import java.time.Duration;

/** Folds the places that were taken and released into the bitmaps, before they are too many for a checkpoint. */
public final class Folder {
    private static final int CHUNKS_PER_TURN = 16;
    private static final int CHUNKS_AHEAD = 16;
    private static final int FOLD_RECORD_BYTES = 64;
    private static final Duration PAUSE = Duration.ofNanos(1);
    private static final Duration RETRY_DELAY = Duration.ofSeconds(1);

    private final Loop loop;
    private final NodeCache nodes;
    private final Journal journal;
    private final Admission admission;
    private final TreeEditor trees;
    private final SpaceMap space;
    private final Capacity capacity;
    private final StepTimer steps;
    private int nextChunk;
    private boolean running;

    public Folder(
            Loop loop,
            NodeCache nodes,
            Journal journal,
            Admission admission,
            TreeEditor trees,
            SpaceMap space,
            Capacity capacity) {
        this.loop = loop;
        this.nodes = nodes;
        this.journal = journal;
        this.admission = admission;
        this.trees = trees;
        this.space = space;
        this.capacity = capacity;
        steps = new StepTimer(loop, nodes, this::turn, this::failed);
    }

    void startIfDue() {
        if (!running && space.unfoldedRunsMax() > capacity.unfoldedRunsWanted()) {
            running = true;
            nextChunk = 0;
            steps.resume(PAUSE);
        }
    }

    void stop() {
        steps.stop();
    }

    /** A chunk whose bitmap cannot be read or copied now waits for the next pass. */
    private void failed(StoreStatus status) {
        if (status != StoreStatus.FAILED) {
            nextChunk = Math.max(nextChunk, space.nextUnfoldedChunk(nextChunk)) + 1;
            steps.resume(RETRY_DELAY);
        }
    }

    private void turn() throws Blocked {
        if (steps.isStopped()) {
            return;
        }
        for (int i = 0, chunk = nextChunk; i < CHUNKS_AHEAD && (chunk = space.nextUnfoldedChunk(chunk)) >= 0; i++) {
            nodes.prefetch(space.tree().refAt(0, chunk++), NodeKind.BITMAP);
        }
        for (int i = 0; i < CHUNKS_PER_TURN; i++) {
            int chunk = space.nextUnfoldedChunk(nextChunk);
            if (chunk < 0) {
                space.recountUnfolded();
                running = false;
                startIfDue();
                loop.execute(admission::wake);
                return;
            }
            fold(chunk);
            nextChunk = chunk + 1;
        }
        steps.resume(PAUSE);
    }

    private void fold(int chunk) throws Blocked {
        Tree tree = space.tree();
        TreeNode bitmap = trees.own(tree, chunk, TreeEditor.Others.NONE, FOLD_RECORD_BYTES, Priority.FOLDING);
        journal.add(new SpaceChange.Fold(chunk, bitmap.key()));
        TreeNode parent = tree.nodeAt(1, chunk);
        if (parent != null) {
            int used = bitmap.bytes().bits(space.places(chunk).count()).cardinality();
            journal.add(new NodeChange.Link(parent.key(), tree.slot(1, chunk), bitmap.ref(), used));
        }
        journal.publish();
    }
}
