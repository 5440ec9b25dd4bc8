package io.stowage.store.journal;

import io.netty.buffer.ByteBuf;
import io.stowage.loop.Loop;
import io.stowage.store.format.Refusal;
import io.stowage.store.tree.NodeCache;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Consumer;

/** Applies stored records, and reads ahead the nodes that they copy. */
public final class Replay {
    private static final int WINDOW_RECORDS = 2048;
    private static final int WINDOW_COPIES = 64;

    private final NodeCache nodes;
    private final Applier applier;
    private final Loop loop;
    private final long marksOffset;
    private final Consumer<Refusal> refused;

    /** @param marksOffset saved fine marks before this offset of the stream are an earlier close's */
    public Replay(NodeCache nodes, Applier applier, Loop loop, long marksOffset, Consumer<Refusal> refused) {
        this.nodes = nodes;
        this.applier = applier;
        this.loop = loop;
        this.marksOffset = marksOffset;
        this.refused = refused;
    }

    /** The readable bytes start at that offset in the stream. It is zero for a checkpoint's. */
    public void apply(ByteBuf records, long offset, Runnable then) {
        if (!records.isReadable()) {
            then.run();
            return;
        }
        int start = records.readerIndex();
        ArrayDeque<Change> window = new ArrayDeque<>();
        Set<Long> made = new HashSet<>();
        try {
            while (records.isReadable() && window.size() < WINDOW_RECORDS && made.size() < WINDOW_COPIES) {
                boolean marksCount = (offset == 0 ? 0 : offset + records.readerIndex() - start) >= marksOffset;
                Change change = Changes.read(records);
                if (change instanceof NodeChange.Copy copy) {
                    if (!made.contains(copy.from().key())) {
                        nodes.prefetch(copy.from(), copy.kind());
                    }
                    made.add(copy.to().key());
                }
                if (marksCount || !(change instanceof CatalogChange.FineMarks)) {
                    window.add(change);
                }
            }
        } catch (Refusal e) {
            refused.accept(e);
            return;
        }
        long next = offset == 0 ? 0 : offset + records.readerIndex() - start;
        nodes.attempt(
                () -> {
                    try {
                        for (; !window.isEmpty(); window.remove()) {
                            applier.apply(window.element());
                        }
                        loop.execute(() -> apply(records, next, then));
                    } catch (Refusal e) {
                        refused.accept(e);
                    }
                },
                _ -> refused.accept(new Refusal("cannot be read: both copies of a page give errors")));
    }
}
