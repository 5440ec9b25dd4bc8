package io.stowage.operator.backup;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.crds.BackupMarks;
import io.stowage.crds.BackupPlace;
import io.stowage.crds.BackupPolicy;
import io.stowage.crds.BackupPolicySpec;
import io.stowage.crds.BackupPolicyStatus;
import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.Retention;
import io.stowage.crds.VolumeSelector;
import io.stowage.protocol.v1.BackupJob;
import io.stowage.protocol.v1.CopyReport;
import io.stowage.protocol.v1.CopyResult;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** An hourly policy that keeps its snapshots for five hours, while clocks jump. */
class PolicyClockTest {
    private static final Duration HOUR = Duration.ofHours(1);
    private static final Duration YEAR = Duration.ofDays(365);

    private final BackupFixture fixture = new BackupFixture();

    @ParameterizedTest
    @CsvSource({"365,1,false", "365,3,true", "365,1,true", "-365,1,false", "-20000,3,true"})
    void aJumpRemovesNothingAndStopsNothing(int days, int wrongHours, boolean restart) {
        start(null);
        passHours(3);
        assertThat(status().message()).isEmpty();

        setClock(Duration.ofDays(days), restart);
        assertThat(sequences()).contains(1, 2, 3, 4);
        assertThat(status().message()).contains("the operator's clock jumped " + (days > 0 ? "ahead" : "back"));
        passHours(wrongHours);

        List<Integer> before = sequences();
        setClock(Duration.ZERO, restart);
        assertThat(sequences()).containsAll(before);
        assertThat(status().clockProblem()).contains("jumped " + (days > 0 ? "back" : "ahead"));
        passHours(23);
        assertThat(sequences()).hasSize(5).endsWith(1 + 3 + wrongHours + 23 + 1);
        assertThat(status().clockProblem()).isNotEmpty();
        passHours(1);
        assertThat(status().message()).isEmpty();
    }

    @Test
    void afterALongOutageSnapshotsExpireInDueCourse() {
        start(null);
        passHours(3);

        fixture.restartOperator();
        fixture.after(Duration.ofDays(60));
        assertThat(sequences()).containsExactly(1, 2, 3, 4, 5);
        assertThat(status().message()).endsWith("or no operator ran in between");
        passHours(5);
        assertThat(sequences()).containsExactly(6, 7, 8, 9, 10);
    }

    @Test
    void uptimeSurvivesRestartsWhileNoSnapshotIsTaken() {
        start(null);
        passHours(1);
        fixture.store.volumes().delete("data");
        for (int hour = 1; hour <= 4; hour++) {
            assertThat(sequences()).containsExactly(1, 2);
            fixture.restartOperator();
            fixture.settle();
            passHours(1);
        }
        assertThat(sequences()).containsExactly(2);
        assertThat(status().clockProblem()).isEmpty();
    }

    @Test
    void aPolicyThatIsMadeAgainGoesOnFromItsSnapshots() {
        start(null);
        passHours(3);
        BackupPolicySpec spec = fixture.policies.get("p").orElseThrow().getSpec();
        fixture.policies.delete("p");
        fixture.policies.create(BackupPolicy.of("p", spec));
        fixture.settle();

        passHours(2);
        assertThat(sequences()).containsExactly(2, 3, 4, 5, 6);
    }

    @ParameterizedTest
    @CsvSource({"365,2", "-365,2", "0,1"})
    void snapshotsOfTheFirstReleaseSurviveAJump(int days, int newSnapshots) {
        start(null);
        passHours(3);
        for (BlockSnapshot snapshot : fixture.store.snapshots().list()) {
            BlockSnapshot old = snapshot.withStatus(snapshot.status());
            BackupMarks.set(old, PolicySnapshot.UPTIME, "");
            fixture.store.snapshots().update(old);
        }
        BackupPolicy policy = fixture.policies.get("p").orElseThrow();
        fixture.policies.updateStatus(
                policy.with(policy.getSpec(), policy.status().withClock(null)));

        setClock(Duration.ofDays(days), true);
        passHours(1);
        assertThat(sequences()).hasSize(4 + newSnapshots);

        setClock(Duration.ZERO, false);
        passHours(4);
        assertThat(sequences()).doesNotContain(1, 2, 3, 4);
    }

    @Test
    void aJobHasWhatTheAgentNeedsInPlaceOfItsClockAndAWrongOneIsNamed() {
        start(BackupFixture.DIRECTORY);
        finishCopy(YEAR);
        assertThat(status().message())
                .isEqualTo("at the last backup, the clock of node-1 was 365 days ahead of the operator's");

        passHours(1);
        BackupJob job = fixture.jobs.fetch(fixture.task("data")).getBackup();
        assertThat(job.getPolicyUptimeMillis()).isEqualTo(HOUR.toMillis());
        assertThat(job.getSnapshotSerial()).isEqualTo(2);
        assertThat(job.getNowUnixMillis()).isEqualTo(fixture.now.toEpochMilli());
        finishCopy(Duration.ofSeconds(-30));
        assertThat(status().message()).isEmpty();
    }

    @Test
    void aGatewayWhoseClockDiffersFromThePlannersIsNamed() {
        start(null);
        BlockSnapshot taken = fixture.store.snapshots().list().getFirst();
        BlockSnapshot askedLater = taken.withStatus(taken.status());
        BackupMarks.set(
                askedLater, PolicySnapshot.ASKED_AT, fixture.now.plus(YEAR).toString());
        fixture.store.snapshots().update(askedLater);

        fixture.settle();

        assertThat(status().clockProblem()).contains("clock is or was wrong", taken.name());
    }

    private void start(BackupPlace destination) {
        fixture.now = Instant.parse("2026-12-01T00:00:00Z");
        fixture.store.volumes().create(BlockVolume.of("data", BlockVolumeSpec.of(1 << 20, 1)));
        fixture.policies.create(BackupPolicy.of(
                "p", new BackupPolicySpec(VolumeSelector.ALL, "1h", new Retention(0, "5h", 0), destination, "")));
        fixture.settle();
    }

    private void setClock(Duration error, boolean restart) {
        fixture.clockError = error;
        if (restart) {
            fixture.restartOperator();
        }
        fixture.settle();
    }

    private void passHours(int hours) {
        for (int hour = 0; hour < hours; hour++) {
            fixture.after(HOUR);
        }
    }

    private void finishCopy(Duration agentAhead) {
        fixture.report(
                "data",
                CopyReport.newBuilder()
                        .setResult(CopyResult.newBuilder()
                                .setBackup("manifests/id")
                                .setClockAheadSeconds(agentAhead.toSeconds())));
        fixture.settle();
    }

    private List<Integer> sequences() {
        return fixture.snapshots().stream()
                .map(name -> Integer.parseInt(name.substring(name.lastIndexOf('-') + 1)))
                .sorted()
                .toList();
    }

    private BackupPolicyStatus status() {
        return fixture.policies.get("p").orElseThrow().status();
    }
}
