package io.stowage.volume.io;

import static io.stowage.block.BlockDevice.BLOCK_BYTES;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.loop.Scope;
import io.stowage.replica.Op;
import io.stowage.replica.Reply;
import io.stowage.replica.ReplyStatus;
import io.stowage.replica.Request;
import io.stowage.store.BlockState;
import io.stowage.volume.link.BlockSurveys;
import io.stowage.volume.link.Link;
import io.stowage.volume.link.ReadTimes;
import io.stowage.volume.link.ReplicaSet;
import io.stowage.volume.membership.IncarnationContext;
import io.stowage.volume.membership.VolumeView;
import io.stowage.volume.repair.RangeRepairer;
import io.stowage.volume.repair.RepairCounters;
import io.stowage.volume.repair.RepairResult;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads whole blocks that the caller has locked. It asks one replica. If that one has a bad block, it collects a good
 * copy of each block from all in-sync replicas, and has the bad copies repaired afterwards.
 */
public final class BlockReader {
    private static final Logger LOG = LoggerFactory.getLogger(BlockReader.class);

    public interface Receiver {
        /** Borrows the data. Null means that a block has no good copy. */
        void on(@Nullable ByteBuf data);

        /** The block at the offset is the first without a good copy. */
        default void unreadable(long blockOffset) {
            on(null);
        }
    }

    /** For a caller to which a hole is not zeros. */
    public interface SparseReceiver {
        /** Borrows the data. The sets have the numbers of its blocks that are holes, and of those without a good copy. */
        void on(ByteBuf data, BitSet holes, BitSet lost);
    }

    private final Scope scope;
    private final VolumeView volume;
    private final ReplicaSet replicas;
    private final RangeRepairer repairs;
    private final RepairCounters counters;

    public BlockReader(IncarnationContext context, RangeRepairer repairs, RepairCounters counters) {
        this.scope = context.scope();
        this.volume = context.volume();
        this.replicas = context.replicas();
        this.repairs = repairs;
        this.counters = counters;
    }

    public void read(long layer, long offset, int length, Receiver receiver) {
        new Read(layer, offset, length, receiver).start();
    }

    public void inspect(long layer, long offset, int length, SparseReceiver receiver) {
        Link source = replicas.reader();
        if (source == null) {
            return;
        }
        int blocks = length / BLOCK_BYTES;
        BlockSurveys.data(source, layer, offset, length, survey -> {
            if (survey == null) {
                inspect(layer, offset, length, receiver);
                return;
            }
            BitSet holes = new BitSet(blocks);
            for (int block = 0; block < blocks; block++) {
                if (!survey.sound(block)) {
                    new GoodBlocks(layer, offset, length, receiver).collect();
                    return;
                }
                holes.set(block, survey.state(block) == BlockState.HOLE);
            }
            receiver.on(survey.data(0, blocks), holes, new BitSet());
        });
    }

    private final class Read implements Link.Handler {
        private final long layer;
        private final long offset;
        private final int length;
        private final Receiver receiver;
        private @Nullable Link source;
        private ReadTimes.@Nullable Read timed;

        Read(long layer, long offset, int length, Receiver receiver) {
            this.layer = layer;
            this.offset = offset;
            this.length = length;
            this.receiver = receiver;
        }

        /** If no replica is up, nothing happens: the volume is about to open again, and the request will start anew. */
        void start() {
            long now = scope.nanoTime();
            source = layer == Request.HEAD ? replicas.quickestReader(length, now) : replicas.reader();
            if (source != null) {
                timed = source.readTimes().started(length, now);
                source.call(Op.READ, layer, offset, length, this);
            }
        }

        @Override
        public void on(Reply reply) {
            if (source != null && timed != null) {
                source.readTimes().answered(timed, scope.nanoTime());
            }
            if (reply.ok() && reply.payload().readableBytes() == length) {
                receiver.on(reply.payload());
            } else if (reply.status() == ReplyStatus.CORRUPT) {
                new GoodBlocks(layer, offset, length, (data, _, lost) -> {
                            if (lost.isEmpty()) {
                                receiver.on(data);
                            } else {
                                receiver.unreadable(offset + (long) lost.nextSetBit(0) * BLOCK_BYTES);
                            }
                        })
                        .collect();
            } else if (source != null) {
                source.fail("a read failed");
                start();
            }
        }
    }

    /** Asks one in-sync replica after another, until it has a good copy of each block. */
    private final class GoodBlocks {
        private final long layer;
        private final long offset;
        private final int length;
        private final SparseReceiver receiver;
        private final List<Link> asked = new ArrayList<>();
        private final byte[] data;
        private final BitSet holes = new BitSet();
        private final BitSet missing = new BitSet();

        GoodBlocks(long layer, long offset, int length, SparseReceiver receiver) {
            this.layer = layer;
            this.offset = offset;
            this.length = length;
            this.receiver = receiver;
            data = new byte[length];
            missing.set(0, length / BLOCK_BYTES);
        }

        void collect() {
            if (missing.isEmpty()) {
                repairBadCopies();
                receiver.on(Unpooled.wrappedBuffer(data), holes, missing);
                return;
            }
            Link next = replicas.inSyncAndUp().stream()
                    .filter(link -> !asked.contains(link))
                    .findFirst()
                    .orElse(null);
            if (next == null && !replicas.noCommitPending()) {
                // The record may be about to admit a replica that has the block.
                replicas.afterNextSettling(() -> scope.execute(this::collect));
                return;
            }
            if (next == null) {
                long bad = offset + (long) missing.nextSetBit(0) * BLOCK_BYTES;
                LOG.error("{}: no in-sync replica has a good copy of the block at {}", volume.name(), bad);
                counters.add(new RepairResult(0, missing.cardinality()));
                receiver.on(Unpooled.wrappedBuffer(data), holes, missing);
                return;
            }
            asked.add(next);
            BlockSurveys.data(next, layer, offset, length, survey -> {
                for (int block = missing.nextSetBit(0);
                        survey != null && block >= 0;
                        block = missing.nextSetBit(block + 1)) {
                    if (survey.sound(block)) {
                        survey.data(block, 1).getBytes(0, data, block * BLOCK_BYTES, BLOCK_BYTES);
                        holes.set(block, survey.state(block) == BlockState.HOLE);
                        missing.clear(block);
                    }
                }
                collect();
            });
        }

        private void repairBadCopies() {
            repairs.verify(layer, offset, offset + length, result -> {
                counters.add(result);
                if (result.repairedBlocks() > 0) {
                    LOG.warn("{}: repaired {} bad blocks from {} on", volume.name(), result.repairedBlocks(), offset);
                }
            });
        }
    }
}
