package io.stowage.operator.backup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stowage.crds.BackupMarks;
import io.stowage.crds.BackupPlace;
import io.stowage.crds.BackupPolicy;
import io.stowage.crds.BackupPolicySpec;
import io.stowage.crds.BackupPolicyStatus;
import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.Retention;
import io.stowage.crds.Schedule;
import io.stowage.crds.VolumeSelector;
import io.stowage.protocol.v1.CopyReport;
import io.stowage.protocol.v1.CopyResult;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class PolicyTest {
    private static final Duration HOUR = Duration.ofHours(1);

    private final BackupFixture fixture = new BackupFixture();

    private void start(String schedule, Retention retention, BackupPlace destination) {
        fixture.store.volumes().create(BlockVolume.of("data", BlockVolumeSpec.of(1 << 20, 1)));
        fixture.policies.create(
                BackupPolicy.of("p", new BackupPolicySpec(VolumeSelector.ALL, schedule, retention, destination, "")));
        fixture.settle();
    }

    private List<String> sequences() {
        return fixture.snapshots().stream()
                .map(name -> name.substring(name.lastIndexOf('-') + 1))
                .toList();
    }

    private BackupPolicyStatus status() {
        return fixture.policies.get("p").orElseThrow().status();
    }

    private void finishCopy(String id) {
        fixture.report(
                "data",
                CopyReport.newBuilder().setResult(CopyResult.newBuilder().setBackup("manifests/" + id)));
        fixture.settle();
    }

    @Test
    void itKeepsTheCountAndMakesUpMissedTimesOnce() {
        start("1h", new Retention(2, "", 0), null);
        fixture.store.snapshots().create(BlockSnapshot.of("z-mine", "data"));
        assertThat(fixture.settle().lookAgain()).contains(Instant.parse("2026-12-01T01:00:00Z"));
        fixture.after(HOUR);
        fixture.after(HOUR.multipliedBy(50));
        assertThat(sequences()).containsExactly("2", "3", "mine");
        assertThat(BackupMarks.tasks(fixture.volume("data"))).isEmpty();
    }

    @Test
    void aRefusedSnapshotIsReportedAndCostsNoOlderOne() {
        start("1h", new Retention(1, "", 0), null);
        fixture.refusal = "the limit is reached";
        fixture.after(HOUR);
        fixture.after(HOUR);
        assertThat(status().message()).isEqualTo("data: its snapshot failed: the limit is reached");
        assertThat(sequences()).containsExactly("1", "3");

        fixture.refusal = "";
        fixture.after(HOUR);
        assertThat(status().message()).isEmpty();
        assertThat(sequences()).containsExactly("4");
    }

    @Test
    void ageSparesTheNewest() {
        start("1h", new Retention(0, "90m", 0), null);
        fixture.after(HOUR);
        fixture.policies.edit(
                "p",
                live -> live.with(
                        new BackupPolicySpec(
                                VolumeSelector.ALL, "never", live.getSpec().retention(), null, ""),
                        live.status()));
        assertThat(fixture.settle().lookAgain()).contains(Instant.parse("2026-12-01T01:40:00Z"));
        assertThat(sequences()).containsExactly("1", "2");
        fixture.after(HOUR.multipliedBy(9));
        assertThat(sequences()).containsExactly("2");
    }

    @Test
    void snapshotsDoNotPileUpBehindOneThatIsPending() {
        fixture.takingSnapshots = false;
        start("1h", Retention.DEFAULT, null);
        fixture.after(HOUR);
        assertThat(sequences()).containsExactly("1");
    }

    @Test
    void aSlowCopyKeepsItsSnapshotAndItsBaseAndTheNextSkipsAhead() {
        start("1h", new Retention(1, "", 0), BackupFixture.DIRECTORY);
        assertThat(fixture.jobs.fetch(fixture.task("data")).getBackup().getKeepCount())
                .isEqualTo(1);
        finishCopy("first");
        assertThat(status().lastCopyAt()).isEqualTo("2026-12-01T00:10:00Z");
        for (int i = 0; i < 3; i++) {
            fixture.after(HOUR);
        }
        fixture.report("data", CopyReport.newBuilder().setProblem("no route"));
        fixture.settle();
        assertThat(sequences()).containsExactly("1", "2", "4");
        assertThat(status().message()).isEqualTo("data: no route");

        finishCopy("second");

        assertThat(sequences()).containsExactly("2", "4");
        assertThat(fixture.task("data").getTask()).endsWith("-4");
        assertThat(status().message()).isEmpty();
        assertThat(status().volumes().getFirst().lastCopyOf()).isEqualTo("2026-12-01T01:10:00Z");
    }

    @Test
    void aRequestIsAnsweredOnceItsBackupIsCompleteAndOnlyByThePresentTarget() {
        start("never", Retention.DEFAULT, BackupFixture.DIRECTORY);
        assertThat(sequences()).isEmpty();
        fixture.policies.edit("p", live -> live.with(live.getSpec().withRequest("r"), live.status()));
        fixture.settle();
        assertThat(status().volumes().getFirst().answered()).isEmpty();
        assertThatThrownBy(() -> fixture.jobs.fetch(
                        fixture.task("data").toBuilder().setAttachmentId("a-0").build()))
                .isInstanceOf(StaleTask.class);
        assertThatThrownBy(() -> fixture.jobs.fetch(
                        fixture.task("data").toBuilder().setNode("node-2").build()))
                .isInstanceOf(StaleTask.class);
        finishCopy("first");
        assertThat(status().volumes().getFirst().answered()).isEqualTo("r");
        assertThat(BackupMarks.tasks(fixture.volume("data"))).isEmpty();
    }

    @Test
    void aSelectorNeedsEachOfItsParts() {
        BlockVolume volume = BlockVolume.of("data", BlockVolumeSpec.of(1 << 20, 1));
        BackupMarks.set(volume, BackupMarks.CLAIM, "shop/orders");
        volume.getMetadata().setLabels(Map.of("tier", "gold"));
        assertThat(new VolumeSelector(List.of("data"), List.of("shop"), List.of("shop/orders"), Map.of("tier", "gold"))
                        .matches(volume))
                .isTrue();
        assertThat(List.of(
                        new VolumeSelector(List.of("dat"), null, null, null),
                        new VolumeSelector(List.of("data"), List.of("sho"), null, null),
                        new VolumeSelector(null, null, List.of("shop/order"), null),
                        new VolumeSelector(null, null, null, Map.of("tier", "tin"))))
                .noneMatch(selector -> selector.matches(volume));
    }

    @Test
    void schedulesAreReadInUtcAndBadOnesRefused() {
        Map.of(
                        "30 2 * * *",
                        "2026-12-01T02:30:00Z",
                        " @Daily",
                        "2026-12-02T00:00:00Z",
                        "0  6 * * SUN",
                        "2026-12-06T06:00:00Z",
                        "*/20 * * * *",
                        "2026-12-01T00:20:00Z",
                        "15m",
                        "2026-12-01T00:15:00Z")
                .forEach((text, next) -> assertThat(Schedule.parse(text).after(fixture.now))
                        .as(text)
                        .contains(Instant.parse(next)));
        for (String bad : List.of("", "0s", "1y", "* * * *", "61 * * * *", "0 0 31 2 *")) {
            assertThatThrownBy(() -> Schedule.parse(bad), bad).hasMessageStartingWith("the schedule must be");
        }
    }

    @Test
    void aBadPlaceIsRefusedWithoutBeingQuoted() {
        for (BackupPlace bad : List.of(
                new BackupPlace("s3://key:hunter2@bucket", "", "", "s", ""),
                new BackupPlace("s3://bucket", "https://key:hunter2@s3.example.com", "", "s", ""),
                new BackupPlace("s3://bucket/../other", "", "", "s", ""),
                new BackupPlace("s3://bucket", "", "", "../s", ""),
                new BackupPlace("s3://bucket", "", "", "", ""),
                new BackupPlace("/backups", "", "", "s", ""),
                new BackupPlace("backups", "", "", "", ""))) {
            assertThatThrownBy(bad::validate, bad.toString())
                    .isInstanceOf(IllegalArgumentException.class)
                    .hasMessageNotContaining("hunter2");
        }
    }
}
