package io.stowage.store.open;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.loop.Loop;
import io.stowage.store.catalog.Catalog;
import io.stowage.store.edit.InheritedTables;
import io.stowage.store.format.Geometry;
import io.stowage.store.format.MirroredBlocks;
import io.stowage.store.format.NodeRef;
import io.stowage.store.format.PoolDisk;
import io.stowage.store.format.Refusal;
import io.stowage.store.format.Root;
import io.stowage.store.format.ScratchMemory;
import io.stowage.store.format.Superblock;
import io.stowage.store.format.Superblocks;
import io.stowage.store.format1.InheritedNodes;
import io.stowage.store.journal.Applier;
import io.stowage.store.journal.CheckpointBlocks;
import io.stowage.store.journal.JournalReader;
import io.stowage.store.journal.Replay;
import io.stowage.store.space.FreeSpace;
import io.stowage.store.space.SpaceMap;
import io.stowage.store.tree.CacheMemory;
import io.stowage.store.tree.NodeCache;
import io.stowage.store.tree.StoredNodes;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What a pool's checkpoint and journal say, in memory. */
public final class StoredState {
    final Superblocks superblocks;
    final MirroredBlocks blocks;
    final StoredNodes source;
    final NodeCache nodes;
    final Catalog catalog;
    final SpaceMap space;
    final FreeSpace free;
    final Applier applier;
    final InheritedTables inherited;

    /** The blocks of the checkpoint. */
    final List<NodeRef> chain = new ArrayList<>();

    private final @Nullable InheritedNodes inheritedNodes;
    private final Replay replay;
    private final JournalReader reader;
    private final Consumer<Refusal> refused;

    StoredState(PoolDisk disk, Superblock root, Loop loop, CacheMemory memory, Consumer<Refusal> refused) {
        this.refused = refused;
        Geometry geometry = root.geometry();
        superblocks = new Superblocks(disk, root);
        blocks = new MirroredBlocks(disk, root.poolId());
        InheritedNodes ofFormat1 = geometry.inheritance() == null ? null : new InheritedNodes(disk, loop, blocks, root);
        inheritedNodes = ofFormat1;
        inherited = ofFormat1 == null ? InheritedTables.NONE : ofFormat1;
        source = new StoredNodes(blocks, superblocks::geometry, ofFormat1);
        nodes = new NodeCache(disk, blocks, source, memory);
        catalog = new Catalog(nodes, geometry);
        space = new SpaceMap(nodes, geometry);
        free = new FreeSpace(space, geometry);
        applier = new Applier(nodes, catalog, space, free, ofFormat1 == null ? _ -> {} : ofFormat1::runKeys);
        long marksOffset = root.session() == Root.CLOSED ? root.opening().marksOffset() : Long.MAX_VALUE;
        replay = new Replay(nodes, applier, loop, marksOffset, refused);
        reader = new JournalReader(disk, root, replay, refused);
    }

    long[] runKeys() {
        return inheritedNodes == null ? new long[0] : inheritedNodes.runKeys();
    }

    /** Reads the checkpoint, and the journal as {@link JournalReader#readSettled} does. */
    void readSettled(Consumer<JournalReader.End> then) {
        BiConsumer<ByteBuf, List<NodeRef>> apply = (records, refs) -> {
            chain.addAll(refs);
            replay.apply(records, 0, () -> {
                catalog.retireUnclaimed();
                reader.readSettled(then);
            });
        };
        CheckpointBlocks.read(blocks, superblocks.current(), apply, refused);
    }

    /**
     * Replays the journal's last batch, and the records that only the scratch has. Tells the journal's true end.
     *
     * @param resumed the scratch of the last process, if it matches
     */
    void readRest(@Nullable ScratchMemory resumed, BiConsumer<JournalReader.End, PoolContents.Left> then) {
        boolean closed = superblocks.current().session() == Root.CLOSED;
        reader.readLast(resumed != null || closed, end -> {
            if (resumed == null) {
                then.accept(end, closed ? PoolContents.Left.CLOSED : PoolContents.Left.POWER_CUT);
            } else {
                ByteBuf tail =
                        resumed.readTail(end.offset(), (int) (resumed.tailEnd() - end.offset()), Unpooled.buffer());
                replay.apply(tail, end.offset(), () -> then.accept(end, PoolContents.Left.KILLED));
            }
        });
    }
}
