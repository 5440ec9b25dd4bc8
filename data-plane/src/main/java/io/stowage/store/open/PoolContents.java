package io.stowage.store.open;

import io.stowage.store.catalog.Catalog;
import io.stowage.store.edit.InheritedTables;
import io.stowage.store.format.NodeRef;
import io.stowage.store.format.Superblock;
import io.stowage.store.space.SpaceMap;
import io.stowage.store.tree.NodeCache;
import io.stowage.store.tree.NodeSource;
import java.util.List;

/**
 * What an opening would find in a pool, read without a write.
 *
 * @param nodes has the nodes that only the journal has, as dirty ones
 * @param chain the blocks of the checkpoint
 * @param staleSuperblocks the copies that are damaged, or behind the other
 */
public record PoolContents(
        Superblock root,
        Left left,
        NodeCache nodes,
        NodeSource source,
        Catalog catalog,
        SpaceMap space,
        InheritedTables inherited,
        List<NodeRef> chain,
        List<Integer> staleSuperblocks) {

    /** How the pool was left. */
    public enum Left {
        CLOSED,
        /** The scratch is there, and its records count. */
        KILLED,
        /** Not closed, and without its scratch. */
        POWER_CUT
    }
}
