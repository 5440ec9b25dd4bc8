package io.stowage.cli.command;

import io.stowage.admin.Cluster;
import io.stowage.admin.RecoveryOperations;
import io.stowage.admin.text.Table;
import io.stowage.cli.output.OutputOption;
import io.stowage.cli.output.ResourceViews;
import io.stowage.operator.recovery.Recovery;
import java.io.IOException;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code stowage recover}. */
@Command(
        description =
                "Make the resources of volumes and snapshots again from the pools, after they were lost or restored.")
public final class RecoverCommand extends WaitingCommand {
    @Option(
            names = "--force",
            description = "Go on although a replica that may be newer is out of reach. This can lose writes.")
    boolean force;

    @Mixin
    OutputOption output = new OutputOption();

    @Override
    void run() throws IOException {
        try (Cluster cluster = connect()) {
            RecoveryOperations recovery = new RecoveryOperations(cluster, waiter());
            List<Recovery.Outcome> outcomes = recovery.recover(force);
            output.print(out(), outcomes, () -> outcomes.isEmpty() ? "No volume needs recovery.\n" : table(outcomes));
            recovery.awaitRecovered(outcomes);
        }
    }

    private static Table table(List<Recovery.Outcome> outcomes) {
        Table table = new Table("VOLUME", "SNAPSHOT", "RECOVERED", "MESSAGE");
        outcomes.forEach(outcome -> table.row(
                outcome.volume(),
                outcome.snapshot().isEmpty() ? ResourceViews.NONE : outcome.snapshot(),
                outcome.recovered() ? "yes" : "no",
                outcome.message()));
        return table;
    }
}
