package io.stowage.volume.parity;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.stowage.loop.Countdown;
import io.stowage.loop.JobSlots;
import io.stowage.loop.Scope;
import io.stowage.replica.ByteRange;
import io.stowage.replica.Op;
import io.stowage.replica.Request;
import io.stowage.store.BlockState;
import io.stowage.volume.link.Link;
import io.stowage.volume.link.ReplicaSet;
import io.stowage.volume.lock.RangeLocks;
import io.stowage.volume.parity.RowPlan.Cell;
import io.stowage.volume.repair.RepairCounters;
import io.stowage.volume.repair.RepairResult;
import io.stowage.volume.repair.VolumeLayers;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Makes locked rows consistent on all in-sync shards and on a joiner, a few rows at a time, as {@link RowPlan} decides. It
 * need not know which rows are hot: a row that a fold has torn gets parity that fits, and nobody reads it.
 */
final class ShardRepair extends RangeLocks.Claim {
    /** The rows in memory at once, so that all their shards take about a mebibyte. */
    private static final int STRIPE_ROWS = 32;

    enum Mode {
        /** A power cut may have left stale checksums. */
        RECONCILE,
        VERIFY,
        /** The joiner is compared. */
        CATCH_UP,
        /** The joiner has only holes, apart from the live changes. */
        FILL
    }

    /** What every repair of an incarnation's shards works with. */
    record Collaborators(
            ParityCode code,
            Scope scope,
            ReplicaSet shards,
            RangeLocks locks,
            JobSlots slots,
            VolumeLayers layers,
            ShardWriter writer,
            RepairCounters counters) {}

    private final Collaborators with;
    private final ParityCode code;
    private final long layer;
    private final Mode mode;
    private final @Nullable Link joiner;
    private final Consumer<RepairResult> done;
    private final HeldBuffers buffers;
    private final long endRow;
    private long nextRow;
    private int repairedBlocks;
    private int unrecoverableBlocks;

    /** A shard had no room to mend the present stripe. */
    private boolean full;

    ShardRepair(
            Collaborators with,
            long layer,
            ByteRange onShards,
            Mode mode,
            @Nullable Link joiner,
            Consumer<RepairResult> done) {
        super(
                onShards.start() * with.code().dataShards(),
                onShards.end() * with.code().dataShards(),
                true);
        this.with = with;
        this.code = with.code();
        this.layer = layer;
        this.mode = mode;
        this.joiner = joiner;
        this.done = done;
        buffers = new HeldBuffers(with.scope());
        nextRow = onShards.start() / BLOCK_BYTES;
        endRow = onShards.end() / BLOCK_BYTES;
    }

    void queue() {
        with.layers().pin(layer);
        with.locks().claim(this);
    }

    /** As for replicas: the room that a paused change waits for may come only with a rebuild. */
    @Override
    protected boolean passesPaused() {
        return mode != Mode.VERIFY;
    }

    @Override
    protected void granted() {
        if (joiner == null) {
            with.slots().take(this::nextStripe);
        } else {
            nextStripe();
        }
    }

    private void nextStripe() {
        buffers.release();
        with.shards().whenSettled(() -> {
            if (nextRow == endRow
                    || (joiner != null && joiner.down())
                    || !with.layers().onAllInSync(layer)) {
                finish();
            } else {
                fetch(twinOfJoiner().map(List::of).orElseGet(with.shards()::inSync));
            }
        });
    }

    /** The shard that a moving joiner replaces. Copying that takes one read, and not k. */
    private Optional<Link> twinOfJoiner() {
        return with.shards().inSync().stream()
                .filter(shard -> joiner != null && Stripe.columnOf(shard) == Stripe.columnOf(joiner))
                .findFirst();
    }

    private void fetch(List<Link> sources) {
        int rows = (int) Math.min(STRIPE_ROWS, endRow - nextRow);
        Stripe stripe = new Stripe(code, buffers, nextRow, rows);
        Stripe ofJoiner = new Stripe(code, buffers, nextRow, rows);
        Countdown answers = new Countdown(() -> {
            if (!sources.stream().allMatch(Link::up) || (joiner != null && joiner.down())) {
                nextStripe();
            } else if (joiner == null || sources.size() > 1) {
                mend(sources, stripe, ofJoiner);
            } else if (stripe.anyUnsound()) {
                with.shards().whenSettled(() -> fetch(with.shards().inSync()));
            } else {
                copy(sources.getFirst(), stripe, joiner, ofJoiner);
            }
        });
        stripe.fetch(sources, layer, answers.step());
        ofJoiner.fetch(
                joiner != null && mode == Mode.CATCH_UP ? List.of(joiner) : List.of(), Request.HEAD, answers.step());
        answers.start();
    }

    private void copy(Link twin, Stripe stripe, Link sink, Stripe ofSink) {
        ShardWriter.Round round = with.writer().round(_ -> endStripe(stripe));
        BlockChanges changes = changesTo(sink, round);
        for (int row = 0; row < stripe.rows(); row++) {
            Cell cell = stripe.cell(twin, row);
            put(changes, nextRow + row, ofSink.cell(sink, row), cell.bytes(), cell.state() == BlockState.HOLE);
        }
        changes.send();
        round.end();
    }

    private void mend(List<Link> sources, Stripe stripe, Stripe ofJoiner) {
        List<RowPlan> plans = IntStream.range(0, stripe.rows())
                .mapToObj(row -> plan(stripe.cells(row)))
                .toList();
        List<ByteRange> halfUnmapped = IntStream.range(0, stripe.rows())
                .filter(row -> plans.get(row) instanceof RowPlan.Unmapped
                        && sources.stream()
                                .anyMatch(shard -> stripe.cell(shard, row).state() != BlockState.HOLE))
                .mapToObj(row -> new ByteRange((nextRow + row) * BLOCK_BYTES, (nextRow + row + 1) * BLOCK_BYTES))
                .toList();
        ShardWriter.Round round = with.writer().round(noSpace -> {
            if (noSpace && mode == Mode.RECONCILE && !full) {
                full = true;
                nextStripe();
            } else {
                finishUnmaps(halfUnmapped, stripe);
            }
        });
        sources.forEach(shard -> mendShard(shard, stripe, plans, round));
        if (joiner != null) {
            mendShard(joiner, ofJoiner, plans, round);
        }
        for (RowPlan plan : plans) {
            if (plan instanceof RowPlan.Lost lost) {
                unrecoverableBlocks += Collections.frequency(lost.blocks().subList(0, code.dataShards()), null);
            }
        }
        round.end();
    }

    /** Without room to write a half unmapped row's parity again, the unmap is finished instead. */
    private RowPlan plan(@Nullable Cell[] cells) {
        return full && RowPlan.hasParityHole(code, cells)
                ? new RowPlan.Unmapped()
                : RowPlan.of(code, cells, mode == Mode.RECONCILE);
    }

    private void mendShard(Link shard, Stripe has, List<RowPlan> plans, ShardWriter.Round round) {
        int column = Stripe.columnOf(shard);
        BlockChanges changes = changesTo(shard, round);
        for (int row = 0; row < plans.size(); row++) {
            Cell cell = has.cell(shard, row);
            switch (plans.get(row)) {
                case RowPlan.Whole(List<ByteBuffer> blocks, boolean zeros) ->
                    put(
                            changes,
                            nextRow + row,
                            cell,
                            blocks.get(column),
                            column < code.dataShards() ? ParityCode.isZeros(blocks.get(column)) : zeros);
                case RowPlan.Unmapped _ -> {
                    if (shard.equals(joiner)) {
                        put(changes, nextRow + row, cell, ParityCode.ZEROS, true);
                    }
                }
                case RowPlan.Lost lost -> {
                    ByteBuffer left = lost.blocks().get(column);
                    if (left != null) {
                        put(changes, nextRow + row, cell, left, column < code.dataShards() && ParityCode.isZeros(left));
                    } else if (shard.equals(joiner) || cell.state() != BlockState.BAD) {
                        // A joiner must not go on to serve its old block, or zeros, in place of the lost one.
                        changes.add(Op.POISON, nextRow + row, ParityCode.ZEROS);
                    }
                }
            }
        }
        changes.send();
    }

    private void put(BlockChanges changes, long row, Cell has, ByteBuffer wanted, boolean hole) {
        boolean right = has.state() == BlockState.HOLE
                ? hole
                : has.state() == BlockState.GOOD && has.bytes().equals(wanted);
        if (!right) {
            repairedBlocks++;
            changes.add(hole ? Op.UNMAP : Op.WRITE, row, wanted);
        }
    }

    private BlockChanges changesTo(Link shard, ShardWriter.Round round) {
        if (!shard.equals(joiner)) {
            return new BlockChanges(round.to(shard, layer));
        }
        return new BlockChanges((op, offset, length, data) -> {
            with.counters().addRebuilt(data.readableBytes());
            round.toJoiner(shard).send(op, offset, length, data);
        });
    }

    /** Without room, the sweep must try again, since reads rely on it. Other repairs leave it to the paused unmap. */
    private void finishUnmaps(List<ByteRange> rows, Stripe stripe) {
        with.writer().discard(layer, rows, noSpace -> {
            if (noSpace && mode == Mode.RECONCILE) {
                with.scope().schedule(ShardWriter.FULL_RETRY, this::nextStripe);
            } else {
                endStripe(stripe);
            }
        });
    }

    private void endStripe(Stripe stripe) {
        nextRow += stripe.rows();
        full = false;
        nextStripe();
    }

    private void finish() {
        with.layers().unpin(layer);
        if (joiner == null) {
            with.slots().giveBack();
        }
        with.locks().release(this);
        done.accept(new RepairResult(repairedBlocks, unrecoverableBlocks));
    }
}
