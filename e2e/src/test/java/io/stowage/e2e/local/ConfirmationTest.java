package io.stowage.e2e.local;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.cli.Main;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Repo;
import io.stowage.e2e.fixture.TestCluster;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;

/** What the commands that delete do on a real pseudo-terminal, and without one. */
class ConfirmationTest {
    private static final List<String> DESTRUCTIVE =
            List.of("delete", "destroy", "forget", "cancel", "revert", "salvage");

    @TempDir
    Path dir;

    @Test
    void everyCommandThatDeletesTakesYes() {
        assertThat(withSubcommands(Main.commandLine())
                        .filter(command -> DESTRUCTIVE.contains(command.getCommandName())))
                .hasSize(10)
                .allSatisfy(command -> assertThat(command.getCommandSpec().findOption("--yes"))
                        .as(command.getCommandSpec().qualifiedName())
                        .isNotNull());
    }

    @Test
    void aTerminalIsAskedAndAScriptIsNot() {
        try (TestCluster cluster = TestCluster.up(dir, 1, "128Mi")) {
            List.of("asked", "sure", "scripted").forEach(volume -> cluster.create(volume, "4Mi", 1));
            cluster.call("snapshot", "create", "asked", "monday").ok();
            cluster.call("backup", "policy", "create", "daily", "--schedule=never")
                    .ok();

            assertAsks("snapshot delete monday");
            assertAsks("backup policy delete daily");
            assertAsks("volume delete asked");
            cluster.call("snapshot", "delete", "monday").ok();
            cluster.call("backup", "policy", "delete", "daily").ok();

            assertThat(onTerminal("volume delete asked", "asked").ok()).contains("volume asked deleted");
            assertThat(onTerminal("volume delete sure --yes", "").ok()).doesNotContain("Type");
            assertThat(cluster.stowage("volume", "delete", "scripted").ok()).isEqualTo("volume scripted deleted");
            assertThat(cluster.call("volume", "list", "-o", "json").json().path("items"))
                    .isEmpty();

            cluster.call("pool", "drain", "node-1").ok();
            assertAsks("pool forget node-1");
            assertAsks("pool delete node-1");
            cluster.call("pool", "delete", "node-1").ok();
        }
    }

    /** Gives a wrong answer, after which the thing must still be there. */
    private void assertAsks(String command) {
        Exec.Result result = onTerminal(command, "y");
        assertThat(result.status()).as(result.toString()).isEqualTo(1);
        assertThat(result.out())
                .contains(
                        "Type " + command.substring(command.lastIndexOf(' ') + 1) + " to go ahead",
                        "nothing was changed");
    }

    private Exec.Result onTerminal(String command, String answer) {
        return Exec.of("script", "--quiet", "--return", "--command", "\"$LAUNCHER\" " + command, "/dev/null")
                .env("SHELL", "/bin/sh")
                .env("LAUNCHER", Repo.launcher())
                .env("STOWAGE_LOCAL", dir)
                .input(answer + "\n")
                .run();
    }

    private static Stream<CommandLine> withSubcommands(CommandLine command) {
        return Stream.concat(
                Stream.of(command),
                command.getSubcommands().values().stream().flatMap(ConfirmationTest::withSubcommands));
    }
}
