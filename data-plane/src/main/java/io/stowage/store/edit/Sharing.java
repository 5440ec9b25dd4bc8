package io.stowage.store.edit;

import io.stowage.store.catalog.BlockMap;
import io.stowage.store.catalog.Catalog;
import io.stowage.store.catalog.Family;
import io.stowage.store.format.NodeRef;
import io.stowage.store.tree.Blocked;
import io.stowage.store.tree.NodeBytes;
import io.stowage.store.tree.NodeCache;
import io.stowage.store.tree.NodeKind;
import io.stowage.store.tree.TreeNode;
import java.util.BitSet;
import java.util.List;

/** Finds out whether other maps have a node or a block of one map. Used within an attempt. */
public final class Sharing {
    private final Catalog catalog;
    private final NodeCache nodes;
    private final boolean forChange;

    /** @param forChange the answers will be acted on, and not only counted */
    public Sharing(Catalog catalog, NodeCache nodes, boolean forChange) {
        this.catalog = catalog;
        this.nodes = nodes;
        this.forChange = forChange;
    }

    /** Whether another map has the node with that key, at that level on the way to the page. */
    public boolean isShared(BlockMap map, int level, long page, long key) throws Blocked {
        Family family = catalog.family(map);
        boolean lost = false;
        for (BlockMap witness : family.witnesses(map)) {
            long theirs = witness.tree().keyAt(level, page);
            if (theirs == key) {
                return true;
            }
            lost |= theirs == NodeRef.LOST.key();
        }
        if (!lost) {
            return false;
        }
        for (BlockMap other : family.others(map)) {
            if (other.tree().keyAt(level, page) == key) {
                return true;
            }
        }
        giveUpDamaged();
        return false;
    }

    /** Those of these blocks of the map's page that another map has too. Each has a place. */
    public BitSet sharedBlocks(BlockMap map, long page, TreeNode ours, BitSet blocks) throws Blocked {
        Family family = catalog.family(map);
        List<BlockMap> witnesses = family.witnesses(map);
        if (witnesses.isEmpty() || blocks.isEmpty()) {
            return new BitSet(0);
        }
        BitSet unshared = (BitSet) blocks.clone();
        // A witness whose page was lost cannot answer for the others.
        if (removeShared(witnesses, page, ours, unshared) && !unshared.isEmpty()) {
            removeShared(family.others(map), page, ours, unshared);
            giveUpDamaged();
        }
        unshared.xor(blocks);
        return unshared;
    }

    /** Takes the blocks that one of the maps has out of the set. Returns whether one of the others is lost there. */
    public static boolean removeShared(List<BlockMap> maps, long page, TreeNode ours, BitSet blocks) throws Blocked {
        boolean lost = false;
        for (int i = 0; i < maps.size() && !blocks.isEmpty(); i++) {
            TreeNode theirs = maps.get(i).tree().nodeAt(0, page);
            for (int block = blocks.nextSetBit(0); theirs != null && block >= 0; block = blocks.nextSetBit(block + 1)) {
                long place = theirs.bytes().place(block);
                if (place == ours.bytes().place(block)) {
                    blocks.clear(block);
                }
                lost |= place == NodeBytes.LOST_PLACE;
            }
        }
        return lost;
    }

    /** Starts to read what {@link #sharedBlocks} will need for that page. */
    public void prefetch(BlockMap map, long page) throws Blocked {
        nodes.prefetch(map.tree().refAt(0, page), NodeKind.PAGE);
        for (BlockMap witness : catalog.family(map).witnesses(map)) {
            nodes.prefetch(witness.tree().refAt(0, page), NodeKind.PAGE);
        }
    }

    private void giveUpDamaged() {
        if (forChange) {
            nodes.giveUpDamaged();
        }
    }
}
