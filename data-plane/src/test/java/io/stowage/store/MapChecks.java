package io.stowage.store;

import static io.stowage.store.ReplicaModel.BLOCKS_MAX;
import static io.stowage.store.ReplicaModel.HOLE;
import static io.stowage.store.ReplicaModel.require;
import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.stowage.store.ReplicaModel.Watch;
import java.util.List;
import java.util.Set;
import java.util.function.IntFunction;
import org.roaringbitmap.RoaringBitmap;

/**
 * Checks what a pool says of its replicas' maps. Each write has its own stamps, so two replicas share a block exactly if
 * it has the same stamp in both. A block that changed during a query may count either way.
 */
final class MapChecks {
    private enum Counts {
        YES,
        NO,
        MAYBE;

        static Counts of(boolean counts) {
            return counts ? YES : NO;
        }
    }

    private final Layout layout;
    private final Set<Reached> reached;

    MapChecks(Layout layout, Set<Reached> reached) {
        this.layout = layout;
        this.reached = reached;
    }

    /** @param theirs null if the blocks were compared with holes */
    void changedBlocks(Watch ours, Watch theirs, int first, int end, RoaringBitmap found) {
        int known = 0;
        int listed = 0;
        for (int block = first; block < end; block++) {
            boolean changed = found.contains((int) ((layout.offset(block) - layout.offset(first)) / BLOCK_BYTES));
            listed += changed ? 1 : 0;
            if (ours.isSteady(block) && (theirs == null || theirs.isSteady(block))) {
                known++;
                if (changed != (ours.value(block) != (theirs == null ? HOLE : theirs.value(block)))) {
                    throw new AssertionError("Block " + block + " is wrongly reported as changed: " + changed);
                }
            }
        }
        require(listed == found.getCardinality(), "A block that was never touched is reported as changed");
        if (theirs != null && known == end - first && listed > 0) {
            reached.add(Reached.EXACT_CHANGED_BLOCKS);
        }
    }

    /** Neither may leave out a granule. */
    void allocatedAndDifferences(Watch ours, Watch theirs, RoaringBitmap allocated, RoaringBitmap differing, int end) {
        for (int block = 0; block < end; block++) {
            int granule = (int) (layout.offset(block) / StoredReplica.GRANULE_BYTES);
            if (ours.isSteady(block)) {
                require(ours.value(block) == HOLE || allocated.contains(granule), "Data is not allocated");
                require(
                        !theirs.isSteady(block)
                                || ours.value(block) == theirs.value(block)
                                || differing.contains(granule),
                        "A difference is left out");
            }
        }
    }

    void mappedBytes(Watch ours, long bytes) {
        count(
                Reached.EXACT_MAPPED_BYTES,
                bytes,
                block -> ours.isSteady(block) ? Counts.of(ours.value(block) > 0) : Counts.MAYBE);
    }

    void bytesNotIn(Watch ours, Watch theirs, long bytes) {
        count(
                Reached.EXACT_BYTES_NOT_IN,
                bytes,
                block -> ours.isSteady(block) && theirs.isSteady(block)
                        ? Counts.of(ours.value(block) > 0 && ours.value(block) != theirs.value(block))
                        : Counts.MAYBE);
    }

    /** @param mayBeShared the stamps that another map may have, be it one that is still being freed */
    void ownBytes(Watch ours, List<Watch> others, Set<Long> mayBeShared, long bytes) {
        count(Reached.EXACT_OWN_BYTES, bytes, block -> {
            if (!ours.isSteady(block)) {
                return Counts.MAYBE;
            }
            long stamp = ours.value(block);
            if (stamp <= 0 || others.stream().anyMatch(other -> other.isSteady(block) && other.value(block) == stamp)) {
                return Counts.NO;
            }
            return mayBeShared.contains(stamp) ? Counts.MAYBE : Counts.YES;
        });
    }

    private void count(Reached ifExact, long bytes, IntFunction<Counts> counts) {
        long least = 0;
        long most = 0;
        for (int block = 0; block < BLOCKS_MAX; block++) {
            Counts answer = counts.apply(block);
            least += answer == Counts.YES ? BLOCK_BYTES : 0;
            most += answer == Counts.NO ? 0 : BLOCK_BYTES;
        }
        require(bytes >= least && bytes <= most, ifExact + ": " + bytes + " is not from " + least + " to " + most);
        if (least == most && least > 0) {
            reached.add(ifExact);
        }
    }
}
