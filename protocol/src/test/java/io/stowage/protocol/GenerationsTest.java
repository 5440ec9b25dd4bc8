package io.stowage.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.protocol.v1.ReplicaLabel;
import io.stowage.protocol.v1.VolumeRecord;
import org.junit.jupiter.api.Test;

class GenerationsTest {
    private static final long FIRST = Generations.next(0, 7);

    @Test
    void aLaterCommitOvertakesAllEarlierRaises() {
        assertThat(FIRST).isEqualTo(7_000_000_001L);
        assertThat(Generations.next(FIRST, 7)).isEqualTo(7_000_000_002L);
        assertThat(Generations.next(FIRST + 86_400, 8)).isEqualTo(8_000_000_001L);
    }

    @Test
    void onlyAGenerationFromTheLiveRecordsHistoryShowsThatATargetWentBack() {
        assertThat(Generations.issuedAfter(FIRST + 1, FIRST, 7)).isTrue();
        assertThat(Generations.issuedAfter(Generations.next(0, 9), FIRST, 9)).isTrue();
        assertThat(Generations.issuedAfter(Generations.next(0, 9), FIRST, 8)).isFalse();
        assertThat(Generations.issuedAfter(FIRST, FIRST, 7)).isFalse();
        assertThat(Generations.issuedAfter(FIRST, 0, 7)).isFalse();
    }

    @Test
    void aLabelOfTheFirstReleaseIsAsRecentAsItsRecordAndWasIssuedByNoTarget() {
        long generation = Generations.of(ReplicaLabel.newBuilder()
                .setRecord(VolumeRecord.newBuilder().setTargetCommits(8))
                .build());
        assertThat(generation).isEqualTo(8_000_000_000L);
        assertThat(Generations.issuedAfter(generation, FIRST, 8)).isFalse();
    }
}
