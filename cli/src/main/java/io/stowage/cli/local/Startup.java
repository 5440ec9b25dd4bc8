package io.stowage.cli.local;

import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.stowage.admin.ErrorKind;
import io.stowage.admin.UserError;
import io.stowage.admin.Waiter;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.StoragePool;
import io.stowage.crds.StoragePoolSpec;
import io.stowage.crds.StoragePoolStatus;
import io.stowage.protocol.v1.AgentStatus;
import io.stowage.resources.ResourceStore;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Starts some of a cluster's processes, and waits until they are ready. The caller holds their {@link ClusterLock}. */
final class Startup {
    private static final Duration REFUSAL_GRACE = Duration.ofSeconds(3);
    private static final Duration VOLUMES_TIMEOUT = Duration.ofSeconds(20);
    private static final int CONNECT_TIMEOUT_MILLIS = 1000;

    private final Layout layout;
    private final ResourceStore store;
    private final Waiter waiter;
    private final Set<String> launched = new HashSet<>();
    private final List<String> warnings = new ArrayList<>();

    Startup(Layout layout, ResourceStore store, Waiter waiter) {
        this.layout = layout;
        this.store = store;
        this.waiter = waiter;
    }

    static void requireFreePorts(Layout layout, List<String> processes, String fix) {
        for (String process : processes) {
            for (int port : layout.ports(process)) {
                try (ServerSocket probe = new ServerSocket()) {
                    probe.bind(new InetSocketAddress(InetAddress.ofLiteral(Layout.HOST), port));
                } catch (IOException e) {
                    throw new UserError(
                            ErrorKind.UNAVAILABLE,
                            process + " cannot listen on port " + port + " (" + e.getMessage() + "); " + fix,
                            e);
                }
            }
        }
    }

    /** Returns warnings: problems that remain although the processes run. */
    List<String> run(List<String> processes) throws IOException {
        List<String> nodes = processes.stream().filter(layout.nodes()::contains).toList();
        nodes.forEach(this::declarePool);
        launch(processes.stream()
                .filter(process -> !layout.daemon(process).isRunning())
                .toList());
        for (String process : processes) {
            waiter.until(process + " to start", () -> obstacle(process));
        }
        if (isUp(Layout.CONTROL)) {
            // A control plane that has just started is of use only once the agents have found it.
            for (String node : processes.contains(Layout.CONTROL) ? layout.nodes() : nodes) {
                if (isUp(node)) {
                    waiter.until(node + " to connect", () -> agentObstacle(node));
                    awaitPool(node);
                }
            }
        }
        if (layout.processes().stream().allMatch(this::isUp)) {
            awaitVolumes();
        }
        return warnings;
    }

    private boolean isUp(String process) {
        return layout.daemon(process).isRunning() && !layout.daemon(process).isFrozen();
    }

    /** The path is set again, in case the cluster's directory was moved or copied. */
    private void declarePool(String node) {
        String path = layout.poolFile(node).toString();
        Optional<StoragePool> known = store.pools().get(node);
        if (known.isEmpty()) {
            StoragePoolSpec spec =
                    StoragePoolSpec.file(node, path, layout.settings().poolSizeBytes());
            store.pools().create(StoragePool.of(node, spec));
        } else if (!known.get().getSpec().path().equals(path)) {
            store.pools().edit(node, pool -> pool.withSpec(pool.getSpec().withPath(path)));
        }
    }

    private void launch(List<String> processes) throws IOException {
        if (processes.isEmpty()) {
            return;
        }
        requireFreePorts(layout, processes, "a cluster keeps its ports, so stop the program that has this one");

        for (String process : processes) {
            Daemon daemon = layout.daemon(process);
            Directories.createPrivate(daemon.dir());
            if (!process.equals(Layout.CONTROL)) {
                layout.scratch(process).create();
            }
            List<String> command = new ArrayList<>(ServerJvm.prefix(layout.jars(), !process.equals(Layout.CONTROL)));
            command.addAll(layout.arguments(process));
            if (layout.settings().tls()) {
                if (!process.equals(Layout.CONTROL)) {
                    layout.trust().admit(process);
                }
                command.addAll(layout.tlsArguments(process));
            }
            daemon.start(command);
            launched.add(process);
        }
    }

    private Optional<String> obstacle(String process) {
        Daemon daemon = layout.daemon(process);
        if (daemon.isFrozen()) {
            throw new UserError(process + " is frozen; send it SIGCONT, or kill it");
        }
        if (!daemon.isRunning()) {
            failIfLaunchedHere(process);
            // The process was still exiting when this command began, so it was not launched then.
            try {
                launch(List.of(process));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        boolean answers = process.equals(Layout.CONTROL)
                ? gatewayListens()
                : layout.agent(process).status().isPresent();
        return answers ? Optional.empty() : Optional.of("it doesn't answer yet; its log is " + daemon.log());
    }

    private void failIfLaunchedHere(String process) {
        if (launched.contains(process)) {
            Daemon daemon = layout.daemon(process);
            throw new UserError(
                    process + " ended as it started. The end of " + daemon.log() + ":\n" + daemon.logTail());
        }
    }

    private boolean gatewayListens() {
        try (Socket socket = new Socket()) {
            socket.connect(
                    new InetSocketAddress(
                            InetAddress.ofLiteral(Layout.HOST),
                            layout.settings().gatewayPort()),
                    CONNECT_TIMEOUT_MILLIS);
            return true;
        } catch (IOException _) {
            return false;
        }
    }

    private Optional<String> agentObstacle(String node) {
        if (!layout.daemon(node).isRunning()) {
            failIfLaunchedHere(node);
        }
        AgentStatus status = layout.agent(node).status().orElse(AgentStatus.getDefaultInstance());
        if (status.getReady() && status.getGatewayConnected()) {
            return Optional.empty();
        }
        return Optional.of((status.getGatewayConnected() ? "it is opening its pool" : "it has not reached control")
                + "; its log is " + layout.daemon(node).log());
    }

    /**
     * A pool that has never worked fails the start. One that broke later is only a warning, since the cluster can run
     * without it.
     */
    private void awaitPool(String node) {
        String goal = "the pool of " + node;
        waiter.until(
                goal,
                () -> poolProblem(node, Set.of(StoragePoolStatus.Phase.PENDING, StoragePoolStatus.Phase.OFFLINE)));
        // A Refused or Failed status may be left from the last run, so give the agent a moment to report again.
        new Waiter(REFUSAL_GRACE, waiter.progress())
                .attempt(
                        goal,
                        () -> poolProblem(
                                node, Set.of(StoragePoolStatus.Phase.REFUSED, StoragePoolStatus.Phase.FAILED)))
                .ifPresent(problem -> {
                    if (store.pools()
                            .get(node)
                            .filter(pool -> pool.status().poolId().isEmpty())
                            .isPresent()) {
                        throw new UserError(goal + " is " + problem);
                    }
                    warnings.add(goal + " is " + problem);
                });
    }

    private Optional<String> poolProblem(String node, Set<StoragePoolStatus.Phase> phases) {
        return store.pools()
                .get(node)
                .filter(pool -> !pool.getSpec().forget())
                .map(StoragePool::status)
                .filter(status -> phases.contains(status.phase()))
                .map(status -> status.phase() + (status.message().isEmpty() ? "" : ": " + status.message()));
    }

    /** Waits for attached volumes to be served again, so that their URLs work as soon as the command returns. */
    private void awaitVolumes() {
        Set<String> settled = new HashSet<>();
        new Waiter(VOLUMES_TIMEOUT, waiter.progress())
                .attempt(
                        "the attached volumes",
                        () -> store.volumes().list().stream()
                                .filter(volume -> !settled.contains(volume.name()))
                                .filter(volume -> isOpening(volume) || !settled.add(volume.name()))
                                .findFirst()
                                .map(volume -> "volume " + volume.name() + " is not served yet"))
                .ifPresent(warnings::add);
    }

    private boolean isOpening(BlockVolume volume) {
        return volume.attachmentFailure().isEmpty()
                && volume.getSpec().attachedNodes().stream().anyMatch(node -> isOpening(volume, node));
    }

    private boolean isOpening(BlockVolume volume, String node) {
        try {
            layout.agent(node).lun(volume.name());
            return false;
        } catch (StatusRuntimeException e) {
            return e.getStatus().getCode() != Status.Code.FAILED_PRECONDITION;
        }
    }
}
