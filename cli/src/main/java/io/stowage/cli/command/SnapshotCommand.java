package io.stowage.cli.command;

import io.stowage.admin.ClaimNames;
import io.stowage.admin.Cluster;
import io.stowage.admin.GroupOperations;
import io.stowage.admin.SnapshotOperations;
import io.stowage.admin.VolumeLookup;
import io.stowage.admin.Waiter;
import io.stowage.admin.text.Consequences;
import io.stowage.admin.text.Outcomes;
import io.stowage.admin.text.Table;
import io.stowage.cli.output.OutputOption;
import io.stowage.cli.output.ResourceViews;
import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolume;
import java.io.IOException;
import java.util.ArrayList;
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
            SnapshotCommand.CreateGroupCommand.class,
            SnapshotCommand.DeleteSnapshotCommand.class,
            SnapshotCommand.DeleteGroupCommand.class,
            SnapshotCommand.GetSnapshotCommand.class,
            SnapshotCommand.ListSnapshotsCommand.class,
            SnapshotCommand.ListRangesCommand.class
        })
public final class SnapshotCommand {
    private static final String FREEZE =
            "Freeze mounted filesystems meanwhile. An attached volume needs the CSI node plugin for this.";

    private static Table table(List<BlockSnapshot> snapshots, Cluster cluster) {
        List<BlockVolume> volumes = cluster.store().volumes().list();
        return ResourceViews.snapshots(snapshots, volumes, ClaimNames.of(volumes, cluster));
    }

    @Command(name = "create", description = "Take a snapshot of a volume, attached or not.")
    static final class CreateSnapshotCommand extends WaitingCommand {
        @Parameters(index = "0", paramLabel = VolumeCompletion.LABEL, description = VolumeCompletion.DESCRIPTION)
        String volume = "";

        @Parameters(index = "1", paramLabel = "NAME", description = "The name of the new snapshot.")
        String name = "";

        @Option(names = "--freeze", description = FREEZE)
        boolean freeze;

        @Override
        void run() throws IOException {
            try (Cluster cluster = connect()) {
                new SnapshotOperations(cluster, waiter())
                        .create(new VolumeLookup(cluster).nameOf(volume), name, freeze);
                out().println(Outcomes.snapshotCreated(name));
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
                BlockSnapshot snapshot = snapshots.get(name);
                if (!confirmation.given()) {
                    claimsIn(cluster).requireNoVolumeSnapshotOn(List.of(name));
                }
                confirmation.ask(Consequences.ofDeletingSnapshot(snapshot), name);
                snapshots.delete(name);
                out().println(Outcomes.snapshotDeleted(name));
            }
        }
    }

    @Command(
            name = "create-group",
            description = "Take snapshots of several volumes at one instant. Each is named NAME-VOLUME.")
    static final class CreateGroupCommand extends WaitingCommand {
        @Parameters(index = "0", paramLabel = "NAME", description = "The name of the new group.")
        String name = "";

        @Parameters(
                index = "1..*",
                arity = "1..*",
                paramLabel = VolumeCompletion.LABEL,
                description = VolumeCompletion.DESCRIPTION)
        List<String> volumes = new ArrayList<>();

        @Option(names = "--freeze", description = FREEZE)
        boolean freeze;

        @Override
        void run() throws IOException {
            try (Cluster cluster = connect()) {
                List<String> names =
                        volumes.stream().map(new VolumeLookup(cluster)::nameOf).toList();
                new GroupOperations(cluster, waiter())
                        .create(name, names, freeze)
                        .forEach(member -> out().println(Outcomes.snapshotCreated(member.name())));
            }
        }
    }

    @Command(
            name = "delete-group",
            description = "Delete all snapshots of a group. Those of a VolumeGroupSnapshot need --yes.")
    static final class DeleteGroupCommand extends WaitingCommand {
        @Parameters(paramLabel = "NAME", description = "The group.")
        String name = "";

        @Mixin
        ConfirmationOption confirmation = new ConfirmationOption();

        @Override
        void run() throws IOException {
            try (Cluster cluster = connect()) {
                GroupOperations groups = new GroupOperations(cluster, waiter());
                List<BlockSnapshot> members = groups.get(name);
                List<String> names = members.stream().map(BlockSnapshot::name).toList();
                if (!confirmation.given()) {
                    claimsIn(cluster).requireNoVolumeSnapshotOn(names);
                }
                confirmation.ask("This deletes the snapshots " + String.join(", ", names) + " for good.", name);
                groups.delete(members);
                names.forEach(member -> out().println(Outcomes.snapshotDeleted(member)));
            }
        }
    }

    @Command(
            name = "ranges",
            description = "List where a snapshot has data: one offset and one length on each line, in bytes.")
    static final class ListRangesCommand extends AdminCommand {
        @Parameters(paramLabel = "NAME", description = "The snapshot.")
        String name = "";

        @Option(
                names = "--since",
                paramLabel = "BASE",
                description = "List where it differs from this snapshot of the same volume instead.")
        String base = "";

        @Override
        void run() throws IOException {
            try (Cluster cluster = connect()) {
                new SnapshotOperations(cluster, Waiter.quiet())
                        .ranges(
                                name,
                                base,
                                part -> part.forEach(range -> out().println(range.offset() + " " + range.length())));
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
                output.print(out(), snapshot, () -> table(List.of(snapshot), cluster));
            }
        }
    }

    @Command(name = "list", description = "List the snapshots, oldest first.")
    static final class ListSnapshotsCommand extends AdminCommand {
        @Option(
                names = "--volume",
                paramLabel = VolumeCompletion.LABEL,
                description = "Only those of this volume, or of NAMESPACE/CLAIM.")
        @Nullable
        String volume;

        @Mixin
        OutputOption output = new OutputOption();

        @Override
        void run() throws IOException {
            try (Cluster cluster = connectToRead()) {
                String only = volume == null ? null : new VolumeLookup(cluster).nameOf(volume);
                List<BlockSnapshot> snapshots = new SnapshotOperations(cluster, Waiter.quiet())
                        .list().stream()
                                .filter(snapshot -> only == null
                                        || snapshot.getSpec().volume().equals(only))
                                .toList();
                output.print(out(), OutputOption.listOf(snapshots), () -> table(snapshots, cluster));
            }
        }
    }
}
