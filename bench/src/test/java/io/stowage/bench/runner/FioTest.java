package io.stowage.bench.runner;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.stowage.admin.text.Json;
import io.stowage.bench.Job;
import io.stowage.bench.JobFigures;
import io.stowage.bench.workload.Fio;
import io.stowage.bench.workload.JobWorkload;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class FioTest {
    private static final String PUBLISHED = "fio --name=benchtest --size=800m --filename=/volume/test --direct=1"
            + " --rw=randrw --ioengine=libaio --bs=4k --iodepth=16 --numjobs=1 --time_based --runtime=60";

    @Test
    void theDefaultJobIsThePublishedOneAndThatOfTheManifests() throws IOException {
        var image = new FioManifests.Image("stowage", null, List.of());
        PodSpec ours = FioManifests.job("fio", new JobWorkload(Job.PUBLISHED, true), image)
                .getSpec()
                .getTemplate()
                .getSpec();
        List<String> command = ours.getContainers().getFirst().getCommand();

        assertThat(command.removeLast()).isEqualTo(Fio.JSON_OUTPUT);
        assertThat(String.join(" ", command)).isEqualTo(PUBLISHED);
        assertThat(ours)
                .isEqualTo(manifest("job.yaml", io.fabric8.kubernetes.api.model.batch.v1.Job.class)
                        .getSpec()
                        .getTemplate()
                        .getSpec());
        assertThat(FioManifests.claim("fio", new JobWorkload(Job.PUBLISHED, true), null, "")
                        .getSpec())
                .isEqualTo(manifest("claim.yaml", PersistentVolumeClaim.class).getSpec());
    }

    @Test
    void otherJobsGetTheirFlags() {
        assertThat(Fio.command(new Job(Job.Pattern.WRITE, 512, 2, 1 << 30, true, 5, 3)))
                .contains("--size=1024m", "--rw=write", "--bs=512", "--iodepth=2", "--runtime=5")
                .contains("--overwrite=1", "--sync=dsync", "--ramp_time=3");
    }

    @Test
    void readsRealOutputAmidRemarks() throws IOException {
        JsonNode job = Json.parse(realOutput(), JsonNode.class).at("/jobs/0");

        JobFigures figures = Fio.parse("note: a remark {first}\n" + realOutput() + "\nand one after\n");

        assertThat(figures.readMbPerSecond() * 1e6)
                .isCloseTo(job.at("/read/iops").asDouble() * 4096, withinPercentage(1));
        assertThat((figures.readMbPerSecond() + figures.writeMbPerSecond()) * 1e6)
                .isCloseTo(figures.iops() * 4096.0, withinPercentage(1));
        double readMedian = job.at("/read/clat_ns/percentile/50.000000").asDouble();
        double writeMedian = job.at("/write/clat_ns/percentile/50.000000").asDouble();
        assertThat(figures.latencyMicros().p50() * 1000)
                .isBetween(Math.min(readMedian, writeMedian) * 0.99, Math.max(readMedian, writeMedian) * 1.01);
    }

    @Test
    void takesNoFailedOrCutOutputForAResult() throws IOException {
        String real = realOutput();

        assertThatThrownBy(() -> Fio.parse("fio: io_u error\n" + real.replace("\"error\" : 0", "\"error\" : 5")))
                .hasMessage("fio failed with error 5: fio: io_u error");
        assertThatThrownBy(() -> Fio.parse(real.substring(0, 2000))).hasMessageContaining("not the JSON");
        assertThatThrownBy(() -> Fio.parse("fio: no libaio\n")).hasMessageContaining("no libaio");
        assertThatThrownBy(() -> Fio.parse("{}")).hasMessageContaining("no I/O");
    }

    private static String realOutput() throws IOException {
        try (InputStream in = FioTest.class.getResourceAsStream("fio-output.json")) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }

    private static <T> T manifest(String file, Class<T> type) throws IOException {
        return new KubernetesSerialization().unmarshal(Files.readString(Path.of("../fio-jobs/base/job", file)), type);
    }
}
