package io.stowage.cli.command;

import io.stowage.admin.ClaimNames;
import io.stowage.admin.Cluster;
import io.stowage.admin.diagnostics.ClusterStatus;
import io.stowage.admin.diagnostics.OperatorCheck;
import io.stowage.admin.diagnostics.Problem;
import io.stowage.admin.diagnostics.Triage;
import io.stowage.admin.text.Table;
import io.stowage.cli.output.OutputOption;
import io.stowage.cli.output.ResourceViews;
import io.stowage.crds.BlockVolume;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** {@code stowage status}. */
@Command(description = "Show the cluster at a glance: what needs attention, worst first, then pools and volumes.")
public final class StatusCommand extends AdminCommand {
    private static final int VOLUMES_LISTED_MAX = 20;
    private static final int PROBLEMS_LISTED_MAX = 20;

    @Mixin
    OutputOption output = new OutputOption();

    @Override
    void run() throws IOException {
        try (Cluster cluster = connectToRead()) {
            ClusterStatus status = ClusterStatus.read(cluster, this::warn);
            if (OperatorCheck.isDown(cluster)) {
                warn(OperatorCheck.OUTAGE);
            }
            output.print(out(), status, () -> text(status));
        }
    }

    private static String attention(List<Problem> problems) {
        StringBuilder text = new StringBuilder(problems.isEmpty() ? "Nothing needs attention.\n" : "");
        problems.stream()
                .limit(PROBLEMS_LISTED_MAX)
                .forEach(problem -> text.append(problem.severity() + ": " + problem.subject()
                        + (problem.claim().isEmpty() ? "" : " (" + problem.claim() + ")") + ": " + problem.reason()
                        + "\n  Next: " + problem.next() + "\n"));
        if (problems.size() > PROBLEMS_LISTED_MAX) {
            text.append("and " + (problems.size() - PROBLEMS_LISTED_MAX) + " more; -o yaml lists all\n");
        }
        return text.toString();
    }

    private static String text(ClusterStatus status) {
        List<String> sections = new ArrayList<>(List.of(attention(status.problems())));
        if (!status.processes().isEmpty()) {
            Table table = new Table("PROCESS", "STATE", "PID", "PORTS", "METRICS");
            for (ClusterStatus.ProcessStatus process : status.processes()) {
                String ports = process.ports().stream().map(String::valueOf).collect(Collectors.joining(","));
                table.row(
                        process.name(),
                        process.state(),
                        Objects.toString(process.pid(), ResourceViews.NONE),
                        ports,
                        process.metrics());
            }
            sections.add(table.toString());
        }
        sections.add("Pools: "
                + ResourceViews.countByPhase(
                        status.pools(), pool -> pool.status().phase()) + "\n"
                + (status.pools().isEmpty() ? "" : ResourceViews.pools(status.pools())));
        List<BlockVolume> volumes = status.volumes();
        List<BlockVolume> listed = volumes.size() <= VOLUMES_LISTED_MAX
                ? volumes
                : volumes.stream().filter(Triage::needsAttention).toList();
        sections.add("Volumes: "
                + ResourceViews.countByPhase(volumes, volume -> volume.status().phase()) + "\n"
                + (listed.isEmpty() ? "" : ResourceViews.volumes(listed, new ClaimNames(status.claims()))));
        return String.join("\n", sections);
    }
}
