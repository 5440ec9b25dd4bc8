package io.stowage.cli.command;

import io.stowage.admin.AgentClient;
import io.stowage.admin.ClaimNames;
import io.stowage.admin.Cluster;
import io.stowage.admin.NewVolumeSpecs;
import io.stowage.admin.RecoveryOperations;
import io.stowage.admin.UserError;
import io.stowage.admin.VolumeLookup;
import io.stowage.admin.VolumeOperations;
import io.stowage.admin.Waiter;
import io.stowage.admin.text.Consequences;
import io.stowage.admin.text.Outcomes;
import io.stowage.cli.local.LocalCluster;
import io.stowage.cli.option.SizeConverter;
import io.stowage.cli.output.OutputOption;
import io.stowage.cli.output.ResourceViews;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.ScrubStatus;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code stowage volume}. */
@Command(
        description = "Create, clone, attach, change, move and repair volumes.",
        synopsisSubcommandLabel = "COMMAND",
        subcommands = {
            VolumeCommand.CreateVolumeCommand.class,
            VolumeCommand.AttachVolumeCommand.class,
            VolumeCommand.DetachVolumeCommand.class,
            VolumeCommand.DeleteVolumeCommand.class,
            VolumeCommand.GetVolumeCommand.class,
            VolumeCommand.ListVolumesCommand.class,
            VolumeCommand.SetVolumeCommand.class,
            VolumeCommand.ExpandVolumeCommand.class,
            MoveVolumeCommand.class,
            ImageCommands.ImportVolumeCommand.class,
            ImageCommands.ExportVolumeCommand.class,
            VolumeCommand.RevertVolumeCommand.class,
            VolumeCommand.ScrubVolumeCommand.class,
            VolumeCommand.SalvageVolumeCommand.class
        })
public final class VolumeCommand {
    abstract static class VolumeChangeCommand extends WaitingCommand {
        @Parameters(paramLabel = VolumeCompletion.LABEL, description = VolumeCompletion.DESCRIPTION)
        String name = "";

        abstract void run(Cluster cluster, VolumeOperations volumes) throws IOException;

        void checkUsage() {}

        @Override
        final void run() throws IOException {
            checkUsage();
            try (Cluster cluster = connect()) {
                name = new VolumeLookup(cluster).nameOf(name);
                run(cluster, new VolumeOperations(cluster, waiter()));
            }
        }

        final void report(String outcome) {
            out().println("volume " + name + " " + outcome);
        }
    }

    @Command(name = "create", description = "Create a volume, and wait until it is usable.")
    static final class CreateVolumeCommand extends WaitingCommand {
        @Parameters(paramLabel = "NAME", description = "The name of the new volume.")
        String name = "";

        @Option(
                names = "--size",
                paramLabel = "SIZE",
                converter = SizeConverter.class,
                description = "From 1Mi to 64Ti, such as 10Gi or 500M. A clone's default: the size of its source.")
        @Nullable
        Long sizeBytes;

        @Option(
                names = "--from-snapshot",
                paramLabel = "SNAPSHOT",
                description = "Start with the content of a snapshot.")
        @Nullable
        String snapshot;

        @Option(
                names = "--from-volume",
                paramLabel = VolumeCompletion.LABEL,
                description = "Start with the present content of another volume, or of NAMESPACE/CLAIM.")
        @Nullable
        String volume;

        @Mixin
        SpecOptions options = new SpecOptions();

        @Override
        void run() throws IOException {
            if (snapshot != null && volume != null) {
                throw usageError("give --from-snapshot or --from-volume, not both");
            }
            if (snapshot == null && volume == null && sizeBytes == null) {
                throw usageError("Missing required option: '--size=SIZE'");
            }
            try (Cluster cluster = connect()) {
                new VolumeOperations(cluster, waiter()).create(name, options.applyTo(baseSpec(cluster)));
                out().println(Outcomes.volumeCreated(name));
            }
        }

        private BlockVolumeSpec baseSpec(Cluster cluster) {
            NewVolumeSpecs specs = new NewVolumeSpecs(cluster, waiter());
            if (snapshot != null) {
                return specs.cloneOfSnapshot(snapshot, sizeBytes);
            }
            if (volume != null) {
                return specs.cloneOfVolume(new VolumeLookup(cluster).nameOf(volume), sizeBytes);
            }
            return specs.blank(Objects.requireNonNull(sizeBytes));
        }
    }

    @Command(name = "expand", description = "Make a volume larger, attached or not.")
    static final class ExpandVolumeCommand extends VolumeChangeCommand {
        @Option(
                names = "--size",
                required = true,
                paramLabel = "SIZE",
                converter = SizeConverter.class,
                description = "The new size, up to 64Ti.")
        long sizeBytes;

        @Override
        void run(Cluster cluster, VolumeOperations volumes) {
            volumes.expand(name, sizeBytes);
            out().println(Outcomes.volumeExpanded(name));
        }
    }

    @Command(
            name = "revert",
            description = "Give a detached volume the content of one of its snapshots. This loses later writes.")
    static final class RevertVolumeCommand extends VolumeChangeCommand {
        @Option(names = "--to", required = true, paramLabel = "SNAPSHOT", description = "The snapshot.")
        String snapshot = "";

        @Mixin
        ConfirmationOption confirmation = new ConfirmationOption();

        @Override
        void run(Cluster cluster, VolumeOperations volumes) throws IOException {
            confirmation.require(Consequences.ofReverting(name, volumes.checkRevert(name, snapshot)), name);
            volumes.revert(name, snapshot);
            out().println(Outcomes.volumeReverted(name));
        }
    }

    @Command(
            name = "attach",
            description = "Serve a volume on a node, or a shared one on one more, and print the URL of its LUN.")
    static final class AttachVolumeCommand extends VolumeChangeCommand {
        @Option(names = "--node", required = true, paramLabel = "NODE", description = "The node that uses the volume.")
        String node = "";

        @Option(names = "--force", description = "Attach it anew although it is attached; its old user is cut off.")
        boolean force;

        @Option(names = "--read-only", description = "For a shared volume: refuse this node's writes.")
        boolean readOnly;

        @Option(
                names = "--agent-socket",
                paramLabel = "PATH",
                description = "On a Kubernetes node: the socket of its agent, which alone knows the CHAP secret."
                        + " Default: ${DEFAULT-VALUE}.")
        Path agentSocket = Path.of("/run/stowage/agent.sock");

        @Override
        void run(Cluster cluster, VolumeOperations volumes) {
            BlockVolume volume = volumes.attach(name, node, force, readOnly);
            Optional<AgentClient> agent = cluster instanceof LocalCluster local
                    ? Optional.of(local.agent(node))
                    : Optional.of(new AgentClient(agentSocket)).filter(here -> here.runsOn(node));
            if (agent.isPresent()) {
                out().println(volumes.url(volume, agent.get()));
            } else {
                err().println("volume " + name + " is served on the loopback address of " + node
                        + "; for its URL, repeat this command as root on that node");
            }
        }
    }

    @Command(name = "detach", description = "Stop serving a volume. Unmount it first.")
    static final class DetachVolumeCommand extends VolumeChangeCommand {
        @Option(
                names = "--node",
                paramLabel = "NODE",
                description = "Only on this node, which need not be running. Default: on all.")
        @Nullable
        String node;

        @Option(names = "--force", description = "Do not wait until the target has shut that node out.")
        boolean force;

        @Override
        void run(Cluster cluster, VolumeOperations volumes) {
            if (node == null) {
                volumes.detach(name);
                report("detached");
            } else {
                volumes.detach(name, node, force);
                report("detached from " + node);
            }
        }
    }

    @Command(
            name = "delete",
            description = "Delete a detached volume, and free its space. A claim's volume needs --yes.")
    static final class DeleteVolumeCommand extends VolumeChangeCommand {
        @Mixin
        ConfirmationOption confirmation = new ConfirmationOption();

        @Override
        void run(Cluster cluster, VolumeOperations volumes) throws IOException {
            // Check for a claim first. Otherwise the user would be told to detach the volume, and would take it from a
            // running pod.
            if (!confirmation.given()) {
                claimsIn(cluster).requireNoClaimOn(volumes.get(name));
            }
            volumes.checkDelete(name);
            confirmation.ask(Consequences.ofDeletingVolume(name), name);
            volumes.delete(name);
            out().println(Outcomes.volumeDeleted(name));
        }
    }

    @Command(name = "get", description = "Show a volume and its replicas.")
    static final class GetVolumeCommand extends AdminCommand {
        @Parameters(paramLabel = VolumeCompletion.LABEL, description = VolumeCompletion.DESCRIPTION)
        String name = "";

        @Mixin
        OutputOption output = new OutputOption();

        @Override
        void run() throws IOException {
            try (Cluster cluster = connectToRead()) {
                BlockVolume volume =
                        new VolumeOperations(cluster, Waiter.quiet()).get(new VolumeLookup(cluster).nameOf(name));
                output.print(
                        out(), volume, () -> ResourceViews.volume(volume, ClaimNames.of(List.of(volume), cluster)));
            }
        }
    }

    @Command(name = "list", description = "List the volumes.")
    static final class ListVolumesCommand extends AdminCommand {
        @Mixin
        OutputOption output = new OutputOption();

        @Override
        void run() throws IOException {
            try (Cluster cluster = connectToRead()) {
                var volumes = new VolumeOperations(cluster, Waiter.quiet()).list();
                output.print(
                        out(),
                        OutputOption.listOf(volumes),
                        () -> ResourceViews.volumes(volumes, ClaimNames.of(volumes, cluster)));
            }
        }
    }

    @Command(name = "set", description = "Change a volume's replicas or parity, its limits, or how it heals.")
    static final class SetVolumeCommand extends VolumeChangeCommand {
        @Mixin
        SpecOptions options = new SpecOptions();

        @Option(names = "--no-wait", description = "Return before the replicas are rebuilt or removed.")
        boolean noWait;

        @Override
        void checkUsage() {
            if (options.isEmpty()) {
                throw usageError("name something to set, such as --replicas");
            }
        }

        @Override
        void run(Cluster cluster, VolumeOperations volumes) {
            volumes.change(name, options::applyTo);
            if (options.setsReplicas() && !noWait) {
                volumes.awaitReplicas(name);
            }
            out().println(Outcomes.volumeChanged(name));
        }
    }

    @Command(name = "scrub", description = "Check every block of every replica, and repair the bad ones.")
    static final class ScrubVolumeCommand extends VolumeChangeCommand {
        @Override
        void run(Cluster cluster, VolumeOperations volumes) {
            ScrubStatus result = volumes.scrub(name);
            out().println(Outcomes.volumeScrubbed(name, result));
            if (result.unrecoverableBlocks() > 0) {
                throw new UserError(Outcomes.BLOCKS_LOST);
            }
        }
    }

    @Command(
            name = "salvage",
            description = "Bring a Faulted volume back from a replica that is out of date. This loses writes.")
    static final class SalvageVolumeCommand extends VolumeChangeCommand {
        @Option(
                names = "--from",
                required = true,
                paramLabel = "REPLICA",
                description = "The replica to keep: its node, its pool or its UUID. Or a shard, such as shard-2.")
        String replica = "";

        @Mixin
        ConfirmationOption confirmation = new ConfirmationOption();

        @Override
        void run(Cluster cluster, VolumeOperations volumes) throws IOException {
            RecoveryOperations recovery = new RecoveryOperations(cluster, waiter());
            err().println(recovery.checkSalvage(name, replica));
            confirmation.require(name);
            recovery.salvage(name, replica);
            report("salvaged; check its filesystem before you trust it");
        }
    }
}
