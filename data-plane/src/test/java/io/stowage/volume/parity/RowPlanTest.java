package io.stowage.volume.parity;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.store.BlockState;
import io.stowage.volume.parity.RowPlan.Cell;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RowPlanTest {
    private static final ParityCode CODE = new ParityCode(4, 2);

    private final Random random = new Random(1);
    private final ByteBuffer[] row = {
        Rows.block(random), Rows.block(random), Rows.block(random), Rows.block(random), null, null
    };

    /** A letter for each shard: Good, Bad, Unsure, a Hole, Wrong with a good checksum, unsure and Rotten, or - for absent. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            # shards | after a power cut | plan
            GGGGGG   | false | Whole
            B-GGGG   | false | Whole
            GWGGGG   | false | Whole
            GGGGWG   | false | Whole
            GGGGGW   | false | Whole
            GGGGHH   | false | Whole
            -GGGHG   | false | Whole
            RRGGGG   | true  | Whole
            UUUUUU   | true  | Whole
            UURUUU   | true  | Whole
            UUUGGG   | false | Lost
            BBBGGG   | true  | Lost
            B-GG-G   | false | Lost
            --GGHG   | true  | Unmapped
            -GHGHH   | true  | Unmapped
            """)
    void aRowIsMendedAsFarAsItsShardsAllow(String shards, boolean acceptUnsure, String expected) {
        CODE.encode(row);
        Cell[] cells = new Cell[row.length];
        Arrays.setAll(cells, column -> switch (shards.charAt(column)) {
            case 'G' -> new Cell(BlockState.GOOD, row[column]);
            case 'W' -> new Cell(BlockState.GOOD, Rows.block(random));
            case 'U' -> new Cell(BlockState.UNSURE, row[column]);
            case 'R' -> new Cell(BlockState.UNSURE, Rows.block(random));
            case 'B' -> new Cell(BlockState.BAD, ParityCode.ZEROS);
            case 'H' -> new Cell(BlockState.HOLE, ParityCode.ZEROS);
            default -> null;
        });

        RowPlan plan = RowPlan.of(CODE, cells, acceptUnsure);

        assertThat(plan.getClass().getSimpleName()).isEqualTo(expected);
        if (plan instanceof RowPlan.Whole whole) {
            assertThat(whole.blocks()).containsExactly(row);
        } else if (plan instanceof RowPlan.Lost lost) {
            assertThat(lost.blocks().get(3)).isEqualTo(row[3]);
        }
    }
}
