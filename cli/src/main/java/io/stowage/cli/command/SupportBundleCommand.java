package io.stowage.cli.command;

import io.stowage.admin.Cluster;
import io.stowage.admin.UserError;
import io.stowage.admin.support.BundleOptions;
import io.stowage.admin.support.Gap;
import io.stowage.admin.support.SupportBundle;
import io.stowage.cli.option.DurationConverter;
import io.stowage.cli.output.TerminalProgress;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code stowage support-bundle}. */
@Command(description = "Write one archive with versions, resources, events, logs, metrics and findings, and no secret.")
public final class SupportBundleCommand extends AdminCommand {
    private static final int WARNINGS_MAX = 5;

    @Option(
            names = {"-f", "--file"},
            paramLabel = "PATH",
            description = "A new ZIP file, or the directory for it. Default: stowage-support-TIME.zip, here.")
    Path file = Path.of("");

    @Option(
            names = "--node",
            paramLabel = "NAME",
            split = ",",
            description = "Take logs and metrics only of these nodes, and of the control plane. Default: all.")
    Set<String> nodes = new HashSet<>();

    @Option(
            names = "--log-lines",
            paramLabel = "N",
            description = "The most lines from the end of each log. Default: 10000.")
    int logLines = 10_000;

    @Option(
            names = "--stowage-namespace",
            paramLabel = "NAME",
            description = "Where Stowage is installed. Default: where it is found, or else stowage.")
    String namespace = "";

    @Option(
            names = "--timeout",
            paramLabel = "TIME",
            converter = DurationConverter.class,
            description = "After this time, write the archive with what has arrived. Default: 5m.")
    Duration timeout = Duration.ofMinutes(5);

    @Override
    void run() throws IOException {
        BundleOptions options = options();
        SupportBundle bundle;
        try (Cluster cluster = connect();
                TerminalProgress progress = new TerminalProgress(err())) {
            bundle = SupportBundle.write(cluster, file, options, progress);
        }
        List<Gap> missing =
                bundle.gaps().stream().filter(gap -> !gap.shortened()).toList();
        missing.stream().limit(WARNINGS_MAX).forEach(gap -> warn(gap.toString()));
        if (missing.size() > WARNINGS_MAX) {
            warn((missing.size() - WARNINGS_MAX) + " more parts are missing; missing.txt in the archive lists all");
        }
        err().flush();
        out().println(bundle.file());
        out().flush();
    }

    private BundleOptions options() {
        if (file.toString().equals("-")) {
            throw usageError("--file must name a file or a directory, since the archive cannot go to standard output");
        }
        try {
            return new BundleOptions(namespace, nodes, logLines, timeout);
        } catch (UserError e) {
            throw usageError(UserError.describe(e));
        }
    }
}
