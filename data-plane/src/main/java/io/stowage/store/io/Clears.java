package io.stowage.store.io;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.stowage.loop.Loop;
import io.stowage.store.StoreStatus;
import io.stowage.store.StoredReplica.Done;
import io.stowage.store.catalog.BlockMap;
import io.stowage.store.edit.PageEditor;
import io.stowage.store.edit.PageScan;
import io.stowage.store.format.Geometry;
import io.stowage.store.format.NodeRef;
import io.stowage.store.journal.Journal;
import io.stowage.store.tree.NodeCache;
import java.util.List;

/** Makes the requests that unmap or poison. */
public final class Clears {
    private final Calls calls;
    private final Loop loop;
    private final NodeCache nodes;
    private final Journal journal;
    private final PageEditor pages;
    private final int pageBlocks;

    public Clears(Calls calls, Loop loop, NodeCache nodes, Journal journal, PageEditor pages, Geometry geometry) {
        this.calls = calls;
        this.loop = loop;
        this.nodes = nodes;
        this.journal = journal;
        this.pages = pages;
        pageBlocks = geometry.pageBlocks();
    }

    StoreRequest clear(ReplicaState state, long offset, int length, boolean poison, Done done) {
        long firstBlock = offset / BLOCK_BYTES;
        long endBlock = (offset + length) / BLOCK_BYTES;
        return new StoreRequest(calls, state, offset, length, 0) {
            @Override
            public boolean changes() {
                return true;
            }

            @Override
            public boolean fills() {
                return poison;
            }

            @Override
            void execute() {
                BlockMap map = replica.entry.map();
                PageScan.Visitor clear = page -> {
                    int first = (int) Math.max(0, firstBlock - page * pageBlocks);
                    int end = (int) Math.min(pageBlocks, endBlock - page * pageBlocks);
                    pages.clear(map, page, first, end - first, poison);
                };
                partBegan();
                new PageScan(
                                nodes,
                                loop,
                                () -> List.of(map.tree()),
                                firstBlock / pageBlocks,
                                Math.ceilDiv(endBlock, pageBlocks),
                                (level, page) -> !poison && map.tree().keyAt(level, page) == NodeRef.NONE.key(),
                                clear)
                        .start(status -> {
                            replica.changedBefore(journal.nextCommit());
                            partFailed(status);
                        });
            }

            @Override
            void answer(StoreStatus result) {
                done.done(result);
            }
        };
    }
}
