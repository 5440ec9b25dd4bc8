package io.stowage.store.journal;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.store.format.MirroredBlocks;
import io.stowage.store.format.NodeRef;
import io.stowage.store.format.Refusal;
import io.stowage.store.format.Run;
import io.stowage.store.format.Superblock;
import io.stowage.store.space.PlaceSet;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** A checkpoint's records, in a chain of blocks that each point to the next. */
public final class CheckpointBlocks {
    private static final int HEADER_BYTES = 20;
    private static final int RECORD_BYTES = MirroredBlocks.PAYLOAD_BYTES - HEADER_BYTES;

    /** More than the largest catalog and space map can take. */
    private static final int BLOCKS_MAX = 40_000;

    private CheckpointBlocks() {}

    public static int countFor(ByteBuf records) {
        return Math.ceilDiv(records.readableBytes(), RECORD_BYTES);
    }

    /** The chain has as many pointers as {@link #countFor} asks for. */
    public static List<MirroredBlocks.Block> of(ByteBuf records, List<NodeRef> chain) {
        List<MirroredBlocks.Block> blocks = new ArrayList<>();
        for (int i = 0; i < chain.size(); i++) {
            NodeRef next = i + 1 < chain.size() ? chain.get(i + 1) : NodeRef.NONE;
            int from = i * RECORD_BYTES;
            int length = Math.min(RECORD_BYTES, records.readableBytes() - from);
            blocks.add(new MirroredBlocks.Block(chain.get(i), payload -> {
                next.write(payload);
                payload.writeShort(length).writerIndex(HEADER_BYTES).writeBytes(records, from, length);
            }));
        }
        return blocks;
    }

    /** Hands over the records and the chain. */
    public static void read(
            MirroredBlocks blocks,
            Superblock root,
            BiConsumer<ByteBuf, List<NodeRef>> then,
            Consumer<Refusal> refused) {
        ByteBuf records = Unpooled.buffer();
        List<NodeRef> chain = new ArrayList<>();
        PlaceSet seen = new PlaceSet();
        new Consumer<NodeRef>() {
            @Override
            public void accept(NodeRef ref) {
                if (ref.isNone()) {
                    then.accept(records, chain);
                } else if (chain.size() == BLOCKS_MAX || !isNew(ref.key()) || !isNew(ref.mirror())) {
                    refused.accept(Refusal.damaged("its checkpoint is in an impossible place"));
                } else {
                    chain.add(ref);
                    blocks.readBoth(ref, this::take);
                }
            }

            private boolean isNew(long place) {
                if (!root.geometry().holds(place, 1) || seen.contains(place)) {
                    return false;
                }
                seen.add(new Run(place, 1));
                return true;
            }

            private void take(MirroredBlocks.Result result) {
                if (result instanceof MirroredBlocks.Found(ByteBuf payload)) {
                    NodeRef next = NodeRef.read(payload);
                    records.writeBytes(payload, HEADER_BYTES, Math.min(RECORD_BYTES, payload.readUnsignedShort()));
                    accept(next);
                } else if (result == MirroredBlocks.Missing.UNREADABLE) {
                    refused.accept(new Refusal("cannot be read: both copies of the pool's log give errors"));
                } else {
                    refused.accept(Refusal.damaged("both copies of its checkpoint are damaged"));
                }
            }
        }.accept(root.checkpoint().records());
    }
}
