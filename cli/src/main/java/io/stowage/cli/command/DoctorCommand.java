package io.stowage.cli.command;

import io.stowage.admin.Cluster;
import io.stowage.admin.UserError;
import io.stowage.admin.diagnostics.Doctor;
import io.stowage.admin.diagnostics.Doctor.Finding;
import io.stowage.admin.text.Table;
import io.stowage.agent.Check;
import io.stowage.cli.output.OutputOption;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code stowage doctor}. */
@Command(description = "Check each node's prerequisites, and print the fix for what is wrong.")
public final class DoctorCommand extends AdminCommand {
    @Mixin
    OutputOption output = new OutputOption();

    @Option(names = "--this-machine", description = "Check this machine as a future node. It needs no cluster.")
    boolean thisMachine;

    @Override
    void run() throws IOException {
        List<Finding> findings = examine();
        output.print(out(), findings, () -> passed(findings) + failuresAndWarnings(findings));
        long failed = findings.stream()
                .filter(finding -> finding.result() == Check.Result.FAIL)
                .count();
        if (failed > 0) {
            throw new UserError(failed + " of " + findings.size() + " checks failed");
        }
    }

    private List<Finding> examine() throws IOException {
        if (thisMachine) {
            return Doctor.examineThisMachine();
        }
        try (Cluster cluster = connect()) {
            return Doctor.examine(cluster);
        }
    }

    private static String passed(List<Finding> findings) {
        Map<String, String> byNode = findings.stream()
                .filter(finding -> finding.result() == Check.Result.OK)
                .collect(Collectors.groupingBy(
                        Finding::node, TreeMap::new, Collectors.mapping(Finding::check, Collectors.joining(", "))));
        Table table = new Table("NODE", "PASSED");
        byNode.forEach(table::row);
        return byNode.isEmpty() ? "" : table.toString();
    }

    /** One paragraph for each distinct finding, with all the nodes that have it. */
    private static String failuresAndWarnings(List<Finding> findings) {
        Map<Check, String> nodes = findings.stream()
                .filter(finding -> finding.result() != Check.Result.OK)
                .collect(Collectors.groupingBy(
                        finding -> new Check(finding.result(), finding.check(), finding.finding(), finding.fix()),
                        LinkedHashMap::new,
                        Collectors.mapping(Finding::node, Collectors.joining(", "))));
        StringBuilder text = new StringBuilder(nodes.isEmpty() ? "\nAll checks passed.\n" : "");
        nodes.forEach((check, where) -> text.append("\n" + check.result() + " " + check.name() + " on " + where + ": "
                + check.finding() + "\n  Fix: " + check.fix() + "\n"));
        return text.toString();
    }
}
