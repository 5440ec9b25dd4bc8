package io.stowage.cli.bench;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.stowage.admin.Progress;
import io.stowage.admin.UserError;
import io.stowage.admin.Waiter;
import io.stowage.admin.text.Json;
import io.stowage.bench.Job;
import io.stowage.bench.initiator.LunUrl;
import io.stowage.bench.report.Report;
import io.stowage.bench.report.ReportPage;
import io.stowage.bench.runner.Interruption;
import io.stowage.bench.runner.KubernetesRunner;
import io.stowage.bench.runner.LocalRunner;
import io.stowage.bench.runner.UrlRunner;
import io.stowage.bench.workload.BlobSuite;
import io.stowage.bench.workload.JobWorkload;
import io.stowage.bench.workload.Workload;
import io.stowage.cli.local.LocalCluster;
import io.stowage.cli.option.DurationConverter;
import io.stowage.cli.option.FioSizeConverter;
import io.stowage.cli.option.RootOptions;
import io.stowage.cli.output.OutputOption;
import io.stowage.cli.output.TerminalProgress;
import io.stowage.crds.ParityScheme;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code stowage bench}. */
@Command(
        description = {
            "Measure speed, by default at 1, 2 and 3 replicas.",
            "It runs on the cluster that --local names, or else on a throwaway one; with --url on any iSCSI LUN; with"
                    + " --storage-class on Kubernetes. The defaults are the job published for OpenEBS."
        },
        sortOptions = false,
        abbreviateSynopsis = true)
public final class BenchCommand implements Callable<Integer> {

    private static final List<String> JOB_OPTIONS =
            List.of("--rw", "--bs", "--depth", "--size", "--time", "--warmup", "--fua");
    private static final long LOCAL_WARMUP_SECONDS = 10;
    private static final int REPLICAS_MAX = 5;

    @Spec
    @SuppressWarnings("NullAway.Init") // picocli sets it.
    private CommandSpec spec;

    @Option(
            names = "--suite",
            paramLabel = "NAME",
            description = "Instead of one job, run a suite. blobs: write, flush and read back five published shapes,"
                    + " from 10,000 blobs of 0.1 MB to one of 1 GB.")
    private @Nullable Suite suite;

    @Option(
            names = "--scale-down",
            paramLabel = "N",
            description = "With --suite: move only 1/N of the data, for a quick try. Default: 1.")
    private @Nullable Integer scaleDown;

    @Option(names = "--rw", paramLabel = "PATTERN", description = "One of: ${COMPLETION-CANDIDATES}. Default: randrw.")
    private Job.Pattern pattern = Job.PUBLISHED.rw();

    @Option(
            names = "--bs",
            paramLabel = "SIZE",
            converter = FioSizeConverter.class,
            description = "The size of a request. As in fio, k, m and g count in 1024s. Default: 4k.")
    private long blockBytes = Job.PUBLISHED.blockBytes();

    @Option(names = "--depth", paramLabel = "N", description = "Requests in flight. Default: 16.")
    private int depth = Job.PUBLISHED.depth();

    @Option(
            names = "--size",
            paramLabel = "SIZE",
            converter = FioSizeConverter.class,
            description = "The range that requests fall in. Default: 800m.")
    private long sizeBytes = Job.PUBLISHED.sizeBytes();

    @Option(
            names = "--time",
            paramLabel = "TIME",
            converter = DurationConverter.class,
            description = "How long each volume is measured. Default: 60s.")
    private Duration time = Duration.ofSeconds(Job.PUBLISHED.seconds());

    @Option(
            names = "--warmup",
            paramLabel = "TIME",
            converter = DurationConverter.class,
            description = "Load before the measuring. Default: 10s, and none on Kubernetes.")
    private @Nullable Duration warmup;

    @Option(names = "--fua", description = "Have each write on stable storage before it is answered.")
    private boolean fua;

    @Option(names = "--replicas", paramLabel = "N", split = ",", description = "Replica counts. Default: 1,2,3.")
    private @Nullable List<Integer> replicas;

    @Option(
            names = "--parity",
            paramLabel = "K+M",
            split = ",",
            description = "Also measure volumes with these parities, such as 4+2.")
    private @Nullable List<String> parity;

    @Option(names = "--dir", paramLabel = "DIR", description = ThrowawayCluster.DIR_HELP)
    private @Nullable Path dir;

    @Option(
            names = "--url",
            paramLabel = "URL",
            description = "Measure this LUN: iscsi://[USER%%SECRET@]HOST[:PORT]/TARGET/LUN. It is refused if the job"
                    + " would overwrite anything but zeros or an earlier benchmark's data.")
    private @Nullable String url;

    @Option(
            names = "--overwrite",
            description = "With --url: destroy whatever the LUN holds where the benchmark writes.")
    private boolean overwrite;

    @Option(
            names = "--storage-class",
            paramLabel = "NAME",
            split = ",",
            description = "Run fio on a claim of each of these classes, in the cluster of the kubeconfig.")
    private @Nullable List<String> storageClasses;

    @Option(
            names = "--image",
            paramLabel = "IMAGE",
            description = "With --storage-class: an image that has fio. Default: that of the installed chart.")
    private @Nullable String image;

    @Option(
            names = {"-n", "--namespace"},
            paramLabel = "NAME",
            description = "With --storage-class: where the Jobs run. Default: that of the kubeconfig.")
    private @Nullable String namespace;

    @Option(
            names = "--report-dir",
            paramLabel = "DIR",
            description = "Where the JSON and HTML reports go. Default: ./stowage-bench.")
    private Path reportDir = Path.of("stowage-bench");

    @Option(
            names = "--timeout",
            paramLabel = "TIME",
            converter = DurationConverter.class,
            description = "Give up after this long without progress. Default: 60s.")
    private Duration timeout = Duration.ofSeconds(60);

    @Mixin
    private OutputOption output = new OutputOption();

    // Accepted here only to be refused: picocli's own error would print the argument, which may be a URL with a secret.
    @Parameters(hidden = true, description = "Refused.")
    private @Nullable List<String> positionals;

    private enum Suite {
        BLOBS;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    private interface Benchmark {
        Report run() throws IOException, InterruptedException;
    }

    @Override
    public Integer call() throws Exception {
        PrintWriter err = spec.commandLine().getErr();
        var progress = new TerminalProgress(err);
        Benchmark benchmark;
        try {
            checkOptions();
            benchmark = choose(progress, err);
        } catch (IllegalArgumentException e) {
            throw new ParameterException(spec.commandLine(), UserError.describe(e));
        }
        checkReportDir();
        return Interruption.guard(err, () -> {
            Report report;
            try (progress) {
                report = benchmark.run();
            }
            output.print(spec.commandLine().getOut(), report, report::summary);
            if (!output.isTable()) {
                report.failures().forEach(err::println);
            }
            save(report, err);
            return report.complete() ? 0 : 1;
        });
    }

    private void checkOptions() {
        refuseIf(positionals != null, "bench takes only options; give a LUN with --url");
        refuseIf(scaleDown != null && suite == null, "--scale-down goes with --suite");
        for (String option : JOB_OPTIONS) {
            refuseIf(
                    suite != null && spec.commandLine().getParseResult().hasMatchedOption(option),
                    option + " is for a single job; a suite has its own, which --scale-down makes smaller");
        }
        refuseIf(url != null && storageClasses != null, "give either --url or --storage-class");
        refuseIf(overwrite && url == null, "--overwrite goes with --url");
        refuseIf(
                (image != null || namespace != null) && storageClasses == null,
                "--image and --namespace go with --storage-class");
        refuseIf(storageClasses != null && storageClasses.isEmpty(), "--storage-class needs a name");
        refuseIf(
                (replicas != null || dir != null) && (url != null || storageClasses != null),
                "--replicas and --dir are for local volumes, not for --url or --storage-class");
        refuseIf(
                parity != null && (url != null || storageClasses != null),
                "--parity is for local volumes; on Kubernetes, name a class that has parity");
        refuseIf(
                dir != null && RootOptions.localDirOf(spec).isPresent(),
                "--dir is for a throwaway cluster, but --local or STOWAGE_LOCAL names another");
        refuseIf(
                replicas != null && (replicas.isEmpty() || replicas.stream().anyMatch(n -> n < 1 || n > REPLICAS_MAX)),
                "--replicas takes counts from 1 to " + REPLICAS_MAX);
        refuseIf(timeout.toSeconds() < 1, "--timeout must be at least 1s");
    }

    private static void refuseIf(boolean condition, String message) {
        if (condition) {
            throw new IllegalArgumentException(message);
        }
    }

    private Workload<?> workload() {
        if (suite == Suite.BLOBS) {
            return new BlobSuite(Objects.requireNonNullElse(scaleDown, 1));
        }
        long warmupSeconds = warmup != null ? warmup.toSeconds() : storageClasses != null ? 0 : LOCAL_WARMUP_SECONDS;
        return new JobWorkload(
                new Job(pattern, blockBytes, depth, sizeBytes, fua, time.toSeconds(), warmupSeconds), url == null);
    }

    private Benchmark choose(Progress progress, PrintWriter err) {
        List<String> classes = storageClasses;
        Workload<?> workload = workload();
        if (url != null) {
            var bench = new UrlRunner(LunUrl.parse(url, System.getenv()), overwrite, timeout, progress);
            return () -> bench.run(workload);
        }
        if (classes != null) {
            return () -> {
                try (KubernetesClient client = KubernetesRunner.connect()) {
                    String where = namespace != null
                            ? namespace
                            : Objects.requireNonNullElse(client.getNamespace(), "default");
                    return new KubernetesRunner(client, where, timeout, progress, err).run(workload, classes, image);
                }
            };
        }
        List<ParityScheme> parities = Objects.requireNonNullElse(parity, List.<String>of()).stream()
                .map(ParityScheme::parse)
                .distinct()
                .toList();
        return () -> onLocalVolumes(workload, parities, progress, err);
    }

    private Report onLocalVolumes(Workload<?> workload, List<ParityScheme> parities, Progress progress, PrintWriter err)
            throws IOException, InterruptedException {
        List<Integer> counts = Objects.requireNonNullElse(replicas, List.of(1, 2, 3));
        var waiter = new Waiter(timeout, progress);
        Optional<Path> named = RootOptions.localDirOf(spec);
        if (named.isPresent()) {
            try (LocalCluster cluster = LocalCluster.open(named.get())) {
                cluster.requireControlPlane();
                return new LocalRunner(cluster, waiter, err).run(workload, counts, parities);
            }
        }
        progress.update("Starting a throwaway cluster");
        int nodes = parities.stream().map(ParityScheme::shards).reduce(Collections.max(counts), Math::max);
        // A pool may get a hot replica and a shard, which is at most half as large.
        long poolBytes = workload.sizeBytes() + (parities.isEmpty() ? 0 : workload.sizeBytes() / 2);
        try (ThrowawayCluster throwaway = ThrowawayCluster.start(dir, nodes, poolBytes, waiter, err)) {
            return new LocalRunner(throwaway.cluster(), waiter, err).run(workload, counts, parities);
        }
    }

    /**
     * Checked before the run, so that minutes of measuring are not lost. The directory is created only once there is a
     * report.
     */
    private void checkReportDir() {
        Path existing = reportDir.toAbsolutePath();
        while (!Files.exists(existing) && existing.getParent() != null) {
            existing = existing.getParent();
        }
        if (!Files.isDirectory(existing) || !Files.isWritable(existing)) {
            throw new UserError("cannot write reports to " + reportDir + "; name another folder with --report-dir");
        }
    }

    private void save(Report report, PrintWriter err) throws IOException {
        String stem = report.finishedAt().replace(":", "");
        Path json = Files.writeString(
                Files.createDirectories(reportDir).resolve(stem + ".json"), Json.pretty(report) + "\n");
        Path page = Files.writeString(reportDir.resolve(stem + ".html"), ReportPage.of(report));
        err.println("\nReports: " + page + " and " + json);
        err.flush();
    }
}
