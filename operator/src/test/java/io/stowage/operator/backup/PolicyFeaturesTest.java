package io.stowage.operator.backup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stowage.crds.BackupMarks;
import io.stowage.crds.BackupPolicy;
import io.stowage.crds.BackupPolicySpec;
import io.stowage.crds.BackupPolicyStatus;
import io.stowage.crds.BackupRestore;
import io.stowage.crds.BackupRestoreSpec;
import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockSnapshotSpec;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.Names;
import io.stowage.crds.RangeQuery;
import io.stowage.crds.RangeQuerySpec;
import io.stowage.crds.RangeQueryStatus;
import io.stowage.crds.Retention;
import io.stowage.crds.VolumeCopies;
import io.stowage.crds.VolumeSelector;
import io.stowage.protocol.v1.CopyReport;
import io.stowage.protocol.v1.CopyResult;
import io.stowage.protocol.v1.CopyTask;
import io.stowage.protocol.v1.RangeList;
import io.stowage.resources.ResourceKind;
import io.stowage.resources.Resources;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** Claims, groups, verification, keys and deleted volumes. */
class PolicyFeaturesTest {
    private static final Duration HOUR = Duration.ofHours(1);
    private static final BackupPolicySpec HOURLY =
            new BackupPolicySpec(VolumeSelector.ALL, "1h", new Retention(1, "", 0), BackupFixture.DIRECTORY, "");

    private final BackupFixture fixture = new BackupFixture();

    private void start(BackupPolicySpec spec, String... volumes) {
        for (String volume : volumes) {
            fixture.store.volumes().create(BlockVolume.of(volume, BlockVolumeSpec.of(1 << 20, 1)));
        }
        fixture.settle();
        fixture.policies.create(BackupPolicy.of("p", spec));
        fixture.settle();
    }

    private BackupPolicyStatus status() {
        return fixture.policies.get("p").orElseThrow().status();
    }

    private List<String> tasks(String volume) {
        return BackupMarks.tasks(fixture.volume(volume));
    }

    private void finish(String volume, String warning) {
        fixture.report(
                volume,
                CopyReport.newBuilder()
                        .setResult(CopyResult.newBuilder()
                                .setBackup("manifests/id")
                                .setWarning(warning)));
        fixture.settle();
    }

    private void claim(String volume, String claim, String labels) {
        fixture.claimsByVolume.put(volume, new ClaimSource.Claim(claim, labels));
    }

    @Test
    void aPolicyFollowsTheLiveClaimAndItsLabels() {
        claim("a", "old/data", "backup=daily");
        claim("b", "shop/cache", "app=x");
        start(
                HOURLY.withSelector(
                        new VolumeSelector(List.of(), List.of("shop"), List.of(), Map.of("backup", "daily"))),
                "a",
                "b");
        assertThat(status().selected()).isZero();

        claim("a", "shop/data", "app=x,backup=daily");
        fixture.settle();
        assertThat(status().volumes()).extracting(VolumeCopies::name).containsExactly("a");
        assertThat(fixture.jobs.fetch(fixture.task("a")).getBackup().getClaim()).isEqualTo("shop/data");

        fixture.claimsByVolume.clear();
        fixture.settle();
        assertThat(status().selected()).as("while its claim is away").isOne();
    }

    @Test
    void theClaimsOfAPodFormAGroup() {
        List.of("a", "b", "c", "d").forEach(volume -> claim(volume, "shop/" + volume, ""));
        fixture.claimsOfPods.addAll(
                List.of(List.of("shop/a", "shop/b", "shop/foreign"), List.of("shop/c", "shop/b"), List.of("shop/d")));
        start(HOURLY.withGroupBy(BackupPolicySpec.Grouping.POD).withFreeze(true), "a", "b", "c", "d");

        Map<Boolean, List<BlockSnapshot>> alone = fixture.store.snapshots().list().stream()
                .collect(
                        Collectors.partitioningBy(snapshot -> snapshot.getSpec().group() == null));
        assertThat(alone.get(true))
                .extracting(BlockSnapshot::getSpec)
                .containsExactly(new BlockSnapshotSpec("d", null, true));
        assertThat(alone.get(false))
                .hasSize(3)
                .allSatisfy(member -> assertThat(member.getSpec().group().snapshots())
                        .containsExactlyInAnyOrderElementsOf(alone.get(false).stream()
                                .map(BlockSnapshot::name)
                                .toList()));
        assertThat(groupCopiedBy("a")).isNotEmpty().isEqualTo(groupCopiedBy("c"));
    }

    private String groupCopiedBy(String volume) {
        return fixture.jobs.fetch(fixture.task(volume)).getBackup().getGroup();
    }

    @Test
    void theVolumesOfAGroupSkipTheSameSnapshots() {
        start(HOURLY.withGroupBy(BackupPolicySpec.Grouping.POLICY), "quick", "slow");
        finish("quick", "");
        fixture.after(HOUR);
        fixture.after(HOUR);
        assertThat(tasks("quick")).isEmpty();

        finish("slow", "");
        assertThat(groupCopiedBy("quick")).endsWith("-3").isEqualTo(groupCopiedBy("slow"));

        fixture.report("slow", CopyReport.newBuilder().setProblem("no replica has a good copy"));
        finish("quick", "");
        fixture.after(HOUR);
        assertThat(groupCopiedBy("quick")).as("while the other fails").endsWith("-4");
    }

    @Test
    void aGroupThatFailedIsTakenAgainSoonAndAFaultedMemberIsNamed() {
        fixture.refusal = "a target did not hold its writes";
        start(HOURLY.withGroupBy(BackupPolicySpec.Grouping.POLICY), "a", "b");
        fixture.after(Duration.ofSeconds(5));
        fixture.refusal = "";
        fixture.after(Duration.ofSeconds(9));
        assertThat(tasks("a")).isEmpty();
        fixture.after(Duration.ofSeconds(1));
        assertThat(fixture.snapshots()).hasSize(2).allMatch(name -> name.endsWith("-3"));

        fixture.editStatus("b", status -> status.put("phase", "Faulted"));
        fixture.after(HOUR);
        assertThat(fixture.snapshots()).hasSize(2);
        assertThat(status().message()).isEqualTo("a: it waits for volume b of its group, which is Faulted");
    }

    @Test
    void aGroupThatWasOnlyHalfMadeIsReplaced() {
        fixture.takingSnapshots = false;
        start(HOURLY.withGroupBy(BackupPolicySpec.Grouping.POLICY), "a", "b");
        fixture.store.snapshots().delete(fixture.snapshots().getFirst());
        fixture.settle();
        assertThat(fixture.snapshots()).hasSize(1);
        fixture.after(Duration.ofMinutes(1));
        assertThat(fixture.store.snapshots().list())
                .hasSize(2)
                .allSatisfy(member ->
                        assertThat(member.getSpec().group().snapshots()).isEqualTo(fixture.snapshots()));
    }

    @Test
    void backupsAreVerifiedOnTheirScheduleAndDamageShowsUntilTheNextVerification() {
        start(HOURLY.withVerifySchedule("0 3 * * *"), "a");
        finish("a", "");
        CopyTask first = fixture.task("a");
        assertThat(fixture.jobs.fetch(first).getVerify().getVolumeName()).isEqualTo("a");
        finish("a", "the object x is missing");

        for (int hour = 1; hour < 3; hour++) {
            fixture.after(HOUR);
            finish("a", "");
            assertThat(tasks("a")).isEmpty();
            assertThat(fixture.snapshots()).hasSize(1);
            assertThat(status().message()).isEqualTo("a: the object x is missing");
            assertThat(status().volumes().getFirst().damaged()).isTrue();
        }
        fixture.after(HOUR);
        finish("a", "");
        assertThat(fixture.task("a").getTask()).startsWith("verify:").isNotEqualTo(first.getTask());
        finish("a", "");
        assertThat(status().message()).isEmpty();
        assertThat(status().volumes().getFirst().lastVerifiedAt()).isEqualTo("2026-12-01T03:10:00Z");
    }

    @Test
    void anAgentThatWouldIgnoreTheKeyGetsNoJob() {
        start(HOURLY, "a");
        CopyTask plain = fixture.task("a");
        fixture.policies.edit(
                "p",
                live -> live.with(
                        HOURLY.withDestination(BackupFixture.DIRECTORY.withKeySecretName("keys")), live.status()));
        fixture.settle();
        assertThat(tasks("a"))
                .as("the job that has no key is stopped")
                .hasSize(1)
                .doesNotContain(plain.getTask());
        assertThat(fixture.jobs.fetch(fixture.task("a")).getBackup().getPlace().getKeySecretName())
                .isEqualTo("keys");
        assertThatThrownBy(() -> fixture.jobs.fetch(
                        fixture.task("a").toBuilder().clearFeatures().build()))
                .isInstanceOf(StaleTask.class);
        fixture.settle();
        assertThat(status().message()).contains("backup-format-2, which the agent on node-1 lacks");
    }

    @Test
    void pruningSparesWhatThisClusterRestores() {
        start(HOURLY, "a");
        fixture.restores.create(BackupRestore.of(
                "copy",
                new BackupRestoreSpec(
                        BackupFixture.DIRECTORY, "a", "", "20261101-000000-000", "", 1, false, "", null)));
        assertThat(fixture.jobs.fetch(fixture.task("a")).getBackup().getSparedBackupIdsList())
                .containsExactly("20261101-000000-000");
    }

    /** Returns the name of its holder. */
    private String delete(String name) {
        BlockVolume volume = fixture.volume(name);
        BlockVolume holder =
                fixture.store.volumes().create(BlockVolume.of(Names.holderOf(volume.volumeId()), volume.getSpec()));
        fixture.store.volumes().updateStatus(holder.withStatus(volume.status()));
        BlockVolume freed = volume.withSpec(volume.getSpec());
        freed.getMetadata().setFinalizers(List.of());
        fixture.store.volumes().update(freed);
        fixture.store.volumes().delete(name);
        fixture.settle();
        return holder.name();
    }

    @Test
    void aDeletedVolumesSnapshotsExpireOnceItsUnfinishedBackupIsRemoved() {
        start(HOURLY.withRetention(new Retention(0, "1h30m", 0)), "a");
        finish("a", "");
        fixture.after(HOUR);
        String holder = delete("a");
        fixture.after(HOUR.multipliedBy(2));
        assertThat(fixture.snapshots()).singleElement().asString().endsWith("-2");
        assertThat(fixture.jobs.fetch(fixture.task(holder)).getCleanUp().getVolumeName())
                .isEqualTo("a");

        finish(holder, "");
        assertThat(fixture.snapshots()).isEmpty();
    }

    @Test
    void withoutAnAgeTheyStayAndAreCounted() {
        start(HOURLY, "a");
        finish("a", "");
        assertThat(tasks(delete("a"))).isEmpty();
        assertThat(status().leftSnapshots()).isOne();
    }

    @Test
    void aQueryForRangesIsAnsweredInPartsAndRemovedWhenUnused() {
        start(HOURLY.withDestination(null), "a");
        Resources<RangeQuery> queries = fixture.store.resources(ResourceKind.RANGE_QUERY);
        queries.create(RangeQuery.of("q", new RangeQuerySpec(fixture.snapshots().getFirst(), "", 4096)));
        queries.create(RangeQuery.of("wrong", new RangeQuerySpec("none", "", 0)));
        fixture.settle();
        assertThat(queries.get("wrong").orElseThrow().status().problem()).isEqualTo("snapshot none is not ready");
        CopyTask first = fixture.task("a");
        assertThat(fixture.jobs.fetch(first).getListRanges().getOffset()).isEqualTo(4096);
        fixture.report(
                "a",
                CopyReport.newBuilder()
                        .setRanges(RangeList.newBuilder().setReached(1 << 16).addAllBlocks(List.of(2L, 3L))));
        assertThat(queries.get("q").orElseThrow().status()).isEqualTo(new RangeQueryStatus(1, 1 << 16, "2 3", ""));

        queries.edit("q", live -> live.with(new RangeQuerySpec(live.getSpec().snapshot(), "", 1 << 16), live.status()));
        assertThatThrownBy(() -> fixture.jobs.fetch(first)).isInstanceOf(StaleTask.class);
        fixture.settle();
        fixture.after(Duration.ofMinutes(11));
        assertThat(queries.list()).isEmpty();
        assertThat(tasks("a")).isEmpty();
    }
}
