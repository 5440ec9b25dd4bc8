package io.stowage.store.open;

import io.stowage.loop.Loop;
import io.stowage.store.format.PoolDisk;
import io.stowage.store.format.Refusal;
import io.stowage.store.format.Root;
import io.stowage.store.format.ScratchMemory;
import io.stowage.store.format.Superblock;
import io.stowage.store.journal.JournalReader;
import io.stowage.store.tree.CacheMemory;
import java.io.IOException;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.LongConsumer;

/** Replays a pool in memory as an opening does, and leaves its disk and scratch as they are. */
public final class PoolReader {
    private final PoolDisk disk;
    private final Loop loop;
    private final CacheMemory memory;
    private final LeftScratch.Source scratch;
    private final LongConsumer damagedCopy;
    private final Consumer<Refusal> refused;

    /** @param damagedCopy see {@link MirroredBlocks#onDamagedCopy} */
    public PoolReader(
            PoolDisk disk,
            Loop loop,
            CacheMemory memory,
            LeftScratch.Source scratch,
            LongConsumer damagedCopy,
            Consumer<Refusal> refused) {
        this.disk = disk;
        this.loop = loop;
        this.memory = memory;
        this.scratch = scratch;
        this.damagedCopy = damagedCopy;
        this.refused = refused;
        disk.forbidRepairs();
    }

    public void read(Consumer<PoolContents> then) {
        new DiskProbe(disk, false, "not a Stowage pool").start(finding -> take(finding, then), refused);
    }

    private void take(DiskProbe.Finding finding, Consumer<PoolContents> then) {
        switch (finding.root()) {
            case null -> refused.accept(new Refusal("is blank: it holds no Stowage pool"));
            case Superblock root -> replay(root, finding.stale(), then);
            default ->
                refused.accept(new Refusal("holds a pool of format 1, which can be checked only after an agent of"
                        + " this release has opened it, and so upgraded it"));
        }
    }

    private void replay(Superblock root, List<Integer> stale, Consumer<PoolContents> then) {
        StoredState state = new StoredState(disk, root, loop, memory, refused);
        state.blocks.onDamagedCopy(damagedCopy);
        BiConsumer<JournalReader.End, PoolContents.Left> replayed = (_, left) -> then.accept(new PoolContents(
                root,
                left,
                state.nodes,
                state.source,
                state.catalog,
                state.space,
                state.inherited,
                state.chain,
                stale));
        state.readSettled(end -> {
            try {
                LeftScratch left = root.session() == Root.CLOSED ? LeftScratch.NONE : scratch.of(root.poolId());
                state.readRest(ScratchMemory.resume(left.memory(), root, left.bootId(), end.offset()), replayed);
            } catch (IOException e) {
                refused.accept(new Refusal("has a scratch file that cannot be read: " + e));
            } catch (Refusal e) {
                refused.accept(e);
            }
        });
    }
}
