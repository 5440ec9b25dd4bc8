package io.stowage.cli.command;

import io.stowage.admin.UserError;
import io.stowage.cli.local.LocalCluster;
import io.stowage.cli.local.Settings;
import io.stowage.cli.option.LoopsConverter;
import io.stowage.cli.option.SizeConverter;
import io.stowage.crds.Sizes;
import io.stowage.loop.Polling;
import io.stowage.operator.rebalance.RebalanceMode;
import java.io.IOException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code stowage local}. */
@Command(
        description = "Run a cluster on this machine, without Kubernetes or root.",
        footer = "%nWithout --local or STOWAGE_LOCAL, its folder is ~/.local/state/stowage/local.",
        synopsisSubcommandLabel = "COMMAND",
        subcommands = {
            LocalCommand.UpCommand.class,
            LocalCommand.StartCommand.class,
            LocalCommand.StopCommand.class,
            LocalCommand.DownCommand.class,
            LocalCommand.DestroyCommand.class
        })
public final class LocalCommand {
    private static final String KILLED = " did not stop in time, and was killed";

    @Command(name = "up", description = "Start the cluster in the background, or what is stopped of it.")
    static final class UpCommand extends WaitingCommand {
        private static final int NODES = 3;
        private static final int PORT = 3260;
        private static final long POOL_BYTES = 8L << 30;

        @Option(
                names = "--nodes",
                paramLabel = "N",
                description = "The number of nodes. A later, larger number adds nodes. Default: " + NODES + ".")
        @Nullable
        Integer nodes;

        @Option(
                names = "--port",
                paramLabel = "PORT",
                description = "The first of the cluster's 2 * N + 1 ports. Default: " + PORT + ".")
        @Nullable
        Integer port;

        @Option(
                names = "--pool-size",
                paramLabel = "SIZE",
                converter = SizeConverter.class,
                description = "The size of each node's pool file. Default: 8Gi.")
        @Nullable
        Long poolBytes;

        @Option(names = "--tls", description = "Use mutual TLS between the processes, as on Kubernetes.")
        boolean tls;

        @Option(
                names = "--rebalance",
                paramLabel = "MODE",
                description = "With auto, replicas move onto new nodes and off full pools by themselves, until a later"
                        + " --rebalance manual. Default: manual.")
        @Nullable
        RebalanceMode rebalance;

        @Option(
                names = "--loops",
                paramLabel = "N",
                converter = LoopsConverter.class,
                description =
                        "The most data loops of each agent. A change restarts the agents. Default: auto, which shares the cores among the nodes.")
        @Nullable
        Integer loops;

        @Option(
                names = "--polling",
                paramLabel = "MODE",
                description =
                        "Whether a loop polls before it sleeps: auto, never or always. A change restarts the agents. Default: auto.")
        @Nullable
        Polling polling;

        @Override
        void run() throws IOException {
            boolean isNew = !LocalCluster.existsIn(localDir());
            try (LocalCluster cluster = isNew ? create() : LocalCluster.open(localDir())) {
                requireSameSettings(cluster);
                cluster.growTo(Objects.requireNonNullElse(nodes, cluster.nodes().size()));
                if (rebalance != null) {
                    cluster.setAutoRebalance(rebalance == RebalanceMode.AUTO, timeout());
                }
                cluster.setLoops(
                        Objects.requireNonNullElse(loops, cluster.settings().loops()),
                        Objects.requireNonNullElse(polling, cluster.settings().polling()),
                        timeout());
                cluster.up(waiter()).forEach(this::warn);
                out().println("The local cluster in " + cluster.dir() + " is up: "
                        + String.join(", ", cluster.processes()));
                if (!localDirIsNamed()) {
                    err().println("To aim other commands at it, even when there is a kubeconfig:");
                    err().println("  export STOWAGE_LOCAL='"
                            + cluster.dir().toString().replace("'", "'\\''") + "'");
                }
            }
        }

        private LocalCluster create() throws IOException {
            return LocalCluster.create(
                    localDir(),
                    Settings.of(
                            Objects.requireNonNullElse(nodes, NODES),
                            Objects.requireNonNullElse(port, PORT),
                            Objects.requireNonNullElse(poolBytes, POOL_BYTES),
                            tls));
        }

        private void requireSameSettings(LocalCluster cluster) {
            Settings existing = cluster.settings();
            if (tls && !existing.tls()) {
                throw new UserError(
                        "the cluster in " + cluster.dir() + " began without --tls; choose another folder with --local");
            }
            if ((port != null && port != existing.firstPort())
                    || (poolBytes != null && poolBytes != existing.poolSizeBytes())) {
                throw new UserError("the cluster in " + cluster.dir() + " keeps --port " + existing.firstPort()
                        + " and --pool-size " + Sizes.approximate(existing.poolSizeBytes())
                        + "; leave them out, or choose another folder with --local");
            }
        }
    }

    @Command(name = "start", description = "Start one stopped process again.")
    static final class StartCommand extends WaitingCommand {
        @Parameters(paramLabel = "NAME", description = "control, node-1, node-2, ...")
        String name = "";

        @Override
        void run() throws IOException {
            try (LocalCluster cluster = LocalCluster.open(localDir())) {
                cluster.start(name, waiter()).forEach(this::warn);
                out().println(name + " is running");
            }
        }
    }

    @Command(name = "stop", description = "Stop one process, and keep its data. To stop them all, use down.")
    static final class StopCommand extends WaitingCommand {
        @Parameters(paramLabel = "NAME", description = "control, node-1, node-2, ...")
        String name = "";

        @Override
        void run() throws IOException {
            try (LocalCluster cluster = LocalCluster.open(localDir())) {
                cluster.stop(name, timeout()).forEach(killed -> warn(killed + KILLED));
                out().println(name + " is stopped");
            }
        }
    }

    @Command(name = "down", description = "Stop every process, and keep the data.")
    static final class DownCommand extends WaitingCommand {
        @Override
        void run() throws IOException {
            try (LocalCluster cluster = LocalCluster.open(localDir())) {
                cluster.down(timeout()).forEach(name -> warn(name + KILLED));
                out().println("The local cluster in " + cluster.dir() + " is down; its data is kept");
            }
        }
    }

    @Command(name = "destroy", description = "Kill every process, and delete the cluster with all its volumes.")
    static final class DestroyCommand extends AdminCommand {
        @Mixin
        ConfirmationOption confirmation = new ConfirmationOption();

        @Override
        void run() throws IOException {
            try (LocalCluster cluster = LocalCluster.open(localDir())) {
                confirmation.require(
                        "This deletes the local cluster in " + cluster.dir() + ", with all its volumes.", "destroy");
                cluster.destroy();
                out().println("The local cluster in " + cluster.dir() + " is deleted");
            }
        }
    }
}
