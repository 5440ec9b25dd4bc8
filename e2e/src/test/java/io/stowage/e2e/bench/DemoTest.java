package io.stowage.e2e.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.admin.Waiter;
import io.stowage.bench.initiator.Initiator;
import io.stowage.cli.local.LocalCluster;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Repo;
import io.stowage.e2e.fixture.Tags;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DemoTest {
    @TempDir
    Path dir;

    @AfterEach
    void nothingIsLeft() {
        assertThat(dir).isEmptyDirectory();
        assertThat(ProcessHandle.allProcesses()
                        .flatMap(process -> process.info().arguments().stream())
                        .flatMap(Arrays::stream))
                .noneMatch(argument -> argument.contains(dir.toString()));
    }

    @Test
    void showsTheTableThenSurvivesAKilledNode() {
        assertThat(demo(dir).ok())
                .containsSubsequence(
                        "IOPS",
                        "1 replica ",
                        "2 replicas ",
                        "3 replicas ",
                        "kill -9",
                        "I/O paused",
                        "Degraded",
                        "Healthy",
                        "Read back on node-1",
                        "Read back on node-3",
                        "Nothing was lost");
    }

    @Test
    @Tag(Tags.SLOW)
    void failsOnWrongData() throws Exception {
        try (Exec.Running running = demo(dir).start()) {
            Output.await(running, "every read checked");
            try (LocalCluster cluster =
                            LocalCluster.open(dir.resolve(dir.toFile().list()[0]));
                    Initiator intruder = InitiatorTest.connect(cluster.attach("demo", "node-1", Waiter.quiet()))) {
                intruder.run(new InitiatorTest.Copy(new byte[1 << 20], true, 512, _ -> {}), 4, 2 << 20);
            }

            Exec.Result result = running.await();

            assertThat(result.refusal()).contains("WRONG DATA");
            assertThat(result.out()).doesNotContain("Nothing was lost");
        }
    }

    @Test
    @Tag(Tags.SLOW)
    void cleansUpAfterASignal() {
        try (Exec.Running running = demo(dir).start()) {
            Output.await(running, "Measuring");

            assertThat(running.stop().refusal()).contains("Interrupted").doesNotContain("warning", "error");
        }
    }

    @Test
    void refusesMemoryAndADiskWithoutRoom() {
        assertThat(demo(Path.of("/dev/shm")).run().refusal()).contains("is in memory");
        assertThat(Exec.of(Repo.launcher(), "demo", "--dir", dir, "--size", "500t")
                        .run()
                        .refusal())
                .contains("has only");
    }

    private static Exec demo(Path dir) {
        return Exec.of(Repo.launcher(), "demo", "--dir", dir, "--size", "16m", "--time", "1s");
    }
}
