package io.stowage.e2e.local;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Ports;
import io.stowage.e2e.fixture.Repo;
import io.stowage.e2e.fixture.TestCluster;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Starting and stopping the local cluster's processes. */
class LocalClusterTest {
    @TempDir
    Path dir;

    @Test
    void upStartsOnlyWhatIsStoppedAndDownKeepsTheData() throws IOException {
        Path folder = dir.resolve("it's a $folder: with a name " + "long ".repeat(20) + "enough");
        Path scratch;
        try (TestCluster cluster = TestCluster.up(folder, 2, "128Mi")) {
            cluster.create("kept", "8Mi", 2);
            long control = cluster.pid("control");
            long killed = cluster.pid("node-2");
            scratch = Path.of(argument(killed, "--scratch-dir="));
            assertThat(commandLine(killed)).noneMatch(word -> word.contains("cli/target"));

            cluster.kill("node-2");
            assertThat(cluster.stowage("status").ok()).containsPattern("node-2 +Stopped");
            assertThat(refusal(cluster, "volume", "attach", "kept", "--node", "node-2"))
                    .contains("node-2 is not running");
            cluster.stowage("local", "up").ok();
            assertThat(cluster.pid("control")).isEqualTo(control);
            assertThat(cluster.pid("node-2")).isNotEqualTo(killed);
            assertThat(Path.of(argument(cluster.pid("node-2"), "--scratch-dir=")))
                    .isEqualTo(scratch);

            assertThat(refusal(cluster, "local", "up", "--port", 9)).contains("keeps --port " + cluster.iscsiPort(1));
            assertThat(refusal(cluster, "local", "start", "node-3")).contains("only control, node-1, node-2");
            try (FileChannel lock = FileChannel.open(folder.resolve("cluster.lock"), StandardOpenOption.WRITE);
                    var _ = lock.lock()) {
                assertThat(refusal(cluster, "local", "up")).contains("another 'stowage local' command");
            }

            assertThat(cluster.stowage("local", "down").run().err()).isEmpty();
            assertThat(scratch).doesNotExist();
            assertThat(folder.resolve("node-1/pool.img")).exists();
            assertThat(refusal(cluster, "volume", "delete", "kept")).contains("stowage local up");
            assertThat(refusal(cluster, "local", "destroy")).contains("--yes");

            cluster.stowage("local", "up").ok();
            cluster.awaitPhase("kept", "Healthy");
            Files.writeString(folder.resolve("notes.txt"), "not the cluster's");
        }
        assertThat(folder.toFile().list()).containsExactly("notes.txt");
        assertThat(scratch).doesNotExist();
    }

    @Test
    void aTakenPortIsNamedAndLeavesNothingBehind() throws IOException {
        int port = Ports.free(7);
        Path folder = dir.resolve("cluster");
        try (var _ = new ServerSocket(port + 4, 1, InetAddress.getLoopbackAddress())) {
            assertThat(Exec.of(Repo.launcher(), "local", "up", "--local", folder, "--port", port)
                            .run()
                            .refusal())
                    .contains("port " + (port + 4), "--port");
        }
        assertThat(folder).doesNotExist();
    }

    @Test
    void withoutAFolderOrAKubeconfigItUsesTheDefaultFolder() {
        assertThat(unconfigured("volume", "list").run().refusal())
                .contains("stowage local up", "--local", "KUBECONFIG");
        try {
            unconfigured("local", "up", "--nodes", 1, "--pool-size", "128Mi", "--port", Ports.free(3))
                    .env("STOWAGE_JAVA_OPTS", "-Xlog:class+load:file=classes.txt")
                    .in(dir)
                    .ok();
            unconfigured("volume", "create", "v", "--size", "8Mi", "--replicas", 1)
                    .ok();
            unconfigured("volume", "attach", "v", "--node", "node-1").ok();

            assertThat(Exec.read(dir.resolve("stowage/local/node-1/classes.txt")))
                    .as("an agent loads no Kubernetes class")
                    .contains("io.stowage.cli.server.AgentCommand")
                    .doesNotContain("io.fabric8", "io.stowage.crds", "io.stowage.operator");
        } finally {
            unconfigured("local", "destroy", "--yes").run();
        }
    }

    private Exec unconfigured(Object... arguments) {
        return Exec.of(Repo.launcher())
                .args(arguments)
                .env("HOME", dir)
                .env("XDG_STATE_HOME", dir)
                .env("STOWAGE_LOCAL", null)
                .env("KUBECONFIG", null)
                .env("KUBERNETES_SERVICE_HOST", null);
    }

    private static String refusal(TestCluster cluster, Object... arguments) {
        return cluster.stowage(arguments).run().refusal();
    }

    private static List<String> commandLine(long pid) {
        return Arrays.asList(Exec.read(Path.of("/proc/" + pid + "/cmdline")).split("\0"));
    }

    private static String argument(long pid, String prefix) {
        return commandLine(pid).stream()
                .filter(word -> word.startsWith(prefix))
                .findFirst()
                .orElseThrow()
                .substring(prefix.length());
    }
}
