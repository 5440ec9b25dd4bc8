package io.stowage.backup;

import io.stowage.backup.format.PageIndex;
import java.util.Comparator;
import java.util.List;
import java.util.function.ToDoubleFunction;
import org.roaringbitmap.RoaringBitmap;

/**
 * Chooses unchanged blocks that a backup sends again, so that it no longer needs packs that are mostly dead, or many small ones. The
 * blocks come from the snapshot, so nothing is fetched and no manifest is rewritten: pruning removes such a pack with the last backup
 * that needs it.
 */
final class Repacking {
    /** A page's packs may hold this many blocks for each live one. */
    private static final double STORED_PER_LIVE_MAX = 1.5;

    /** Packs that were made together die together. The budget spreads their cost, so a backup stays in proportion to its change. */
    private static final double BUDGET_PER_CHANGED = 2.5;

    /** Lets a page that no longer changes come to rest. */
    private static final double BUDGET_PER_LIVE = 0.005;

    private static final int SMALL_PACKS_MAX = 32;
    private static final int SMALL_PACKS_MERGED = 16;

    private Repacking() {}

    /** The index must have lost the changed blocks already. Of those, {@code uploads} go into new packs. */
    static RoaringBitmap choose(PageIndex index, int changed, int uploads, int packBlocks) {
        long live =
                uploads + index.entries().stream().mapToLong(Repacking::liveIn).sum();
        long stored = uploads
                + index.entries().stream()
                        .mapToLong(PageIndex.Entry::storedBlocks)
                        .sum();
        int budget = (int) (BUDGET_PER_CHANGED * changed + BUDGET_PER_LIVE * live);
        RoaringBitmap moved = new RoaringBitmap();
        for (PageIndex.Entry entry : sorted(index, each -> (double) liveIn(each) / each.storedBlocks())) {
            if (stored <= STORED_PER_LIVE_MAX * live || moved.getCardinality() == budget) {
                break;
            }
            moved.or(entry.live().limit(budget - moved.getCardinality()));
            stored -= entry.storedBlocks() - liveIn(entry);
        }
        List<PageIndex.Entry> small = sorted(index, Repacking::liveIn).stream()
                .filter(entry -> liveIn(entry) < packBlocks / 4)
                .toList();
        // Moving one pack on its own would only replace it.
        if (small.size() > SMALL_PACKS_MAX && (uploads > 0 || liveIn(small.get(0)) + liveIn(small.get(1)) <= budget)) {
            for (PageIndex.Entry entry : small.subList(0, SMALL_PACKS_MERGED)) {
                if (moved.getCardinality() + liveIn(entry) <= budget) {
                    moved.or(entry.live());
                }
            }
        }
        return moved;
    }

    private static List<PageIndex.Entry> sorted(PageIndex index, ToDoubleFunction<PageIndex.Entry> key) {
        return index.entries().stream().sorted(Comparator.comparingDouble(key)).toList();
    }

    private static int liveIn(PageIndex.Entry entry) {
        return entry.live().getCardinality();
    }
}
