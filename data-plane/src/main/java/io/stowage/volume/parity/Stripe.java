package io.stowage.volume.parity;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.netty.buffer.ByteBuf;
import io.stowage.loop.Countdown;
import io.stowage.store.BlockState;
import io.stowage.volume.link.BlockSurveys;
import io.stowage.volume.link.Link;
import io.stowage.volume.parity.RowPlan.Cell;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Consecutive rows, as far as some shards have given them. Row 0 is the first of the stripe. */
final class Stripe {
    private record Column(List<BlockState> states, ByteBuf data) {}

    private final ParityCode code;
    private final HeldBuffers buffers;
    private final long firstRow;
    private final int rows;
    private final Map<Link, Column> answers = new LinkedHashMap<>();

    Stripe(ParityCode code, HeldBuffers buffers, long firstRow, int rows) {
        this.code = code;
        this.buffers = buffers;
        this.firstRow = firstRow;
        this.rows = rows;
    }

    static int columnOf(Link shard) {
        return shard.member().getShard() - 1;
    }

    long firstRow() {
        return firstRow;
    }

    int rows() {
        return rows;
    }

    /** Adds the blocks of these shards, except of those whose link goes down. */
    void fetch(List<Link> shards, long layer, Runnable next) {
        Countdown fetched = new Countdown(next);
        for (Link shard : shards) {
            Runnable answered = fetched.step();
            BlockSurveys.data(shard, layer, firstRow * BLOCK_BYTES, rows * BLOCK_BYTES, survey -> {
                if (survey != null) {
                    answers.put(
                            shard,
                            new Column(
                                    IntStream.range(0, rows)
                                            .mapToObj(survey::state)
                                            .toList(),
                                    buffers.hold(survey.data(0, rows))));
                }
                answered.run();
            });
        }
        fetched.start();
    }

    boolean has(Link shard) {
        return answers.containsKey(shard);
    }

    /** Whether some answer has a block that is neither good nor a hole. */
    boolean anyUnsound() {
        return answers.values().stream()
                .anyMatch(
                        column -> column.states.contains(BlockState.BAD) || column.states.contains(BlockState.UNSURE));
    }

    /** A shard that was not fetched has holes. */
    Cell cell(Link shard, int row) {
        Column column = answers.get(shard);
        return column == null ? new Cell(BlockState.HOLE, ParityCode.ZEROS) : cell(column, row);
    }

    private static Cell cell(Column column, int row) {
        BlockState state = column.states.get(row);
        return new Cell(
                state,
                state == BlockState.HOLE
                        ? ParityCode.ZEROS
                        : column.data.nioBuffer(row * BLOCK_BYTES, BLOCK_BYTES).slice());
    }

    /** By column, the best block that any answer has. */
    @Nullable
    Cell[] cells(int row) {
        @Nullable Cell[] cells = new Cell[code.columns()];
        answers.forEach((shard, column) -> {
            Cell other = cells[columnOf(shard)];
            if (other == null
                    || other.state() == BlockState.BAD
                    || (!isSound(other.state()) && isSound(column.states.get(row)))) {
                cells[columnOf(shard)] = cell(column, row);
            }
        });
        return cells;
    }

    static boolean isSound(BlockState state) {
        return state == BlockState.GOOD || state == BlockState.HOLE;
    }

    /** Whether each row has these columns, or enough others to compute them. */
    boolean yields(int columns) {
        for (int row = 0; row < rows; row++) {
            int sound = soundColumns(row);
            if ((sound & columns) != columns && Integer.bitCount(sound) < code.dataShards()) {
                return false;
            }
        }
        return true;
    }

    private int soundColumns(int row) {
        int sound = 0;
        for (Map.Entry<Link, Column> answer : answers.entrySet()) {
            sound |= isSound(answer.getValue().states.get(row)) ? 1 << columnOf(answer.getKey()) : 0;
        }
        return sound;
    }

    /** A consistent row's blocks by column. Of the wanted data columns, only those that are lost are null. */
    @Nullable
    ByteBuffer[] read(int row, int wanted) {
        @Nullable Cell[] cells = cells(row);
        @Nullable ByteBuffer[] blocks = new ByteBuffer[cells.length];
        Arrays.setAll(
                blocks,
                column -> cells[column] instanceof Cell(BlockState state, ByteBuffer bytes) && isSound(state)
                        ? bytes
                        : null);
        if ((soundColumns(row) & wanted) != wanted) {
            code.decode(blocks);
        }
        return blocks;
    }
}
