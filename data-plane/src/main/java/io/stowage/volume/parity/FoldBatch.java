package io.stowage.volume.parity;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;
import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.loop.Countdown;
import io.stowage.loop.Scope;
import io.stowage.replica.ByteRange;
import io.stowage.replica.ChangeQuery;
import io.stowage.replica.Op;
import io.stowage.replica.Request;
import io.stowage.volume.io.BlockReader;
import io.stowage.volume.link.ChangeLists;
import io.stowage.volume.link.Link;
import io.stowage.volume.link.ReplicaSet;
import io.stowage.volume.lock.RangeLocks;
import io.stowage.volume.repair.SetRepairs;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Folds some ranges of whole rows, which stay locked throughout:
 *
 * <ol>
 *   <li>Copy into hot what any replica lacks of each row.
 *   <li>Flush hot.
 *   <li>Write the blocks that were hot, and the parity.
 *   <li>Flush the shards.
 *   <li>Unmap the rows from hot.
 * </ol>
 *
 * <p>It may be given up after any step. A row with a lost block stays hot, until that block is written.
 */
final class FoldBatch {
    /** What every batch of an incarnation works with. */
    record Collaborators(
            ParityCode code,
            Scope scope,
            RangeLocks locks,
            SetRepairs hot,
            BlockReader hotReader,
            ShardReader shardReader,
            ShardWriter writer,
            HotMap map) {}

    /**
     * @param freedBytes what has left the {@link HotMap}
     * @param fullShards those whose pool had no room
     * @param leftRows some rows stay hot, for whatever reason
     */
    record Result(long freedBytes, boolean noSpace, List<Link> fullShards, boolean lostBlocks, boolean leftRows) {}

    /** @param hotColumns those that are newer in hot than in cold */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Row(long number, @Nullable ByteBuffer[] blocks, int hotColumns) {}

    private final Collaborators with;
    private final ParityCode code;
    private final ReplicaSet replicas;
    private final List<Piece> pieces = new ArrayList<>();
    private final HeldBuffers buffers;
    private final Consumer<Result> done;

    /** The blocks that some replica has a hole for. They differ in that if one ran out of room in an earlier fold. */
    private final BlockSet holes = new BlockSet();

    private long freedBytes;
    private boolean noSpace;
    private boolean lostBlocks;
    private boolean passedPaused;
    private final List<Link> fullShards = new ArrayList<>();

    FoldBatch(Collaborators with, Consumer<Result> done) {
        this.with = with;
        this.code = with.code();
        this.replicas = with.hot().members();
        this.done = done;
        buffers = new HeldBuffers(with.scope());
    }

    /** The ranges ascend. All are queued for their locks at once, so no two batches wait for each other. */
    void start(List<ByteRange> ranges) {
        Countdown locked = new Countdown(() -> with.scope().execute(this::read));
        ranges.forEach(range -> pieces.add(new Piece(range, locked.step())));
        ranges.forEach(range -> with.shardReader().reconcileAhead(range.start(), range.end()));
        pieces.forEach(with.locks()::claim);
        locked.start();
    }

    private void read() {
        // The replicas may each hold another part of a paused write.
        passedPaused = pieces.stream().anyMatch(with.locks()::passedPaused);
        giveUp(with.locks()::passedPaused);
        Countdown reads = new Countdown(this::fill);
        List<ByteRange> ranges = pieces.stream().map(Piece::range).toList();
        for (Link replica : replicas.sinks()) {
            List<ByteRange> data = new ArrayList<>();
            Runnable listed = reads.step();
            new ChangeLists(replica, Request.HEAD, ChangeQuery.NO_BASE).blocks(ranges, data, () -> {
                ByteRange.without(ranges, data).forEach(hole -> holes.add(hole.start(), hole.end()));
                listed.run();
            });
        }
        pieces.forEach(piece -> piece.read(reads.step()));
        reads.start();
    }

    private void fill() {
        Countdown writes = new Countdown(() -> {
            giveUp(piece -> piece.unfilled);
            replicas.flushChanged(this::writeShards);
        });
        pieces.forEach(piece -> piece.fill(writes));
        writes.start();
    }

    private void writeShards() {
        ShardWriter.Round round = with.writer().round(fullShards::add, full -> {
            noSpace |= full;
            giveUp(_ -> full);
            unmapHot();
        });
        pieces.forEach(piece -> piece.writeShards(round));
        buffers.release();
        round.end();
    }

    private void unmapHot() {
        Countdown unmaps = new Countdown(() -> {
            giveUp(_ -> true);
            done.accept(new Result(freedBytes, noSpace, fullShards, lostBlocks, noSpace || lostBlocks || passedPaused));
        });
        for (Piece piece : pieces) {
            for (ByteRange run : ByteRange.without(List.of(piece.range()), piece.lostRows)) {
                if (!with.map().mayHaveAny(run.start(), run.end())) {
                    continue;
                }
                changeHot(Op.UNMAP, run.start(), (int) run.length(), Unpooled.EMPTY_BUFFER, unmaps, full -> {
                    freedBytes += full ? 0 : with.map().unmapped(run.start(), run.end());
                });
            }
        }
        unmaps.start();
    }

    /** Takes the data. */
    private void changeHot(Op op, long offset, int length, ByteBuf data, Countdown changes, ReplicaSet.Sent sent) {
        Runnable changed = changes.step();
        replicas.sendToAll(op, Request.HEAD, offset, length, data, full -> {
            with.hot().cleaner().changed();
            noSpace |= full;
            sent.done(full);
            changed.run();
        });
        data.release();
    }

    private void giveUp(Predicate<Piece> test) {
        List<Piece> leaving = pieces.stream().filter(test).toList();
        pieces.removeAll(leaving);
        leaving.forEach(with.locks()::release);
    }

    /** One of the ranges. */
    private final class Piece extends RangeLocks.Claim {
        private final Runnable locked;
        private final List<Row> rows = new ArrayList<>();
        private final List<ByteRange> lostRows = new ArrayList<>();
        private boolean unfilled;

        Piece(ByteRange range, Runnable locked) {
            super(range.start(), range.end(), true);
            this.locked = locked;
        }

        ByteRange range() {
            return new ByteRange(start, end);
        }

        /** The fold may be what makes room for a paused write, so it must not wait for one. */
        @Override
        protected boolean passesPaused() {
            return true;
        }

        @Override
        protected void granted() {
            locked.run();
        }

        void read(Runnable next) {
            with.hotReader().inspect(Request.HEAD, start, (int) (end - start), (data, hotHoles, lost) -> {
                buffers.hold(data);
                Stripe cold =
                        new Stripe(code, buffers, start / code.rowBytes(), (int) ((end - start) / code.rowBytes()));
                int wanted = 0;
                for (int row = 0; row < cold.rows(); row++) {
                    int columns = columnsOf(hotHoles, row);
                    wanted |= columns == code.dataColumns() ? 0 : columns;
                }
                with.shardReader().fill(cold, Request.HEAD, wanted, () -> {
                    for (int row = 0; row < cold.rows(); row++) {
                        assemble(data, cold, row, columnsOf(hotHoles, row), columnsOf(lost, row) != 0);
                    }
                    next.run();
                });
            });
        }

        private int columnsOf(BitSet blocks, int row) {
            int columns = 0;
            for (int column = 0; column < code.dataShards(); column++) {
                columns |= blocks.get(row * code.dataShards() + column) ? 1 << column : 0;
            }
            return columns;
        }

        private void assemble(ByteBuf hot, Stripe cold, int row, int coldColumns, boolean lostInHot) {
            if (coldColumns == code.dataColumns()) {
                return;
            }
            @Nullable ByteBuffer[] blocks = cold.read(row, coldColumns);
            for (int column = 0; column < code.dataShards(); column++) {
                if ((coldColumns & (1 << column)) == 0) {
                    blocks[column] = hot.nioBuffer(
                                    hot.readerIndex() + row * code.rowBytes() + column * BLOCK_BYTES, BLOCK_BYTES)
                            .slice();
                }
            }
            long number = cold.firstRow() + row;
            if (lostInHot || Arrays.asList(blocks).subList(0, code.dataShards()).contains(null)) {
                lostBlocks = true;
                lostRows.add(new ByteRange(number * code.rowBytes(), (number + 1) * code.rowBytes()));
            } else {
                rows.add(new Row(number, blocks, code.dataColumns() & ~coldColumns));
            }
        }

        void fill(Countdown writes) {
            BlockChanges changes = new BlockChanges((op, offset, length, data) ->
                    changeHot(op, offset, length, data, writes, full -> unfilled |= full));
            for (Row row : rows) {
                long first = row.number * code.dataShards();
                with.map().filling(first * BLOCK_BYTES, first * BLOCK_BYTES + code.rowBytes());
                for (long block = first; block < first + code.dataShards(); block++) {
                    if (holes.intersects(block * BLOCK_BYTES, (block + 1) * BLOCK_BYTES)) {
                        changes.add(Op.WRITE, block, requireNonNull(row.blocks[(int) (block - first)]));
                    }
                }
            }
            changes.send();
        }

        /** The blocks that came from cold are not written, so they stay shared with snapshots. */
        void writeShards(ShardWriter.Round round) {
            Map<Link, BlockChanges> shards = new LinkedHashMap<>();
            with.writer()
                    .sinks(Request.HEAD)
                    .forEach(shard -> shards.put(shard, new BlockChanges(round.to(shard, Request.HEAD))));
            for (Row row : rows) {
                code.encode(row.blocks);
                boolean zeros = Arrays.stream(row.blocks).allMatch(block -> ParityCode.isZeros(requireNonNull(block)));
                shards.forEach((shard, changes) -> {
                    int column = Stripe.columnOf(shard);
                    ByteBuffer block = requireNonNull(row.blocks[column]);
                    if (column >= code.dataShards()) {
                        changes.add(zeros ? Op.UNMAP : Op.WRITE, row.number, block);
                    } else if ((row.hotColumns & (1 << column)) != 0) {
                        changes.add(ParityCode.isZeros(block) ? Op.UNMAP : Op.WRITE, row.number, block);
                    }
                });
            }
            shards.values().forEach(BlockChanges::send);
            rows.clear();
        }
    }
}
