package io.stowage.volume;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.replica.Op;
import io.stowage.replica.Reply;
import io.stowage.replica.ReplyStatus;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads whole blocks that the caller has locked: from one replica, or pieced together from all if it has a bad one. */
final class BlockRead implements Link.Handler {
    private static final Logger LOG = LoggerFactory.getLogger(BlockRead.class);

    interface Receiver {
        /** Borrows the data. Null means that a block has no good copy. */
        void on(@Nullable ByteBuf data);

        /** The block at the offset is the first without a good copy. */
        default void unreadable(long blockOffset) {
            on(null);
        }
    }

    private final Incarnation incarnation;
    private final long layer;
    private final long offset;
    private final int length;
    private final Receiver receiver;
    private @Nullable Link source;

    BlockRead(Incarnation incarnation, long layer, long offset, int length, Receiver receiver) {
        this.layer = layer;
        this.incarnation = incarnation;
        this.offset = offset;
        this.length = length;
        this.receiver = receiver;
    }

    /** Without a replica the volume is about to open again, and the request will start anew. */
    void start() {
        source = incarnation.replicas.reader();
        if (source != null) {
            source.call(Op.READ, layer, offset, length, this);
        }
    }

    @Override
    public void on(Reply reply) {
        if (reply.ok() && reply.payload().readableBytes() == length) {
            receiver.on(reply.payload());
        } else if (reply.status() == ReplyStatus.CORRUPT) {
            BitSet missing = new BitSet();
            missing.set(0, length / BLOCK_BYTES);
            piece(new ArrayList<>(), new byte[length], missing);
        } else if (source != null) {
            source.fail("a read failed");
            start();
        }
    }

    private void piece(List<Link> asked, byte[] data, BitSet missing) {
        if (missing.isEmpty()) {
            heal();
            receiver.on(Unpooled.wrappedBuffer(data));
            return;
        }
        Link next = incarnation.replicas.healthy().stream()
                .filter(link -> !asked.contains(link))
                .findFirst()
                .orElse(null);
        if (next == null && !incarnation.replicas.isFinal()) {
            // The record may be about to admit a replica that has the block.
            incarnation.replicas.afterNextSettling(() -> incarnation.scope.execute(() -> piece(asked, data, missing)));
            return;
        }
        if (next == null) {
            long bad = offset + (long) missing.nextSetBit(0) * BLOCK_BYTES;
            LOG.error("{}: no in-sync replica has a good copy of the block at {}", incarnation.target.name(), bad);
            incarnation.target.upkeep.unrecoverableBlocks += missing.cardinality();
            receiver.unreadable(bad);
            return;
        }
        asked.add(next);
        Surveys.data(next, layer, offset, length, survey -> {
            for (int block = missing.nextSetBit(0);
                    survey != null && block >= 0;
                    block = missing.nextSetBit(block + 1)) {
                if (survey.sound(block)) {
                    survey.data(block, 1).getBytes(0, data, block * BLOCK_BYTES, BLOCK_BYTES);
                    missing.clear(block);
                }
            }
            piece(asked, data, missing);
        });
    }

    private void heal() {
        incarnation.locks.claim(RangeRepair.verifying(incarnation, layer, offset, offset + length, result -> {
            incarnation.target.upkeep.count(result);
            if (result.repairedBlocks() > 0) {
                LOG.warn(
                        "{}: repaired {} bad blocks from {} on",
                        incarnation.target.name(),
                        result.repairedBlocks(),
                        offset);
            }
        }));
    }
}
