package io.stowage.csi.node.host;

import static io.grpc.Status.Code.INTERNAL;
import static io.grpc.Status.Code.UNAVAILABLE;
import static io.stowage.csi.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.csi.node.host.Programs.Command;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class ProgramsTest {
    private final Programs programs = new Programs();

    @Test
    void argumentsStayText() {
        String text = "$(id); `id` * 'a b'";

        assertThat(programs.check(Command.of("printf", "%s", text)).output()).isEqualTo(text);
    }

    @Test
    void bytesPassUnchanged() {
        assertThat(programs.check(Command.of("cat").reading("\0\u00ff\n")).bytes())
                .containsExactly(0, 0xFF, '\n');
    }

    @Test
    void keepsOnlyTheStartOfEndlessOutput() {
        assertThat(programs.check(Command.of("head", "-c", "5M", "/dev/zero")).bytes())
                .hasSize(256 << 10);
    }

    @Test
    void namesAProgramThatFailsIsMissingOrIsLate() {
        assertRefused(INTERNAL, () -> programs.check(Command.of("cat", "/no/such/file")))
                .contains("cat ended with status 1", "No such file");
        assertRefused(INTERNAL, () -> programs.run(Command.of("/no/such/program")))
                .contains("cannot start /no/such/program");
        assertRefused(UNAVAILABLE, () -> programs.run(Command.of("sleep", "600").within(Duration.ofMillis(50))))
                .contains("sleep did not end");
    }
}
