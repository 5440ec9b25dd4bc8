package io.stowage.node;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.metrics.HandClock;
import io.stowage.protocol.v1.ReplicaAssignment;
import io.stowage.protocol.v1.ReplicaAssignment.Standing;
import io.stowage.protocol.v1.VolumeDescription;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReadinessTest {
    private final HandClock clock = new HandClock();
    private List<Readiness.Replica> replicas = List.of();
    private List<String> opening = List.of();
    private final Readiness readiness = new Readiness(clock);

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            # standing  | target | pool  | stream | label | at first                  | a day later
            IN_SYNC     | ''     | true  | false  | true  | ''                        | ''
            IN_SYNC     | b      | true  | true   | true  | ''                        | ''
            IN_SYNC     | b      | true  | false  | true  | waits for its target on b | ''
            IN_SYNC     | b      | true  | true   | false | is being rebuilt          | is being rebuilt
            IN_SYNC     | ''     | false | false  | false | not in an open pool       | not in an open pool
            BEHIND      | ''     | true  | false  | true  | has not begun             | has not begun
            BEHIND      | b      | true  | true   | false | is being rebuilt          | is being rebuilt
            NOT_AWAITED | b      | false | false  | false | ''                        | ''
            """)
    void waitsOnlyForWhatProtectsData(
            Standing standing,
            String target,
            boolean pool,
            boolean stream,
            boolean label,
            String atFirst,
            String later) {
        replicas = List.of(new Readiness.Replica(assignment(standing, target), pool, stream, label));

        assertNotReadyReason(atFirst);
        clock.advance(Duration.ofDays(1));
        assertNotReadyReason(later);
    }

    @Test
    void staysReadyWhenAReplicaFallsBehindLater() {
        assertNotReadyReason("");
        replicas = List.of(behind());
        assertNotReadyReason("");
    }

    @Test
    void aVolumeThatNeverOpensHoldsItUpOnlyForAWhile() {
        opening = List.of("data");
        assertNotReadyReason("volume data is opening");
        clock.advance(Readiness.TARGET_WAIT_MAX);
        assertNotReadyReason("");
    }

    @Test
    void namesOnlyTheFirstOfManyReplicas() {
        replicas = Collections.nCopies(500, behind());
        assertThat(readiness.notReadyReason(replicas, opening))
                .startsWith("the replica of data ")
                .endsWith("and 495 more");
    }

    private void assertNotReadyReason(String expected) {
        assertThat(readiness.notReadyReason(replicas, opening))
                .contains(expected)
                .matches(text -> text.isEmpty() == expected.isEmpty());
    }

    private static Readiness.Replica behind() {
        return new Readiness.Replica(assignment(Standing.BEHIND, ""), true, false, false);
    }

    private static ReplicaAssignment assignment(Standing standing, String target) {
        return ReplicaAssignment.newBuilder()
                .setVolume(VolumeDescription.newBuilder().setName("data"))
                .setStanding(standing)
                .setTargetNode(target)
                .build();
    }
}
