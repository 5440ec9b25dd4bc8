package io.stowage.volume.repair;

import static io.stowage.volume.repair.RepairPlan.Action.COPY;
import static io.stowage.volume.repair.RepairPlan.Action.POISON;
import static io.stowage.volume.repair.RepairPlan.Action.UNMAP;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.replica.BlockSurvey;
import io.stowage.replica.MalformedFrameException;
import io.stowage.volume.repair.RepairPlan.Run;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A replica is a string with a character for each block: a letter is data, "_" a hole, "?" unsure and "!" bad. */
class RepairPlanTest {
    @Test
    void equalReplicasNeedNothing() throws Exception {
        assertThat(plan(3, false, "ab_", "ab_", "ab_").runs()).isEmpty();
    }

    @Test
    void theFirstSoundCopyWinsAndNeighboursMerge() throws Exception {
        assertThat(plan(2, false, "aab_!", "xxbcd").runs())
                .containsExactly(
                        new Run(COPY, 0, 0b10, 0, 2), new Run(UNMAP, 0, 0b10, 3, 1), new Run(COPY, 1, 0b01, 4, 1));
    }

    @Test
    void twoReplicasThatAgreeOutvoteOneThatWentBackInTime() throws Exception {
        assertThat(plan(3, false, "a_c", "xyc", "xyz").runs())
                .containsExactly(new Run(COPY, 1, 0b001, 0, 2), new Run(COPY, 0, 0b100, 2, 1));
    }

    @Test
    void anUnsureCopyIsTakenOnlyAfterAPowerCutAndOnlyAsALastResort() throws Exception {
        assertThat(plan(2, true, "??", "a!").runs())
                .containsExactly(new Run(COPY, 1, 0b01, 0, 1), new Run(COPY, 0, 0b11, 1, 1));
        assertThat(plan(2, false, "?", "!").unrecoverableBlocks()).isOne();
    }

    @Test
    void aJoinerIsNeverASourceAndLearnsOfALostBlock() throws Exception {
        RepairPlan plan = plan(1, false, "!!!", "a_!");

        assertThat(plan.runs()).containsExactly(new Run(POISON, 0, 0b10, 0, 3));
        assertThat(plan.unrecoverableBlocks()).isEqualTo(3);
    }

    private static RepairPlan plan(int sources, boolean acceptUnsure, String... replicas)
            throws MalformedFrameException {
        List<BlockSurvey> surveys = new ArrayList<>();
        for (String blocks : replicas) {
            ByteBuf payload = Unpooled.buffer();
            blocks.chars().forEach(block -> payload.writeByte(Math.abs("_ ?!".indexOf(block))));
            blocks.chars().forEach(block -> payload.writeLong(block).writeLong(0));
            surveys.add(BlockSurvey.ofDigests(payload, blocks.length()));
        }
        return new RepairPlan(surveys, sources, replicas[0].length(), acceptUnsure, (_, _) -> false);
    }
}
