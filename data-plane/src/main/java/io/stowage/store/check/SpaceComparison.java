package io.stowage.store.check;

import io.stowage.loop.Loop;
import io.stowage.store.format.Geometry;
import io.stowage.store.format.Run;
import io.stowage.store.open.PoolContents;
import io.stowage.store.space.PlaceSet;
import io.stowage.store.tree.Attempt;
import io.stowage.store.tree.Blocked;
import io.stowage.store.tree.NodeKind;
import io.stowage.store.tree.Tree;
import io.stowage.store.tree.TreeNode;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.LongConsumer;

/** Compares the claims of one pass with the space map, chunk by chunk. */
final class SpaceComparison {
    private static final int CHUNKS_PER_TURN = 32;

    private final Loop loop;
    private final PoolContents pool;
    private final Claims claims;
    private final Findings findings;
    private final boolean allOwnersKnown;
    private final Geometry geometry;
    private final List<Run> reserved;
    private final PlaceSet chain = new PlaceSet();
    private int chunk;
    private long unownedBlocks;

    /** @param allOwnersKnown if not, a used place without an owner follows from a fault that is already reported */
    SpaceComparison(Loop loop, PoolContents pool, Claims claims, Findings findings, boolean allOwnersKnown) {
        this.loop = loop;
        this.pool = pool;
        this.claims = claims;
        this.findings = findings;
        this.allOwnersKnown = allOwnersKnown;
        geometry = pool.root().geometry();
        chunk = claims.firstChunk();
        reserved = new ArrayList<>(geometry.fixedAreas());
        reserved.add(new Run(geometry.endPlace(), geometry.chunkBlocks()));
        pool.chain().forEach(ref -> ref.places().forEach(chain::add));
    }

    /** Tells how many used places have no owner. */
    void start(LongConsumer then) {
        if (chunk == claims.endChunk()) {
            then.accept(unownedBlocks);
            return;
        }
        int end = Math.min(claims.endChunk(), chunk + CHUNKS_PER_TURN);
        Attempt turn = () -> {
            for (int ahead = chunk; ahead < end; ahead++) {
                pool.nodes().prefetch(pool.space().tree().refAt(0, ahead), NodeKind.BITMAP);
            }
            for (; chunk < end; chunk++) {
                compare();
            }
            loop.execute(() -> start(then));
        };
        // The walk of the space map has reported the node that cannot be read.
        pool.nodes().attempt(turn, _ -> {
            chunk++;
            loop.execute(() -> start(then));
        });
    }

    private void compare() throws Blocked {
        Tree tree = pool.space().tree();
        TreeNode parent = tree.nodeAt(1, chunk);
        TreeNode bitmap = tree.nodeAt(0, chunk);
        BitSet used = pool.space().used(chunk);

        int size = geometry.chunkBlocks();
        int counted = parent == null ? 0 : Math.min(size, parent.bytes().childUsed(tree.slot(1, chunk)));
        int set = bitmap == null ? 0 : bitmap.bytes().bits(size).cardinality();
        if (counted > set) {
            findings.add(
                    Problem.Kind.WRONG_COUNT,
                    "the space map's index counts " + counted + " used blocks in chunk " + chunk + ", whose bitmap has "
                            + set);
        }

        BitSet owned = claims.owned(chunk);
        BitSet fixed = reservedPlaces();
        BitSet misplaced = (BitSet) owned.clone();
        misplaced.and(fixed);
        report(misplaced, Problem.Kind.MISPLACED, "owned by a map, but in a fixed area or the checkpoint");
        report(without(without(owned, used), fixed), Problem.Kind.OWNED_BUT_FREE, "owned by a map, but free");
        BitSet unowned = without(used, owned);
        unownedBlocks += unowned.cardinality();
        if (allOwnersKnown) {
            report(without(unowned, fixed), Problem.Kind.USED_BUT_UNOWNED, "used, but owned by no map");
            unowned.and(fixed);
            report(unowned, Problem.Kind.MISPLACED, "used, but in a fixed area or the checkpoint");
        }
    }

    private BitSet reservedPlaces() {
        Run places = pool.space().places(chunk);
        BitSet bits = new BitSet();
        for (Run run : reserved) {
            bits.set(
                    Math.clamp(run.place() - places.place(), 0, places.count()),
                    Math.clamp(run.end() - places.place(), 0, places.count()));
        }
        for (long at = chain.next(places.place()); at >= 0 && at < places.end(); at = chain.next(at + 1)) {
            bits.set((int) (at - places.place()));
        }
        return bits;
    }

    private static BitSet without(BitSet bits, BitSet removed) {
        BitSet rest = (BitSet) bits.clone();
        rest.andNot(removed);
        return rest;
    }

    private void report(BitSet places, Problem.Kind kind, String what) {
        long base = pool.space().places(chunk).place();
        for (int first = places.nextSetBit(0); first >= 0; ) {
            int end = places.nextClearBit(first);
            findings.add(kind, Findings.blocks(base + first, end - first) + ": " + what);
            first = places.nextSetBit(end);
        }
    }
}
