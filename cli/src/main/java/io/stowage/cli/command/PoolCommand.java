package io.stowage.cli.command;

import io.stowage.admin.ClaimNames;
import io.stowage.admin.Cluster;
import io.stowage.admin.Labels;
import io.stowage.admin.PoolOperations;
import io.stowage.admin.Waiter;
import io.stowage.admin.text.Consequences;
import io.stowage.admin.text.Outcomes;
import io.stowage.cli.option.SizeConverter;
import io.stowage.cli.output.OutputOption;
import io.stowage.cli.output.ResourceViews;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.StoragePool;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code stowage pool}. */
@Command(
        description = "List, grow, empty, rebalance, check or give up the disks that hold replicas.",
        synopsisSubcommandLabel = "COMMAND",
        subcommands = {
            PoolCommand.ListPoolsCommand.class,
            PoolCommand.GetPoolCommand.class,
            PoolCommand.LabelPoolCommand.class,
            PoolCommand.GrowPoolCommand.class,
            PoolCommand.CordonPoolCommand.class,
            PoolCommand.DrainPoolCommand.class,
            RebalanceCommand.class,
            PoolCommand.ForgetPoolCommand.class,
            PoolCommand.DeletePoolCommand.class,
            CheckPoolCommand.class
        })
public final class PoolCommand {
    @Command(name = "list", description = "List the pools.")
    static final class ListPoolsCommand extends AdminCommand {
        @Mixin
        OutputOption output = new OutputOption();

        @Override
        void run() throws IOException {
            try (Cluster cluster = connectToRead()) {
                List<StoragePool> pools = new PoolOperations(cluster, Waiter.quiet()).list();
                output.print(out(), OutputOption.listOf(pools), () -> ResourceViews.pools(pools));
            }
        }
    }

    @Command(name = "get", description = "Show a pool and its replicas.")
    static final class GetPoolCommand extends AdminCommand {
        @Parameters(paramLabel = "NAME", description = "The pool.")
        String name = "";

        @Mixin
        OutputOption output = new OutputOption();

        @Override
        void run() throws IOException {
            try (Cluster cluster = connectToRead()) {
                PoolOperations pools = new PoolOperations(cluster, Waiter.quiet());
                StoragePool pool = pools.get(name);
                output.print(out(), pool, () -> {
                    List<BlockVolume> volumes = pools.volumesIn(pool);
                    return ResourceViews.pool(pool, volumes, ClaimNames.of(volumes, cluster));
                });
            }
        }
    }

    @Command(name = "label", description = "Set or remove the labels by which volumes choose a pool.")
    static final class LabelPoolCommand extends AdminCommand {
        @Parameters(index = "0", paramLabel = "NAME", description = "The pool.")
        String name = "";

        @Parameters(
                index = "1..*",
                arity = "1..*",
                split = ",",
                paramLabel = "LABEL",
                description = "KEY=VALUE sets a label, and KEY- removes one.")
        List<String> changes = new ArrayList<>();

        @Override
        void run() throws IOException {
            List<String> removals =
                    changes.stream().filter(change -> change.matches("[^=]+-")).toList();
            changes.removeAll(removals);
            Map<String, String> added = Labels.parse(String.join(",", changes));
            List<String> removedKeys = removals.stream()
                    .map(removal -> removal.substring(0, removal.length() - 1))
                    .toList();
            try (Cluster cluster = connect()) {
                new PoolOperations(cluster, Waiter.quiet()).label(name, added, removedKeys);
                out().println("pool " + name + " labelled");
            }
        }
    }

    @Command(name = "grow", description = "Make a pool's file larger, while it is in use.")
    static final class GrowPoolCommand extends WaitingCommand {
        @Parameters(paramLabel = "NAME", description = "The pool.")
        String name = "";

        @Option(
                names = "--size",
                required = true,
                paramLabel = "SIZE",
                converter = SizeConverter.class,
                description = "The file's new size, up to 128Ti.")
        long sizeBytes;

        @Override
        void run() throws IOException {
            try (Cluster cluster = connect()) {
                PoolOperations pools = new PoolOperations(cluster, waiter());
                pools.grow(name, sizeBytes);
                pools.awaitGrown(name, sizeBytes);
                out().println(Outcomes.poolGrown(pools.get(name)));
            }
        }
    }

    @Command(name = "cordon", description = "Keep new replicas out of a pool, and leave those that it has.")
    static final class CordonPoolCommand extends AdminCommand {
        @Parameters(paramLabel = "NAME", description = "The pool.")
        String name = "";

        @Option(names = "--cancel", description = "Let the pool take replicas again.")
        boolean cancel;

        @Override
        void run() throws IOException {
            try (Cluster cluster = connect()) {
                new PoolOperations(cluster, Waiter.quiet()).change(name, spec -> spec.withCordoned(!cancel));
                out().println(Outcomes.poolCordoned(name, cancel));
            }
        }
    }

    @Command(name = "drain", description = "Move a pool's replicas elsewhere, without ever lowering redundancy.")
    static final class DrainPoolCommand extends WaitingCommand {
        @Parameters(paramLabel = "NAME", description = "The pool.")
        String name = "";

        @Option(names = "--no-wait", description = "Return before the replicas have moved.")
        boolean noWait;

        @Option(names = "--cancel", description = "End the drain, so that the pool takes replicas again.")
        boolean cancel;

        @Override
        void run() throws IOException {
            try (Cluster cluster = connect()) {
                PoolOperations pools = new PoolOperations(cluster, waiter());
                pools.change(name, spec -> spec.withDrain(!cancel));
                if (!cancel && !noWait) {
                    pools.awaitVacated(name);
                }
                out().println(noWait && !cancel ? "pool " + name + " draining" : Outcomes.poolDrained(name, cancel));
            }
        }
    }

    @Command(name = "forget", description = "Give up a dead pool for good, so that nothing waits for it.")
    static final class ForgetPoolCommand extends WaitingCommand {
        @Parameters(paramLabel = "NAME", description = "The pool.")
        String name = "";

        @Mixin
        ConfirmationOption confirmation = new ConfirmationOption();

        @Override
        void run() throws IOException {
            try (Cluster cluster = connect()) {
                PoolOperations pools = new PoolOperations(cluster, waiter());
                PoolOperations.ForgetForecast forecast = pools.checkForget(name);
                if (forecast.lastCopies().isEmpty()) {
                    confirmation.ask("This gives up pool " + name + " and its replicas for good.", name);
                } else {
                    err().println(
                                    "Pool " + name + " has the last good copy of: "
                                            + forecast.lastCopies().stream()
                                                    .map(ClaimNames.in(cluster)::title)
                                                    .collect(Collectors.joining(", "))
                                            + forecast.heir()
                                                    .map(heir -> ". Pool " + heir.name()
                                                            + " has its disk, or a copy of that, and gets these replicas once the agent on "
                                                            + heir.getSpec().node() + " is restarted.")
                                                    .orElse(
                                                            ". Each stays Faulted until it is salvaged or deleted, or this disk returns as another pool."));
                    confirmation.require(name);
                }
                pools.forget(name);
                out().println("pool " + name + " forgotten");
            }
        }
    }

    @Command(name = "delete", description = "Remove the resource of a drained or forgotten pool.")
    static final class DeletePoolCommand extends WaitingCommand {
        @Parameters(paramLabel = "NAME", description = "The pool.")
        String name = "";

        @Mixin
        ConfirmationOption confirmation = new ConfirmationOption();

        @Override
        void run() throws IOException {
            try (Cluster cluster = connect()) {
                PoolOperations pools = new PoolOperations(cluster, waiter());
                pools.checkDelete(name);
                confirmation.ask(Consequences.ofDeletingPool(name), name);
                pools.delete(name);
                out().println(Outcomes.poolDeleted(name));
            }
        }
    }
}
