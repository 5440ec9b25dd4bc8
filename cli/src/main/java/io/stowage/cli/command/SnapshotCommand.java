package io.stowage.cli.command;

import io.stowage.admin.Cluster;
import io.stowage.admin.SnapshotOperations;
import io.stowage.admin.Waiter;
import io.stowage.cli.output.OutputOption;
import io.stowage.cli.output.ResourceViews;
import io.stowage.crds.BlockSnapshot;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code stowage snapshot}. */
@Command(
        description = "Take, list and delete snapshots of volumes.",
        synopsisSubcommandLabel = "COMMAND",
        subcommands = {
            SnapshotCommand.CreateSnapshotCommand.class,
            SnapshotCommand.DeleteSnapshotCommand.class,
            SnapshotCommand.GetSnapshotCommand.class,
            SnapshotCommand.ListSnapshotsCommand.class
        })
public final class SnapshotCommand {
    @Command(name = "create", description = "Take a snapshot of a volume, attached or not.")
    static final class CreateSnapshotCommand extends WaitingCommand {
        @Parameters(index = "0", paramLabel = "VOLUME", description = "The volume.")
        String volume = "";

        @Parameters(index = "1", paramLabel = "NAME", description = "The name of the new snapshot.")
        String name = "";

        @Override
        void run() throws IOException {
            try (Cluster cluster = connect()) {
                new SnapshotOperations(cluster, waiter()).create(volume, name);
                out().println("snapshot " + name + " created");
            }
        }
    }

    @Command(
            name = "delete",
            description =
                    "Delete a snapshot. Its volume, its clones and other snapshots stay as they are. That of a VolumeSnapshot needs --yes.")
    static final class DeleteSnapshotCommand extends WaitingCommand {
        @Parameters(paramLabel = "NAME", description = "The snapshot.")
        String name = "";

        @Mixin
        ConfirmationOption confirmation = new ConfirmationOption();

        @Override
        void run() throws IOException {
            try (Cluster cluster = connect()) {
                SnapshotOperations snapshots = new SnapshotOperations(cluster, waiter());
                String volume = snapshots.get(name).getSpec().volume();
                if (!confirmation.given()) {
                    claimsIn(cluster).requireNoVolumeSnapshotOn(List.of(name));
                }
                confirmation.ask("This deletes snapshot " + name + " of volume " + volume + " for good.", name);
                snapshots.delete(name);
                out().println("snapshot " + name + " deleted");
            }
        }
    }

    @Command(name = "get", description = "Show a snapshot.")
    static final class GetSnapshotCommand extends AdminCommand {
        @Parameters(paramLabel = "NAME", description = "The snapshot.")
        String name = "";

        @Mixin
        OutputOption output = new OutputOption();

        @Override
        void run() throws IOException {
            try (Cluster cluster = connectToRead()) {
                BlockSnapshot snapshot = new SnapshotOperations(cluster, Waiter.quiet()).get(name);
                output.print(
                        out(),
                        snapshot,
                        () -> ResourceViews.snapshots(
                                List.of(snapshot), cluster.store().volumes().list()));
            }
        }
    }

    @Command(name = "list", description = "List the snapshots, oldest first.")
    static final class ListSnapshotsCommand extends AdminCommand {
        @Option(names = "--volume", paramLabel = "NAME", description = "Only those of this volume.")
        @Nullable
        String volume;

        @Mixin
        OutputOption output = new OutputOption();

        @Override
        void run() throws IOException {
            try (Cluster cluster = connectToRead()) {
                List<BlockSnapshot> snapshots = new SnapshotOperations(cluster, Waiter.quiet())
                        .list().stream()
                                .filter(snapshot -> volume == null
                                        || snapshot.getSpec().volume().equals(volume))
                                .toList();
                output.print(
                        out(),
                        OutputOption.listOf(snapshots),
                        () -> ResourceViews.snapshots(
                                snapshots, cluster.store().volumes().list()));
            }
        }
    }
}
