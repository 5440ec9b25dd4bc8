package io.stowage.cli;

import io.fabric8.kubernetes.client.KubernetesClientException;
import io.stowage.admin.Cluster;
import io.stowage.admin.KubernetesApi;
import io.stowage.admin.UserError;
import io.stowage.cli.bench.BenchCommand;
import io.stowage.cli.bench.DemoCommand;
import io.stowage.cli.command.BackupCommand;
import io.stowage.cli.command.DoctorCommand;
import io.stowage.cli.command.LocalCommand;
import io.stowage.cli.command.PoolCommand;
import io.stowage.cli.command.RecoverCommand;
import io.stowage.cli.command.SnapshotCommand;
import io.stowage.cli.command.StatusCommand;
import io.stowage.cli.command.SupportBundleCommand;
import io.stowage.cli.command.TopCommand;
import io.stowage.cli.command.UiCommand;
import io.stowage.cli.command.VolumeCommand;
import io.stowage.cli.migration.MigrateCommand;
import io.stowage.cli.option.RootOptions;
import io.stowage.cli.server.AgentCommand;
import io.stowage.cli.server.ControlCommand;
import io.stowage.cli.server.CsiControllerCommand;
import io.stowage.cli.server.CsiNodeCommand;
import io.stowage.cli.server.OperatorCommand;
import io.stowage.disk.IoFlusher;
import io.stowage.protocol.Release;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Model.UsageMessageSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The root command. Exit status: 0 done, 1 failed, 2 wrong usage. */
@Command(
        name = "${sys:stowage.commandName:-stowage}",
        description = "Replicated block volumes for Kubernetes, made from the nodes' own disks.",
        synopsisSubcommandLabel = "COMMAND",
        footer = "%nRun '${COMMAND-NAME} COMMAND --help' for more, or '${COMMAND-NAME} demo' to see it work.",
        versionProvider = Main.Version.class)
public final class Main implements RootOptions {
    // Lambdas, because a constructor reference would load its class, and an agent must load no Kubernetes class.
    private static final List<Subcommand> SUBCOMMANDS = List.of(
            // The cluster.
            command("local", () -> new LocalCommand()),
            command("volume", () -> new VolumeCommand()),
            command("snapshot", () -> new SnapshotCommand()),
            command("backup", () -> new BackupCommand()),
            command("pool", () -> new PoolCommand()),
            command("status", () -> new StatusCommand()),
            command("top", () -> new TopCommand()),
            command("doctor", () -> new DoctorCommand()),
            command("recover", () -> new RecoverCommand()),
            command("ui", () -> new UiCommand()),
            command("migrate", () -> new MigrateCommand()),
            command("support-bundle", () -> new SupportBundleCommand()),
            // Benchmarks.
            command("bench", () -> new BenchCommand()),
            command("demo", () -> new DemoCommand()),
            // Servers.
            server("agent", () -> new AgentCommand()),
            server("control", () -> new ControlCommand()),
            server("operator", () -> new OperatorCommand()),
            server("csi-controller", () -> new CsiControllerCommand()),
            server("csi-node", () -> new CsiNodeCommand()),
            command("completion", () -> new CompletionCommand()),
            command("help", () -> new CommandLine.HelpCommand()));

    private static final List<String> ROOT_OPTIONS = List.of("--local", "--kubeconfig", "--context");

    @Option(
            names = "--local",
            paramLabel = "DIR",
            scope = ScopeType.INHERIT,
            defaultValue = "${env:STOWAGE_LOCAL}",
            description = "The folder of a local cluster, to use instead of Kubernetes. Default: $$STOWAGE_LOCAL.")
    private @Nullable String local;

    @Option(
            names = "--kubeconfig",
            paramLabel = "FILE",
            scope = ScopeType.INHERIT,
            description = "Use Kubernetes, with this kubeconfig. Default: $$KUBECONFIG, or ~/.kube/config.")
    private @Nullable Path kubeconfig;

    @Option(
            names = "--context",
            paramLabel = "NAME",
            scope = ScopeType.INHERIT,
            description = "Use Kubernetes, with this context of the kubeconfig.")
    private @Nullable String context;

    @Option(names = "--version", versionHelp = true, description = "Show the version.")
    boolean version;

    private @Nullable Cluster cluster;

    private record Subcommand(String name, boolean server, Supplier<Object> command) {}

    private static Subcommand command(String name, Supplier<Object> command) {
        return new Subcommand(name, false, command);
    }

    /** A server logs what it does; other commands log only warnings. */
    private static Subcommand server(String name, Supplier<Object> command) {
        return new Subcommand(name, true, command);
    }

    public static void main(String[] args) {
        // This may execute the process anew, so it comes first: anything before it would run twice.
        Optional<String> ioFlusherFailure = subcommandOf(args)
                .filter(subcommand -> subcommand.name().equals("agent"))
                .flatMap(_ -> restartAsIoFlusher());
        try {
            Logging.setUp(subcommandOf(args).map(Subcommand::server).orElse(false));
        } catch (UserError e) {
            System.err.println("error: " + e.getMessage());
            System.exit(CommandLine.ExitCode.USAGE);
        }
        // The launcher passes the name of the link that it was called through.
        String invokedAs = System.getProperty("stowage.invokedAs", "");
        boolean forShell = args.length > 0 && args[0].equals(CompletionCommand.REQUEST);
        if (forShell || invokedAs.equals("kubectl_complete-stowage")) {
            CompletionCommand.complete(Arrays.copyOfRange(args, forShell ? 1 : 0, args.length))
                    .forEach(System.out::println);
            // A request to the cluster may still be waiting.
            System.exit(CommandLine.ExitCode.OK);
        }
        if (invokedAs.equals("kubectl-stowage")) {
            System.setProperty("stowage.commandName", "kubectl stowage");
        }
        CommandLine root = commandLine(args).setExecutionStrategy(parsed -> {
            subcommandOf(args)
                    .filter(subcommand -> subcommand.server() && !asksForHelp(parsed))
                    .ifPresent(server -> logStart(server, ioFlusherFailure));
            return execute(parsed);
        });
        System.exit(root.execute(args));
    }

    private static boolean asksForHelp(ParseResult parsed) {
        return parsed.asCommandLineList().stream().anyMatch(CommandLine::isUsageHelpRequested);
    }

    private static void logStart(Subcommand server, Optional<String> ioFlusherFailure) {
        Logger log = LoggerFactory.getLogger(Main.class);
        log.info("stowage {} starts as {}, on Java {}", Release.VERSION, server.name(), Runtime.version());
        ioFlusherFailure.ifPresent(why -> log.info(
                "PR_SET_IO_FLUSHER is not set, so volumes used on this node may stall when it is short of memory: {}",
                why));
    }

    /** Returns the reason if the process could not become an I/O flusher. */
    private static Optional<String> restartAsIoFlusher() {
        try {
            IoFlusher.restartWithFlag();
            return Optional.empty();
        } catch (IOException e) {
            return Optional.of(UserError.describe(e));
        }
    }

    /** Builds only the subcommand that the arguments name, since reflecting on all of them would slow every start. */
    public static CommandLine commandLine(String... args) {
        CommandLine root = new CommandLine(new Main());
        for (Subcommand subcommand : subcommandOf(args)
                .filter(v -> !v.name().equals("help"))
                .map(List::of)
                .orElse(SUBCOMMANDS)) {
            root.addSubcommand(subcommand.name(), subcommand.command().get());
        }
        addHelp(root);
        root.getHelpSectionMap().put(UsageMessageSpec.SECTION_KEY_COMMAND_LIST, Main::listCommands);
        return root.setCaseInsensitiveEnumValuesAllowed(true)
                .setExecutionStrategy(Main::execute)
                .setExpandAtFiles(false)
                .setUsageHelpWidth(100)
                .setParameterExceptionHandler((error, _) -> reportUsage(error))
                .setExecutionExceptionHandler((error, command, _) -> reportFailure(error, command.getErr()));
    }

    /** As {@link #commandLine(String...)}, on a cluster of the caller's. Each command closes it. */
    public static CommandLine commandLine(Cluster cluster, String... args) {
        CommandLine root = commandLine(args);
        root.<Main>getCommand().cluster = cluster;
        return root;
    }

    private static String listCommands(CommandLine.Help help) {
        Map<String, CommandLine.Help> commands = new LinkedHashMap<>(help.subcommands());
        Map<String, CommandLine.Help> servers = new LinkedHashMap<>(commands);
        servers.keySet()
                .retainAll(SUBCOMMANDS.stream()
                        .filter(Subcommand::server)
                        .map(Subcommand::name)
                        .toList());
        commands.keySet().removeAll(servers.keySet());
        return help.commandList(commands)
                + (servers.isEmpty() ? "" : "\nServers, which the chart or 'local up' starts for you:\n")
                + help.commandList(servers);
    }

    private static int execute(ParseResult parsed) {
        try {
            selectKubeconfig(parsed);
        } catch (IOException | UserError e) {
            return reportFailure(e, parsed.commandSpec().commandLine().getErr());
        }
        return new CommandLine.RunLast().execute(parsed);
    }

    static void selectKubeconfig(ParseResult parsed) throws IOException {
        Main main = (Main) parsed.commandSpec().userObject();
        if (main.kubeconfig == null && main.context == null) {
            return;
        }
        for (ParseResult part = parsed; part != null; part = part.subcommand()) {
            if (part.hasMatchedOption("--local")
                    || List.of("local", "demo").contains(part.commandSpec().name())) {
                throw new ParameterException(
                        parsed.commandSpec().commandLine(),
                        "--kubeconfig and --context mean Kubernetes, so they don't go with a local cluster");
            }
        }
        main.local = null;
        Kubeconfig.select(main.kubeconfig, main.context);
    }

    @Override
    public Optional<Cluster> cluster() {
        return Optional.ofNullable(cluster);
    }

    @Override
    public Optional<Path> localDir() {
        return Optional.ofNullable(local)
                .filter(text -> !text.isEmpty())
                .map(text -> Path.of(text).toAbsolutePath().normalize());
    }

    private static void addHelp(CommandLine command) {
        if (command.getCommandSpec().findOption("--help") == null) {
            command.getCommandSpec()
                    .addOption(OptionSpec.builder("-h", "--help")
                            .usageHelp(true)
                            .description("Show this help.")
                            .build());
        }
        command.getSubcommands().values().forEach(Main::addHelp);
    }

    private static Optional<Subcommand> subcommandOf(String[] args) {
        int at = 0;
        while (at < args.length && ROOT_OPTIONS.contains(args[at].split("=", 2)[0])) {
            at += args[at].contains("=") ? 1 : 2;
        }
        String name = at < args.length ? args[at] : "";
        return SUBCOMMANDS.stream()
                .filter(subcommand -> subcommand.name().equals(name))
                .findFirst();
    }

    private static int reportUsage(ParameterException error) {
        CommandLine command = error.getCommandLine();
        PrintWriter err = command.getErr();
        if (String.valueOf(error.getMessage()).startsWith("Missing required subcommand")) {
            command.usage(err);
        } else {
            err.println("error: " + error.getMessage());
            if (error instanceof UnmatchedArgumentException unmatched) {
                unmatched.getSuggestions().stream()
                        .filter(word ->
                                beginAlike(word, unmatched.getUnmatched().getFirst()))
                        .limit(1)
                        .forEach(word -> err.println(
                                "Did you mean: " + command.getCommandSpec().qualifiedName() + " " + word + "?"));
            }
            err.println("Run '" + command.getCommandSpec().qualifiedName() + " --help' for its usage.");
        }
        err.flush();
        return CommandLine.ExitCode.USAGE;
    }

    /** Picocli suggests any word that shares a few letters, such as "delete" for "describe". */
    private static boolean beginAlike(String suggestion, String typed) {
        String start = typed.replaceFirst("^-+", "");
        return suggestion.replaceFirst("^-+", "").startsWith(start.substring(0, Math.min(3, start.length())));
    }

    private static int reportFailure(Exception error, PrintWriter err) {
        switch (error) {
            case UserError _ -> err.println("error: " + error.getMessage());
            case IOException io -> err.println("error: " + UserError.describe(io));
            case UncheckedIOException io -> err.println("error: " + UserError.describe(io));
            case KubernetesClientException failure -> err.println("error: " + KubernetesApi.describe(failure));
            default -> {
                err.print("error: unexpected failure: ");
                error.printStackTrace(err);
            }
        }
        err.flush();
        return CommandLine.ExitCode.SOFTWARE;
    }

    static final class Version implements CommandLine.IVersionProvider {
        @Override
        public String[] getVersion() {
            String version = Main.class.getPackage().getImplementationVersion();
            return new String[] {"stowage " + (version == null ? "(unpackaged)" : version)};
        }
    }
}
