package io.stowage.store.check;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.stowage.store.catalog.CatalogEntry;
import io.stowage.store.open.PoolContents;
import io.stowage.store.tree.Tree;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Says whose a tree is. */
final class Owners {
    private final Map<Tree, CatalogEntry> entries = new HashMap<>();
    private final int pageBlocks;

    Owners(PoolContents pool) {
        pool.catalog().entries().forEach(entry -> entries.put(entry.map().tree(), entry));
        pageBlocks = pool.root().geometry().pageBlocks();
    }

    /** The replicas that have the node. A retired map has none. */
    List<CatalogEntry> replicas(TreeWalk.Visit visit) {
        return visit.trees().stream().map(entries::get).filter(Objects::nonNull).toList();
    }

    long offset(TreeWalk.Visit visit, int block) {
        return (visit.leaf() * pageBlocks + block) * BLOCK_BYTES;
    }

    /** Names a block under the node, by one of the replicas that have it. */
    String describe(TreeWalk.Visit visit, int block) {
        List<CatalogEntry> replicas = replicas(visit);
        String others = replicas.size() > 1 ? " (and " + (replicas.size() - 1) + " more)" : "";
        return (replicas.isEmpty() ? "a deleted replica" : describe(replicas.getFirst())) + others + " at offset "
                + offset(visit, block);
    }

    static String describe(CatalogEntry entry) {
        return "replica " + entry.id() + " of volume " + entry.volumeId();
    }
}
