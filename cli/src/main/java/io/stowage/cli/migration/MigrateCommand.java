package io.stowage.cli.migration;

import io.stowage.admin.Cluster;
import io.stowage.admin.ErrorKind;
import io.stowage.admin.KubernetesCluster;
import io.stowage.admin.UserError;
import io.stowage.admin.Waiter;
import io.stowage.admin.migration.MigrationRequest;
import io.stowage.admin.migration.MigrationResult;
import io.stowage.admin.migration.Migrations;
import io.stowage.admin.migration.QualifiedClaim;
import io.stowage.cli.option.DurationConverter;
import io.stowage.cli.option.RootOptions;
import io.stowage.cli.option.SizeConverter;
import io.stowage.cli.output.TerminalProgress;
import io.stowage.resources.StoreException;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code stowage migrate}. */
@Command(
        description = "Move a claim of any driver to one of Stowage's classes, under the same name.",
        footer = "%nStop the claim's pods first. The old volume is kept. If the command is interrupted, repeat it.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public final class MigrateCommand implements Callable<Integer> {
    @Spec
    private CommandSpec spec;

    @Parameters(paramLabel = "NAMESPACE/CLAIM", description = "The claim to move.")
    private String claim = "";

    @Option(names = "--to", paramLabel = "CLASS", description = "The StorageClass of the new volume.")
    private String storageClass = "";

    @Option(
            names = "--size",
            paramLabel = "SIZE",
            converter = SizeConverter.class,
            description = "The size of the new volume. Default: the old one's capacity.")
    private @Nullable Long sizeBytes;

    @Option(
            names = "--node",
            paramLabel = "NODE",
            description = "Where to copy. Default: any node that can use both volumes.")
    private String node = "";

    @Option(names = "--dry-run", description = "Only check whether the claim can move.")
    private boolean dryRun;

    @Option(names = "--rollback", description = "Undo an unfinished migration: the claim gets its old volume back.")
    private boolean rollback;

    @Option(
            names = "--timeout",
            paramLabel = "TIME",
            converter = DurationConverter.class,
            description = "How long to wait without progress. A running copy has no limit. Default: 5m.")
    private Duration timeout = Duration.ofMinutes(5);

    @Override
    public Integer call() {
        checkUsage();
        var request = new MigrationRequest(QualifiedClaim.parse(claim), storageClass, sizeBytes, node);
        PrintWriter err = spec.commandLine().getErr();
        try (Cluster cluster = connect()) {
            var migrations = new Migrations(cluster, new Waiter(timeout, new TerminalProgress(err)), move -> {
                err.println(move);
                err.flush();
            });
            String outcome = dryRun
                    ? migrations.check(request)
                    : describe(rollback ? migrations.rollBack(request.claim()) : migrations.migrate(request));
            spec.commandLine().getOut().println(outcome);
        } catch (StoreException e) {
            throw new UserError(UserError.describe(e), e);
        }
        return 0;
    }

    private void checkUsage() {
        if (rollback && (dryRun || sizeBytes != null || !node.isEmpty())) {
            throw new ParameterException(
                    spec.commandLine(), "--rollback goes with none of --dry-run, --size and --node");
        }
        if (!rollback && storageClass.isEmpty()) {
            throw new ParameterException(spec.commandLine(), "Missing required option: '--to=CLASS'");
        }
    }

    private Cluster connect() {
        RootOptions root = RootOptions.of(spec);
        if (root.localDir().isPresent()) {
            throw new UserError(
                    ErrorKind.INVALID,
                    "a local cluster has no claims to migrate; 'stowage volume import' takes an image");
        }
        return root.cluster().orElseGet(KubernetesCluster::connect);
    }

    private String describe(MigrationResult result) {
        return switch (result) {
            case MigrationResult.AlreadyThere(String volume) ->
                "the claim " + claim + " has a volume of " + storageClass + " already: " + volume;
            case MigrationResult.RolledBack(String volume, String failure) -> {
                String state = "the claim " + claim + " has its old volume " + volume + ", unchanged";
                if (rollback) {
                    yield state;
                }
                throw new UserError(
                        (failure.isEmpty() ? "finished an earlier rollback; repeat the command to migrate" : failure)
                                + "\nRolled back: " + state);
            }
            case MigrationResult.Moved(String oldVolume, String newVolume, String claimClass) -> {
                if (!claimClass.equals(storageClass)) {
                    spec.commandLine()
                            .getErr()
                            .println("warning: another controller made the claim anew, so it names the class '"
                                    + claimClass + "'. It has the new volume all the same");
                }
                yield """
                    the claim %s has moved to %s, volume %s
                    Its old volume is kept. Once you have checked the data, have its driver delete it with:
                      kubectl patch pv %s -p '{"spec":{"persistentVolumeReclaimPolicy":"Delete"}}'""".formatted(claim, storageClass, newVolume, oldVolume);
            }
        };
    }
}
