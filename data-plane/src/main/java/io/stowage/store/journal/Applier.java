package io.stowage.store.journal;

import static io.stowage.store.format.Refusal.damagedUnless;

import io.stowage.store.catalog.BlockMap;
import io.stowage.store.catalog.Catalog;
import io.stowage.store.catalog.CatalogEntry;
import io.stowage.store.checksums.BlockChecksums;
import io.stowage.store.format.Refusal;
import io.stowage.store.format.Run;
import io.stowage.store.space.FreeSpace;
import io.stowage.store.space.SpaceMap;
import io.stowage.store.space.Use;
import io.stowage.store.tree.Blocked;
import io.stowage.store.tree.NodeBytes;
import io.stowage.store.tree.NodeCache;
import io.stowage.store.tree.NodeKind;
import io.stowage.store.tree.Tree;
import io.stowage.store.tree.TreeNode;
import java.util.function.Consumer;

/** Applies records to what is in memory, as they are made and when they are replayed. It trusts none of them. */
public final class Applier {
    private final NodeCache nodes;
    private final Catalog catalog;
    private final SpaceMap space;
    private final FreeSpace free;
    private final Consumer<long[]> runKeys;
    private boolean replaying = true;

    /** @param runKeys takes the keys of an upgraded pool's run table */
    public Applier(NodeCache nodes, Catalog catalog, SpaceMap space, FreeSpace free, Consumer<long[]> runKeys) {
        this.nodes = nodes;
        this.catalog = catalog;
        this.space = space;
        this.free = free;
        this.runKeys = runKeys;
    }

    void endReplay() {
        replaying = false;
    }

    /** Blocks, before it changes anything, if the original of a copy is not in memory. */
    void apply(Change change) throws Refusal, Blocked {
        if (change instanceof NodeChange ofNode) {
            applyToNode(ofNode);
        } else if (change instanceof SpaceChange ofSpace) {
            applyToSpace(ofSpace);
        } else {
            applyToCatalog((CatalogChange) change);
        }
    }

    private void applyToCatalog(CatalogChange change) throws Refusal {
        switch (change) {
            case CatalogChange.Changed c -> catalog.changed(catalog.map(c.map()), c.moreBlocks());
            case CatalogChange.Create c -> catalog.create(c.serial(), c.id(), c.volumeId(), c.sizeBytes(), c.map());
            case CatalogChange.Delete c -> catalog.delete(catalog.entry(c.serial()));
            case CatalogChange.Label c -> catalog.label(catalog.entry(c.serial()), c.label());
            case CatalogChange.Flags c -> catalog.entry(c.serial()).flags(c.flags());
            case CatalogChange.Grow c -> catalog.grow(catalog.entry(c.serial()), c.sizeBytes());
            case CatalogChange.Share c -> catalog.share(catalog.entry(c.serial()), catalog.entry(c.source()), c.map());
            case CatalogChange.Regions c ->
                catalog.setRegions(catalog.entry(c.serial()), c.set(), c.regions(), c.added());
            case CatalogChange.FineMarks c -> catalog.savedMarks().add(c.marks());
            case CatalogChange.PowerCut _ ->
                catalog.unflaggedWithMarks().forEach(entry -> entry.flags(CatalogEntry.ALL_FLAGS));
            case CatalogChange.Freed c -> catalog.freed(catalog.map(c.map()), c.page());
            case CatalogChange.RestoreMap c -> {
                BlockMap after = c.after() < 0 ? null : catalog.map(c.after());
                damagedUnless(c.firstPage() >>> 40 == 0, "its log has an impossible offset");
                catalog.restoreMap(c.map(), after, c.splitAt(), c.changedAt(), c.mappedBlocks())
                        .tree()
                        .giveUpBefore(c.firstPage());
            }
        }
    }

    private void applyToNode(NodeChange change) throws Refusal, Blocked {
        switch (change) {
            case NodeChange.Overwrite c -> {
                NodeBytes page = page(c.page(), c.first(), c.checksums().length);
                for (int i = 0; i < c.checksums().length; i++) {
                    page.setChecksum(c.first() + i, c.checksums()[i]);
                }
            }
            case NodeChange.Place c -> {
                NodeBytes page = page(c.page(), c.first(), c.checksums().length);
                possible(new Run(c.place(), c.checksums().length));
                for (int i = 0; i < c.checksums().length; i++) {
                    page.setEntry(c.first() + i, c.place() + i, c.checksums()[i]);
                }
            }
            case NodeChange.Clear c -> {
                NodeBytes page = page(c.page(), c.first(), c.count());
                for (int i = 0; i < c.count(); i++) {
                    page.setEntry(c.first() + i, 0, c.poisoned() ? BlockChecksums.POISONED : BlockChecksums.HOLE);
                }
            }
            case NodeChange.Copy c -> {
                damagedUnless(
                        c.to().isStored()
                                && nodes.isPossible(c.to(), c.kind())
                                && c.to().key() != c.from().key(),
                        "its log has an impossible place");
                nodes.create(c.to(), c.kind(), c.from().isNone() ? null : nodes.require(c.from(), c.kind()));
            }
            case NodeChange.Link c -> {
                damagedUnless(c.slot() < free.geometry().fanout(), "its log has an impossible offset");
                dirty(c.parent(), NodeKind.INDEX).setChild(c.slot(), c.child(), c.used());
            }
            case NodeChange.SetRoot c -> {
                Tree tree = c.tree() == SpaceMap.TREE
                        ? space.tree()
                        : catalog.map(c.tree()).tree();
                damagedUnless(c.height() <= tree.heightFor(Integer.MAX_VALUE), "its log has an impossible height");
                tree.setRoot(c.root(), c.height());
            }
        }
    }

    private NodeBytes page(long key, int first, int count) throws Refusal {
        damagedUnless(first + count <= free.geometry().pageBlocks(), "its log has an impossible offset");
        return dirty(key, NodeKind.PAGE);
    }

    private NodeBytes dirty(long key, NodeKind kind) throws Refusal {
        TreeNode node = nodes.peek(key);
        if (node == null || !node.isDirty() || node.kind() != kind) {
            throw Refusal.damaged("its log changes a node that it has not made");
        }
        return node.bytesToChange();
    }

    private void applyToSpace(SpaceChange change) throws Refusal {
        switch (change) {
            case SpaceChange.Take c when replaying -> free.takeInReplay(c.use(), possible(c.run()));
            case SpaceChange.Take c -> free.take(c.use(), c.run());
            case SpaceChange.Release c -> {
                free.release(c.use(), possible(c.run()));
                if (c.use() != Use.DATA) {
                    nodes.forget(c.run().place());
                }
            }
            case SpaceChange.Fold c -> {
                damagedUnless(
                        c.chunk() >= 0 && c.chunk() < free.geometry().chunkCount(), "its log has an impossible place");
                space.fold(c.chunk(), dirty(c.bitmap(), NodeKind.BITMAP));
            }
            case SpaceChange.Digest _ -> {}
            case SpaceChange.Unfolded c -> space.setUncounted(possible(c.run()), c.used());
            case SpaceChange.Undiscarded c -> {
                long end = (long) c.first() + c.count();
                damagedUnless(
                        c.first() >= 0
                                && c.count() > 0
                                && (end - 1) * free.geometry().pageBlocks()
                                        < free.geometry().endPlace(),
                        "its log has an impossible place");
                free.undiscarded().add(c.first(), end);
            }
            case SpaceChange.Counts c -> {
                damagedUnless((c.replicaBlocks() | c.ownBlocks()) >>> 40 == 0, "its log has an impossible count");
                space.setCounts(c.replicaBlocks(), c.ownBlocks());
            }
            case SpaceChange.RunKeys c -> runKeys.accept(c.keys());
        }
    }

    private Run possible(Run run) throws Refusal {
        damagedUnless(free.geometry().holds(run.place(), run.count()), "its log has an impossible place");
        return run;
    }
}
