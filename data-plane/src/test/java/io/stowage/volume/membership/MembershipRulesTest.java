package io.stowage.volume.membership;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.protocol.v1.Member;
import io.stowage.protocol.v1.Peer;
import io.stowage.protocol.v1.VolumeRecord;
import io.stowage.volume.membership.MembershipRules.Boot;
import io.stowage.volume.membership.MembershipRules.Facts;
import io.stowage.volume.membership.MembershipRules.Step;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MembershipRulesTest {
    /** Down to the blank line, each row also has the causes of the rows below it, which shows their order. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            # went back | lost writes | in sync | up | caught up | boot | label stored | step
            true  | true  | 3 | 0 | true  | UNRECORDED  | false | HALT
            false | true  | 3 | 0 | true  | UNRECORDED  | false | FAIL_ATTACHMENT
            false | false | 3 | 0 | true  | UNRECORDED  | false | REOPEN
            false | false | 3 | 2 | true  | UNRECORDED  | false | DROP
            false | false | 3 | 3 | true  | UNRECORDED  | false | ADMIT
            false | false | 3 | 3 | false | UNRECORDED  | false | RECORD_BOOT
            false | false | 3 | 3 | false | RECORDED    | false | STORE_LABEL
            false | false | 3 | 3 | false | RECORDED    | true  | START_SERVING
            false | false | 3 | 3 | false | NOT_AWAITED | true  | IDLE

            true  | false | 3 | 3 | false | NOT_AWAITED | true  | HALT
            false | true  | 3 | 3 | false | NOT_AWAITED | true  | FAIL_ATTACHMENT
            false | false | 1 | 0 | false | NOT_AWAITED | true  | REOPEN
            false | false | 3 | 1 | false | NOT_AWAITED | true  | DROP
            false | false | 1 | 1 | true  | NOT_AWAITED | true  | ADMIT
            false | false | 1 | 1 | false | NOT_AWAITED | false | STORE_LABEL
            """)
    void theFirstRuleThatAppliesWins(
            boolean wentBack,
            boolean lostWrites,
            int inSync,
            int up,
            boolean caughtUp,
            Boot boot,
            boolean labelStored,
            Step step) {
        assertThat(MembershipRules.next(new Facts(wentBack, lostWrites, inSync, up, caughtUp, boot, labelStored)))
                .isEqualTo(step);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            # fate | others suffice | replaced | dismissed
            STAY   | true           | true     | false
            GONE   | true           | false    | true
            GONE   | false          | false    | false
            RETIRE | true           | true     | true
            RETIRE | true           | false    | false
            """)
    void aWorkingReplicaIsDismissedOnlyIfOthersStandInForIt(
            Peer.Fate fate, boolean othersSuffice, boolean replaced, boolean dismissed) {
        assertThat(MembershipRules.reasonToDismiss(fate, othersSuffice, replaced)
                        .isPresent())
                .isEqualTo(dismissed);
    }

    @Test
    void anIncarnationGoesOnWhenThePlannerAddsAMember() {
        assertThat(mayContinue(inSync("b", "a").addMembers(Member.newBuilder().setReplicaId("c"))))
                .isTrue();
    }

    @Test
    void anIncarnationEndsWhenSomebodyElseHasDecidedAboutTheVolume() {
        VolumeRecord.Builder failed = inSync("a", "b");
        failed.getAttachmentBuilder().setFailed(true);
        assertThat(List.of(
                        inSync("a"),
                        inSync("a", "c"),
                        inSync("a", "b", "c"),
                        inSync("a", "b").setHalted("restored"),
                        inSync("a", "b").addNeededFeatures("later"),
                        failed))
                .noneMatch(MembershipRulesTest::mayContinue);
    }

    private static boolean mayContinue(VolumeRecord.Builder newer) {
        return MembershipRules.mayContinue(inSync("a", "b").build(), newer.build(), List.of("a", "b"));
    }

    private static VolumeRecord.Builder inSync(String... replicaIds) {
        VolumeRecord.Builder record = VolumeRecord.newBuilder();
        for (String id : replicaIds) {
            record.addMembers(Member.newBuilder().setReplicaId(id).setInSync(true));
        }
        return record;
    }
}
