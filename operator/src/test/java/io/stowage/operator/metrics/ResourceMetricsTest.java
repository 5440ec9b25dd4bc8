package io.stowage.operator.metrics;

import static io.stowage.operator.rig.Rig.GIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.crds.BackupMarks;
import io.stowage.crds.BackupPlace;
import io.stowage.crds.BackupPolicy;
import io.stowage.crds.BackupPolicySpec;
import io.stowage.crds.BackupPolicyStatus;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.Retention;
import io.stowage.crds.VolumeCopies;
import io.stowage.crds.VolumeSelector;
import io.stowage.operator.rig.Rig;
import io.stowage.resources.ResourceKind;
import io.stowage.resources.Resources;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ResourceMetricsTest {
    private final Rig rig = Rig.ofNodes(2);
    private final ResourceMetrics metrics = new ResourceMetrics(rig.store, rig.clock);

    @Test
    void theGaugesFollowVolumesAndPools() throws IOException {
        assertThat(scrape()).contains("stowage_pool_ready{node=\"n2\",pool=\"n2\"} 1.0");
        BlockVolume volume = BlockVolume.of("v", BlockVolumeSpec.of(GIB, 2));
        BackupMarks.set(volume, BackupMarks.CLAIM, "shop/orders");
        rig.store.volumes().create(volume);
        rig.attach("v", "n1");
        rig.kill("n2");
        var pool = rig.pool("n1");
        rig.store.pools().updateStatus(pool.withStatus(pool.status().withDrainHold("held")));

        assertThat(scrape())
                .contains(
                        "stowage_volume_phase{phase=\"Degraded\",volume=\"v\"} 1.0",
                        "stowage_volume_phase{phase=\"Healthy\",volume=\"v\"} 0.0",
                        "stowage_volume_size_bytes{volume=\"v\"} 1.073741824E9",
                        "stowage_volume_replicas_wanted{volume=\"v\"} 2.0",
                        "stowage_volume_replicas_in_sync{volume=\"v\"} 1.0",
                        "stowage_volume_info{claim=\"orders\",namespace=\"shop\",node=\"n1\",volume=\"v\"} 1.0",
                        "stowage_pool_ready{node=\"n2\",pool=\"n2\"} 0.0",
                        "stowage_node_drain_held{node=\"n1\"} 1.0",
                        "stowage_node_drain_held{node=\"n2\"} 0.0");

        rig.editPool("n2", spec -> spec.withForget(true));
        rig.detach("v");
        rig.delete("v");
        assertThat(scrape()).noneMatch(line -> line.contains("volume=") || line.contains("pool=\"n2\""));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            # schedule | last backup | minutes since midnight | overdue
            1h    | 2030-01-01T00:05:00Z | 119  | 0.0
            1h    | 2030-01-01T00:05:00Z | 121  | 1.0
            1h    | ''                   | 119  | 0.0
            1h    | ''                   | 121  | 1.0
            never | ''                   | 9999 | 0.0
            """)
    void aBackupIsOverdueAtTheSecondScheduledTime(String schedule, String last, int minutes, String overdue)
            throws IOException {
        createPolicy(schedule, last, "");
        rig.pass(Duration.ofMinutes(minutes));

        List<String> page = scrape();

        assertThat(page).contains("stowage_backup_overdue{policy=\"p\",volume=\"v\"} " + overdue);
        assertThat(page.contains(
                        "stowage_backup_last_success_timestamp_seconds{policy=\"p\",volume=\"v\"} 1.8934563E9"))
                .isEqualTo(!last.isEmpty());
    }

    @Test
    void aBackupThatIsDatedInTheFutureIsOverdueAndTheClockIsNamed() throws IOException {
        createPolicy("1h", "2031-01-01T00:00:00Z", "the operator's clock jumped back");

        assertThat(scrape())
                .contains(
                        "stowage_backup_overdue{policy=\"p\",volume=\"v\"} 1.0",
                        "stowage_backup_clock_problem{policy=\"p\"} 1.0",
                        "stowage_operator_time_seconds 1.893456E9");
    }

    private void createPolicy(String schedule, String last, String clockProblem) {
        rig.create("v", 1);
        Resources<BackupPolicy> policies = rig.store.resources(ResourceKind.POLICY);
        BackupPolicy policy = policies.create(BackupPolicy.of(
                "p",
                new BackupPolicySpec(
                        VolumeSelector.ALL,
                        schedule,
                        Retention.DEFAULT,
                        new BackupPlace("/backups", "", "", "", ""),
                        "")));
        policies.updateStatus(policy.with(
                policy.getSpec(),
                new BackupPolicyStatus(
                        1,
                        1,
                        last,
                        "",
                        List.of(new VolumeCopies("v", "", "", last, last, 0, "", "", "")),
                        clockProblem,
                        null,
                        0)));
    }

    private List<String> scrape() throws IOException {
        rig.settle();
        ByteArrayOutputStream page = new ByteArrayOutputStream();
        metrics.write(page);
        return page.toString(StandardCharsets.UTF_8).lines().toList();
    }
}
