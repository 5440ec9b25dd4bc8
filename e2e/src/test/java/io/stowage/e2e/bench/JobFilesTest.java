package io.stowage.e2e.bench;

import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Repo;
import io.stowage.e2e.fixture.Tags;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The files of fio-jobs/ as people save them, through the real kubectl and fio. */
@Tag(Tags.KUBERNETES)
class JobFilesTest {
    private static final String BOM = "\uFEFF";
    private static final Path JOBS = Repo.root().resolve("fio-jobs");
    private static final String JOB_FILE = "[global]\nioengine=null\nbs=1m\n[a]\nsize=%s\n";
    private static final String ONE_GIBIBYTE = "io=1024MiB";

    @TempDir
    Path dir;

    @ParameterizedTest
    @ValueSource(strings = {"1g", "1G", "1Gi", "1GiB", "1024Mi", "\"1Gi\"", " '1073741824' ; all of it"})
    void aSizeMeansTheSameHoweverItIsSpelled(String size) throws IOException {
        assertThat(fio(JOB_FILE.formatted(size).getBytes(UTF_8)).ok()).contains(ONE_GIBIBYTE);
    }

    @Test
    void aJobFileMayComeFromAnyEditor() throws IOException {
        String plain = JOB_FILE.formatted("1g");
        for (byte[] saved : List.of(
                fromWindows(plain).getBytes(UTF_8),
                fromWindows("; a remark\n" + plain).getBytes(UTF_8),
                fromWindows(plain).getBytes(UTF_16LE),
                plain.replace('\n', '\r').getBytes(UTF_8))) {
            assertThat(fio(saved).ok()).contains(ONE_GIBIBYTE);
        }
    }

    @Test
    void aMistakeFailsTheJobAndIsNamed() throws IOException {
        assertThat(fio(JOB_FILE.formatted("plenty").getBytes(UTF_8)).refusal()).contains("size=plenty");
    }

    @Test
    void manifestsFromWindowsGiveTheSameJobs() throws IOException {
        Path copy = dir.resolve("fio-jobs");
        Exec.of("cp", "-r", JOBS, copy).ok();
        try (Stream<Path> files = Files.walk(copy)) {
            for (Path file :
                    files.filter(path -> path.toString().endsWith(".yaml")).toList()) {
                Files.writeString(file, fromWindows(Files.readString(file)));
            }
        }

        for (String folder : List.of(".", "blobs", "apps", "parity")) {
            assertThat(Exec.of("kubectl", "kustomize", copy.resolve(folder)).ok())
                    .isEqualTo(Exec.of("kubectl", "kustomize", JOBS.resolve(folder))
                            .ok());
        }
    }

    @Test
    void theParityJobRunsBesideTheThreeMirroredOnes() {
        assertThat(Exec.of("kubectl", "kustomize", JOBS.resolve("parity"))
                        .ok()
                        .lines()
                        .map(String::strip)
                        .filter(line -> line.startsWith("storageClassName:") || line.startsWith("parity:")))
                .containsExactlyInAnyOrder(
                        "storageClassName: stowage-1",
                        "storageClassName: stowage-2",
                        "storageClassName: stowage-3",
                        "storageClassName: fio-parity-4-2",
                        "parity: 4+2");
    }

    private static String fromWindows(String text) {
        return BOM + text.replace("\n", "\r\n");
    }

    /** Runs the command of the blob suite's Job on this job file. */
    private Exec.Result fio(byte[] jobFile) throws IOException {
        List<String> command = new KubernetesSerialization()
                .unmarshal(Exec.read(JOBS.resolve("blobs/job.yaml")), Job.class)
                .getSpec()
                .getTemplate()
                .getSpec()
                .getContainers()
                .getFirst()
                .getCommand();
        command.set(
                command.indexOf("/jobs/blobs.fio"),
                Files.write(dir.resolve("job.fio"), jobFile).toString());
        return Exec.of(command.toArray()).in(dir).run();
    }
}
