package io.stowage.store.check;

import io.stowage.store.catalog.CatalogEntry;
import io.stowage.store.format.NodeRef;
import io.stowage.store.format.Run;
import io.stowage.store.open.PoolContents;
import io.stowage.store.space.PlaceSet;
import io.stowage.store.tree.NodeBytes;
import io.stowage.store.tree.Tree;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Claims and counts what the replicas' maps own. */
final class MapCensus implements TreeWalk.Visitor {
    private final PoolContents pool;
    private final Owners owners;
    private final Claims claims;
    private final Findings findings;
    private final @Nullable DataCheck data;
    private final int pageBlocks;
    private final Map<Tree, Long> mappedBlocks = new HashMap<>();
    /** The maps of which a part is not known. */
    private final Set<Tree> incomplete = new HashSet<>();

    private final PlaceSet tablesNeeded = new PlaceSet();
    private final PlaceSet tablesOwned = new PlaceSet();
    private long dataBlocks;
    private long nodeBlocks;

    MapCensus(PoolContents pool, Owners owners, Claims claims, Findings findings, @Nullable DataCheck data) {
        this.pool = pool;
        this.owners = owners;
        this.claims = claims;
        this.findings = findings;
        this.data = data;
        pageBlocks = pool.root().geometry().pageBlocks();
    }

    long dataBlocks() {
        return dataBlocks;
    }

    long nodeBlocks() {
        return nodeBlocks;
    }

    boolean isComplete() {
        return incomplete.isEmpty();
    }

    @Override
    public boolean enter(TreeWalk.Visit visit) {
        NodeRef ref = visit.ref();
        List<Run> places = ref.places();
        if (ref.isInherited()) {
            places = pool.inherited().freedWith(ref);
            places.forEach(tablesOwned::add);
            pool.inherited().tablesOf(ref).forEach(tablesNeeded::add);
        }
        int fresh = 0;
        for (Run run : places) {
            fresh += claims.claim(run.place(), () -> node(visit)) ? 1 : 0;
        }
        nodeBlocks += places.size();
        // A node that is met twice is followed once, so that a loop of them ends.
        if (fresh == 0 && !places.isEmpty()) {
            incomplete.addAll(visit.trees());
            return false;
        }
        return true;
    }

    private String node(TreeWalk.Visit visit) {
        return (visit.level() == 0 ? "the page of " : "an index node of ") + owners.describe(visit, 0);
    }

    @Override
    public void missing(TreeWalk.Visit visit, Problem.Kind kind, String reason) {
        incomplete.addAll(visit.trees());
        findings.add(kind, node(visit) + " " + reason);
    }

    @Override
    public void leaves(List<TreeWalk.Found> pages, Runnable then) {
        pages.forEach(this::count);
        Set<Long> seen = new HashSet<>();
        for (int block = 0; block < pageBlocks; block++) {
            seen.clear();
            long last = 0;
            for (TreeWalk.Found page : pages) {
                long place = page.bytes().place(block);
                if (place != last && page.bytes().hasPlace(block) && (pages.size() == 1 || seen.add(place))) {
                    int at = block;
                    claims.claim(place, () -> owners.describe(page.visit(), at));
                    dataBlocks++;
                }
                last = place;
            }
        }
        if (data == null) {
            then.run();
        } else {
            data.verify(pages, then);
        }
    }

    private void count(TreeWalk.Found page) {
        long placed = 0;
        boolean lost = false;
        for (int block = 0; block < pageBlocks; block++) {
            placed += page.bytes().hasPlace(block) ? 1 : 0;
            lost |= page.bytes().place(block) == NodeBytes.LOST_PLACE;
        }
        for (Tree tree : page.visit().trees()) {
            mappedBlocks.merge(tree, placed, Long::sum);
        }
        if (lost) {
            missing(page.visit(), Problem.Kind.LOST_NODE, "was lost earlier, and not all of its blocks are rewritten");
        }
    }

    /** All maps have been walked. */
    void finish() {
        for (CatalogEntry entry : pool.catalog().entries()) {
            long found = mappedBlocks.getOrDefault(entry.map().tree(), 0L);
            if (found != entry.map().mappedBlocks()
                    && !incomplete.contains(entry.map().tree())) {
                findings.add(
                        Problem.Kind.WRONG_COUNT,
                        Owners.describe(entry) + " maps " + found + " blocks, and counts "
                                + entry.map().mappedBlocks());
            }
        }
        if (isComplete()) {
            tablesOwned.forEachRun(tablesNeeded::remove);
            tablesNeeded.forEachRun(run -> findings.add(
                    Problem.Kind.OWNED_BUT_FREE,
                    "pages of format 1 have their checksums in " + Findings.blocks(run.place(), run.count())
                            + ", which no map keeps"));
        }
    }
}
