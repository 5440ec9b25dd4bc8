package io.stowage.cli.command;

import io.stowage.admin.Waiter;
import io.stowage.cli.option.DurationConverter;
import io.stowage.cli.output.TerminalProgress;
import java.time.Duration;
import picocli.CommandLine.Option;

/** A command that waits for its work to finish, and so has {@code --timeout}. */
abstract class WaitingCommand extends AdminCommand {
    @Option(
            names = "--timeout",
            paramLabel = "TIME",
            converter = DurationConverter.class,
            description = "How long to wait without progress. Default: 60s.")
    private Duration timeout = Duration.ofSeconds(60);

    final Duration timeout() {
        return timeout;
    }

    final Waiter waiter() {
        return new Waiter(timeout, new TerminalProgress(err()));
    }
}
