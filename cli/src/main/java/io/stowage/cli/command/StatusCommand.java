package io.stowage.cli.command;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.stowage.admin.Cluster;
import io.stowage.admin.diagnostics.LostData;
import io.stowage.admin.diagnostics.Problem;
import io.stowage.admin.diagnostics.Triage;
import io.stowage.admin.text.Table;
import io.stowage.cli.local.LocalCluster;
import io.stowage.cli.output.OutputOption;
import io.stowage.cli.output.ResourceViews;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.StoragePool;
import io.stowage.resources.ResourceKind;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(description = "Show the cluster at a glance: what needs attention, worst first, then pools and volumes.")
public final class StatusCommand extends AdminCommand {
    private static final int VOLUMES_LISTED_MAX = 20;
    private static final int PROBLEMS_LISTED_MAX = 20;

    @Mixin
    OutputOption output = new OutputOption();

    @JsonInclude(JsonInclude.Include.NON_NULL)
    record ProcessStatus(
            String name, String state, @Nullable Long pid, List<Integer> ports, String metrics) {}

    /** Only a local cluster lists processes. */
    record Report(
            List<Problem> problems,
            List<ProcessStatus> processes,
            List<StoragePool> pools,
            List<BlockVolume> volumes) {}

    @Override
    void run() throws IOException {
        try (Cluster cluster = connectToRead()) {
            List<ProcessStatus> processes = cluster instanceof LocalCluster local ? processes(local) : List.of();
            List<StoragePool> pools = cluster.store().pools().list().stream()
                    .sorted(Comparator.comparing(StoragePool::ready).thenComparing(StoragePool::name))
                    .toList();
            List<BlockVolume> volumes = cluster.store().volumes().list().stream()
                    .filter(volume -> !volume.holder() || ResourceViews.needsAttention(volume))
                    .sorted(Triage.WORST_VOLUME_FIRST)
                    .toList();
            List<Problem> problems = new ArrayList<>(stopped(processes));
            problems.addAll(new Triage(cluster instanceof LocalCluster)
                    .problems(
                            pools,
                            volumes,
                            cluster.store().resources(ResourceKind.POLICY).list()));
            problems.addAll(LostData.find(cluster.store(), claimsIn(cluster)));
            problems.sort(Comparator.comparing(Problem::severity));
            Report report = new Report(problems, processes, pools, volumes);
            output.print(out(), report, () -> text(report));
        }
    }

    private static List<Problem> stopped(List<ProcessStatus> processes) {
        return processes.stream()
                .filter(process -> !process.state().equals("Running"))
                .map(process -> new Problem(
                        Problem.Severity.WARNING,
                        "process/" + process.name(),
                        process.state(),
                        process.pid() == null
                                ? "run 'stowage local start " + process.name() + "'"
                                : "run 'kill -CONT " + process.pid() + "'"))
                .toList();
    }

    private static String attention(List<Problem> problems) {
        StringBuilder text = new StringBuilder(problems.isEmpty() ? "Nothing needs attention.\n" : "");
        problems.stream()
                .limit(PROBLEMS_LISTED_MAX)
                .forEach(problem -> text.append(problem.severity() + ": " + problem.subject() + ": " + problem.reason()
                        + "\n  Next: " + problem.next() + "\n"));
        if (problems.size() > PROBLEMS_LISTED_MAX) {
            text.append("and " + (problems.size() - PROBLEMS_LISTED_MAX) + " more; -o yaml lists all\n");
        }
        return text.toString();
    }

    private static List<ProcessStatus> processes(LocalCluster cluster) {
        return cluster.processes().stream()
                .map(name -> {
                    OptionalLong pid = cluster.pid(name);
                    String state = pid.isEmpty() ? "Stopped" : cluster.isFrozen(name) ? "Frozen" : "Running";
                    return new ProcessStatus(
                            name,
                            state,
                            pid.isPresent() ? pid.getAsLong() : null,
                            cluster.ports(name),
                            cluster.metricsAddress(name));
                })
                .toList();
    }

    private static String text(Report report) {
        List<String> sections = new ArrayList<>(List.of(attention(report.problems())));
        if (!report.processes().isEmpty()) {
            Table table = new Table("PROCESS", "STATE", "PID", "PORTS", "METRICS");
            for (ProcessStatus process : report.processes()) {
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
                + ResourceViews.census(report.pools(), pool -> pool.status().phase()) + "\n"
                + (report.pools().isEmpty() ? "" : ResourceViews.pools(report.pools())));
        List<BlockVolume> volumes = report.volumes();
        List<BlockVolume> listed = volumes.size() <= VOLUMES_LISTED_MAX
                ? volumes
                : volumes.stream().filter(ResourceViews::needsAttention).toList();
        sections.add("Volumes: "
                + ResourceViews.census(volumes, volume -> volume.status().phase()) + "\n"
                + (listed.isEmpty() ? "" : ResourceViews.volumes(listed)));
        return String.join("\n", sections);
    }
}
