package io.stowage.replica;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.protocol.Generations;
import io.stowage.protocol.v1.LastRevert;
import io.stowage.protocol.v1.ReplicaLabel;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LabelMergeTest {
    @ParameterizedTest
    @CsvSource({"7, 9, 9", "9, 7, 9", "9, 0, 9"})
    void theGenerationNeverFalls(long stored, long sent, long merged) {
        ReplicaLabel label = LabelMerge.of(
                label(1).setGeneration(stored).build(),
                label(2).setGeneration(sent).build());

        assertThat(label).isEqualTo(label(2).setGeneration(merged).build());
    }

    @ParameterizedTest
    @CsvSource({"0", "3"})
    void aNewRecordDoesNotMakeALabelWithoutAGenerationLookRecent(long storedCommits) {
        ReplicaLabel stored = label(storedCommits).build();

        ReplicaLabel merged = LabelMerge.of(stored, label(8).build());

        assertThat(Generations.of(merged)).isBetween(Generations.of(stored), Generations.next(0, storedCommits));
    }

    @Test
    void itKnowsTheHighestGenerationOfEachMemberAndNoneOfFormerOnes() {
        ReplicaLabel stored = label(1).putAllMemberGenerations(Map.of("a", 5L, "b", 5L, "former", 5L))
                .build();
        ReplicaLabel sent =
                label(2).putAllMemberGenerations(Map.of("a", 4L, "b", 6L)).build();

        assertThat(LabelMerge.of(stored, sent).getMemberGenerationsMap()).isEqualTo(Map.of("a", 5L, "b", 6L));
    }

    @Test
    void theReplicaGoesOnNeedingItsFeatures() {
        ReplicaLabel stored =
                label(1).addNeededFeatures("old").addNeededFeatures("both").build();
        ReplicaLabel sent =
                label(2).addNeededFeatures("both").addNeededFeatures("new").build();

        assertThat(LabelMerge.of(stored, sent).getNeededFeaturesList()).containsExactlyInAnyOrder("old", "both", "new");
    }

    @Test
    void onlyTheReplicaSetsItsLastRevert() {
        LastRevert done = LastRevert.newBuilder().setSerial(1).build();
        ReplicaLabel sent =
                label(2).setLastRevert(LastRevert.newBuilder().setSerial(2)).build();

        assertThat(LabelMerge.of(label(1).setLastRevert(done).build(), sent).getLastRevert())
                .isEqualTo(done);
        assertThat(LabelMerge.of(label(1).build(), sent).hasLastRevert()).isFalse();
    }

    private static ReplicaLabel.Builder label(long targetCommits) {
        ReplicaLabel.Builder label = ReplicaLabel.newBuilder();
        var record = label.getRecordBuilder().setTargetCommits(targetCommits);
        for (String id : new String[] {"a", "b", "c"}) {
            record.addMembersBuilder().setReplicaId(id);
        }
        return label;
    }
}
