package io.stowage.volume.parity;

import io.stowage.store.BlockState;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Decides what one row should hold, from what its shards have. Pure. */
sealed interface RowPlan {
    /** A block as one shard has it. */
    record Cell(BlockState state, ByteBuffer bytes) {}

    /** All k + m blocks. A row of zeros is best kept as holes; any other must have its parity written, even if that is zeros. */
    record Whole(List<ByteBuffer> blocks, boolean zeros) implements RowPlan {}

    /** An unmap has freed parity that a missing block would need. It covered the whole row, and must be finished. */
    record Unmapped() implements RowPlan {}

    /** Too few blocks are left. Those that are stay, and the others are null. */
    record Lost(List<@Nullable ByteBuffer> blocks) implements RowPlan {}

    /**
     * Plans a row.
     *
     * @param cells by column; null where no shard has answered
     * @param acceptUnsure if the sound blocks are too few, take those whose checksum a power cut may have left stale
     */
    static RowPlan of(ParityCode code, @Nullable Cell[] cells, boolean acceptUnsure) {
        @Nullable ByteBuffer[] found = usable(code, cells, false);
        @Nullable ByteBuffer[] row = found.clone();
        if (!code.decode(row)) {
            found = usable(code, cells, acceptUnsure);
            row = found.clone();
            if (!code.decode(row)) {
                return hasParityHole(code, cells) ? new Unmapped() : new Lost(Arrays.asList(found));
            }
        }
        code.encode(row);
        List<ByteBuffer> blocks = Arrays.stream(withoutOneWrongBlock(code, found, row))
                .map(Objects::requireNonNull)
                .toList();
        return new Whole(blocks, blocks.stream().allMatch(ParityCode::isZeros));
    }

    static boolean hasParityHole(ParityCode code, @Nullable Cell[] cells) {
        return Arrays.stream(cells, code.dataShards(), code.columns())
                .anyMatch(cell -> cell != null && cell.state == BlockState.HOLE);
    }

    /** A hole in the parity says nothing of the data, since an unmap frees the parity first. */
    private static @Nullable ByteBuffer[] usable(ParityCode code, @Nullable Cell[] cells, boolean acceptUnsure) {
        @Nullable ByteBuffer[] row = new ByteBuffer[cells.length];
        for (int column = 0; column < cells.length; column++) {
            Cell cell = cells[column];
            if (cell != null
                    && switch (cell.state) {
                        case GOOD -> true;
                        case HOLE -> column < code.dataShards();
                        case UNSURE -> acceptUnsure;
                        case BAD -> false;
                    }) {
                row[column] = cell.bytes;
            }
        }
        return row;
    }

    /** If both parity blocks disagree with the data, they may agree on which data block is wrong. Otherwise the data wins. */
    private static @Nullable ByteBuffer[] withoutOneWrongBlock(
            ParityCode code, @Nullable ByteBuffer[] found, @Nullable ByteBuffer[] encoded) {
        int p = code.dataShards();
        if (code.parityShards() < 2 || Arrays.asList(found).contains(null) || Objects.equals(found[p], encoded[p])) {
            return encoded;
        }
        for (int suspect = 0; suspect < p; suspect++) {
            @Nullable ByteBuffer[] row = found.clone();
            row[suspect] = null;
            code.decode(row);
            code.encode(row);
            if (Objects.equals(row[p + 1], found[p + 1])) {
                return row;
            }
        }
        return encoded;
    }
}
