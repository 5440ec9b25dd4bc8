package io.stowage.volume.parity;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.netty.buffer.ByteBuf;
import io.stowage.block.AlignedBuffers;
import io.stowage.loop.Scope;
import io.stowage.replica.Op;
import io.stowage.replica.Request;
import io.stowage.volume.io.BlockReader;
import io.stowage.volume.link.Link;
import java.nio.ByteBuffer;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** Reads locked blocks from the hot replicas, and from the shards where those have holes. */
final class ParityReader {
    private final ParityCode code;
    private final Scope scope;
    private final BlockReader hot;
    private final ShardReader shards;
    private final HotMap map;

    ParityReader(ParityCode code, Scope scope, BlockReader hot, ShardReader shards, HotMap map) {
        this.code = code;
        this.scope = scope;
        this.hot = hot;
        this.shards = shards;
        this.map = map;
    }

    void read(long layer, long offset, int length, BlockReader.Receiver receiver) {
        Read read = new Read(layer, offset, length, receiver);
        if (layer != Request.HEAD) {
            read.fromBoth();
        } else if (map.hasAll(offset, offset + length)) {
            hot.read(layer, offset, length, read);
        } else if (map.mayHaveAny(offset, offset + length)) {
            read.fromBoth();
        } else {
            read.fromCold();
        }
    }

    static boolean isZeros(ByteBuf data, int block) {
        int index = data.readerIndex() + block * BLOCK_BYTES;
        return data.getLong(index) == 0
                && ParityCode.isZeros(data.nioBuffer(index, BLOCK_BYTES).slice());
    }

    private final class Read implements BlockReader.Receiver {
        private final long layer;
        private final long offset;
        private final int blocks;
        private final BlockReader.Receiver receiver;

        Read(long layer, long offset, int length, BlockReader.Receiver receiver) {
            this.layer = layer;
            this.offset = offset;
            this.blocks = length / BLOCK_BYTES;
            this.receiver = receiver;
        }

        /** The answer to a plain read of hot. Only a block of zeros can be a hole. */
        @Override
        public void on(@Nullable ByteBuf data) {
            for (int block = 0; data != null && block < blocks; block++) {
                if (isZeros(data, block)) {
                    fromBoth();
                    return;
                }
            }
            receiver.on(data);
        }

        @Override
        public void unreadable(long blockOffset) {
            receiver.unreadable(blockOffset);
        }

        void fromBoth() {
            hot.inspect(layer, offset, blocks * BLOCK_BYTES, (data, holes, lost) -> {
                if (!lost.isEmpty()) {
                    receiver.unreadable(offsetOf(lost.nextSetBit(0)));
                } else if (holes.isEmpty()) {
                    receiver.on(data);
                } else {
                    merge(holes.cardinality() == blocks ? null : data, holes);
                }
            });
        }

        void fromCold() {
            Link shard = blocks == 1 ? shards.shardOf(columnOf(0)) : null;
            if (shard == null) {
                mergeAll();
                return;
            }
            shard.call(Op.READ, layer, rowOf(0) * BLOCK_BYTES, BLOCK_BYTES, reply -> {
                if (reply.ok() && reply.payload().readableBytes() == BLOCK_BYTES) {
                    receiver.on(reply.payload());
                } else {
                    mergeAll();
                }
            });
        }

        private void mergeAll() {
            BitSet all = new BitSet(blocks);
            all.set(0, blocks);
            merge(null, all);
        }

        /** Borrows the hot data. */
        private void merge(@Nullable ByteBuf ofHot, BitSet cold) {
            HeldBuffers buffers = new HeldBuffers(scope);
            if (ofHot != null) {
                buffers.hold(ofHot);
            }
            long firstRow = rowOf(cold.nextSetBit(0));
            Stripe stripe = new Stripe(code, buffers, firstRow, (int) (rowOf(cold.length() - 1) - firstRow + 1));
            int columns = cold.stream().map(block -> 1 << columnOf(block)).reduce(0, (one, other) -> one | other);
            shards.fill(stripe, layer, columns, () -> {
                ByteBuf data = AlignedBuffers.allocate(blocks * BLOCK_BYTES);
                if (ofHot != null) {
                    data.setBytes(0, ofHot, ofHot.readerIndex(), blocks * BLOCK_BYTES);
                }
                int lost = copyCold(stripe, columns, cold, data);
                buffers.release();
                if (lost < 0) {
                    receiver.on(data);
                } else {
                    shards.noteLost(offsetOf(lost));
                    receiver.unreadable(offsetOf(lost));
                }
                data.release();
            });
        }

        /** Returns the first block that is lost, or -1. */
        private int copyCold(Stripe stripe, int columns, BitSet cold, ByteBuf data) {
            int block = cold.nextSetBit(0);
            while (block >= 0) {
                long number = rowOf(block);
                @Nullable ByteBuffer[] row = stripe.read((int) (number - stripe.firstRow()), columns);
                for (; block >= 0 && rowOf(block) == number; block = cold.nextSetBit(block + 1)) {
                    ByteBuffer bytes = row[columnOf(block)];
                    if (bytes == null) {
                        return block;
                    }
                    data.setBytes(block * BLOCK_BYTES, bytes.duplicate());
                }
            }
            return -1;
        }

        private long offsetOf(int block) {
            return offset + (long) block * BLOCK_BYTES;
        }

        private long rowOf(int block) {
            return offsetOf(block) / code.rowBytes();
        }

        private int columnOf(int block) {
            return (int) (offsetOf(block) / BLOCK_BYTES % code.dataShards());
        }
    }
}
