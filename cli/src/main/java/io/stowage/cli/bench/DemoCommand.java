package io.stowage.cli.bench;

import io.stowage.admin.Progress;
import io.stowage.admin.UserError;
import io.stowage.admin.Waiter;
import io.stowage.bench.Job;
import io.stowage.bench.demo.FaultDrill;
import io.stowage.bench.report.Report;
import io.stowage.bench.runner.Interruption;
import io.stowage.bench.runner.LocalRunner;
import io.stowage.bench.workload.JobWorkload;
import io.stowage.cli.option.DurationConverter;
import io.stowage.cli.option.FioSizeConverter;
import io.stowage.cli.output.TerminalProgress;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** {@code stowage demo}. */
@Command(
        description = {
            "Benchmark a throwaway cluster, then kill a node under load.",
            "It needs no root and no Kubernetes, leaves nothing behind, and never uses the cluster that --local names."
        },
        sortOptions = false)
public final class DemoCommand implements Callable<Integer> {
    private static final List<Integer> REPLICA_COUNTS = List.of(1, 2, 3);
    private static final Duration TIMEOUT = Duration.ofSeconds(60);

    @Spec
    @SuppressWarnings("NullAway.Init") // picocli sets it.
    private CommandSpec spec;

    @Option(
            names = "--size",
            paramLabel = "SIZE",
            converter = FioSizeConverter.class,
            description = "The size of the volumes. Default: 800m.")
    private long sizeBytes = Job.PUBLISHED.sizeBytes();

    @Option(
            names = "--time",
            paramLabel = "TIME",
            converter = DurationConverter.class,
            description = "How long each volume is measured, after half as long a warm-up. Default: 10s.")
    private Duration time = Duration.ofSeconds(10);

    @Option(names = "--dir", paramLabel = "DIR", description = ThrowawayCluster.DIR_HELP)
    private @Nullable Path dir;

    @Override
    public Integer call() throws Exception {

        Job job;
        try {
            job = Job.publishedPattern(sizeBytes, time.toSeconds(), time.toSeconds() / 2);
        } catch (IllegalArgumentException e) {
            throw new ParameterException(spec.commandLine(), UserError.describe(e));
        }
        return Interruption.guard(spec.commandLine().getErr(), () -> run(job));
    }

    private int run(Job job) throws IOException, InterruptedException {
        PrintWriter out = spec.commandLine().getOut();
        PrintWriter err = spec.commandLine().getErr();
        var waiter = new Waiter(TIMEOUT, new TerminalProgress(err));
        Report report;
        out.println("Starting a throwaway cluster of three nodes.");
        try (ThrowawayCluster throwaway =
                        ThrowawayCluster.start(dir, REPLICA_COUNTS.getLast(), sizeBytes, waiter, err);
                Progress progress = waiter.progress()) {
            out.println("It runs in " + throwaway.cluster().dir() + ". Measuring over iSCSI.\n");
            var local = new LocalRunner(throwaway.cluster(), waiter, err);
            report = local.run(new JobWorkload(job, true), REPLICA_COUNTS, List.of());
            progress.close();
            out.println(report.summary());
            new FaultDrill(local, Math.min(sizeBytes, FaultDrill.VOLUME_BYTES_MAX), out).run();
        }
        out.println("\nNext: 'stowage bench' measures for longer and writes a report with charts.");
        return report.complete() ? 0 : 1;
    }
}
