package io.stowage.cli.command;

import io.stowage.admin.ClaimNames;
import io.stowage.admin.Cluster;
import io.stowage.admin.RebalanceOperations;
import io.stowage.admin.UserError;
import io.stowage.admin.text.Outcomes;
import io.stowage.admin.text.Table;
import io.stowage.cli.output.OutputOption;
import io.stowage.cli.output.ResourceViews;
import io.stowage.crds.MoveRequest;
import io.stowage.crds.Sizes;
import io.stowage.operator.rebalance.PlannedMove;
import io.stowage.operator.rebalance.Rebalancer;
import java.io.IOException;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code stowage pool rebalance}. */
@Command(
        name = "rebalance",
        description = "Move replicas onto new nodes and off full pools, and return when the pools are even.")
final class RebalanceCommand extends WaitingCommand {
    private record RebalanceReport(boolean dryRun, List<PlannedMove> moves, List<String> fullPools) {}

    @Option(names = "--dry-run", description = "List the moves, and make none.")
    boolean dryRun;

    @Mixin
    OutputOption output = new OutputOption();

    @Override
    void run() throws IOException {
        try (Cluster cluster = dryRun ? connectToRead() : connect()) {
            RebalanceOperations operations = new RebalanceOperations(cluster, waiter());
            if (dryRun) {
                Rebalancer.Forecast forecast = operations.forecast();
                print(new RebalanceReport(true, forecast.moves(), forecast.fullPools()), cluster);
                return;
            }
            RebalanceOperations.Result result = operations.rebalance();
            print(new RebalanceReport(false, result.made(), result.fullPools()), cluster);
            if (!result.failures().isEmpty()) {
                throw new UserError(result.failures());
            }
        }
    }

    private void print(RebalanceReport report, Cluster cluster) {
        output.print(out(), report, () -> text(report, ClaimNames.in(cluster)));
        if (!report.fullPools().isEmpty()) {
            err().println("warning: " + Outcomes.poolsStayFull(report.fullPools()));
        }
    }

    private static String text(RebalanceReport report, ClaimNames claims) {
        String summary = Outcomes.replicasMoved(report.moves().size(), report.dryRun()) + "\n";
        if (report.moves().isEmpty()) {
            return summary;
        }
        Table table = new Table("VOLUME", "FROM", "TO", "SIZE", ResourceViews.CLAIM, "REASON");
        for (PlannedMove move : report.moves()) {
            String reason = move.reason() == MoveRequest.Reason.FULL_POOL ? "full pool" : "imbalance";
            table.row(
                    move.volume(),
                    move.from(),
                    move.to(),
                    Sizes.approximate(move.bytes()),
                    claims.cell(move.volume()),
                    reason);
        }
        return table.withoutEmpty(ResourceViews.CLAIM) + "\n" + summary;
    }
}
