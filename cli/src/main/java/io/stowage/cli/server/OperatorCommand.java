package io.stowage.cli.server;

import io.stowage.admin.UserError;
import io.stowage.crds.Durations;
import io.stowage.operator.kubernetes.KubernetesOperator;
import io.stowage.operator.kubernetes.OperatorSettings;
import io.stowage.operator.kubernetes.PoolRule;
import io.stowage.protocol.HttpEndpoint;
import io.stowage.resources.StoreException;
import io.stowage.resources.kubernetes.KubernetesStore;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** What an operator pod runs. */
@Command(
        name = "operator",
        description = "Run the Kubernetes operator: the gateway, and the planner while it leads.",
        subcommands = AwaitImageCommand.class)
public final class OperatorCommand implements Callable<Integer> {
    private static final int STOP_WAIT_SECONDS = 15;

    @Option(names = "--namespace", paramLabel = "NAME", description = "Where the lease is. Default: ${DEFAULT-VALUE}.")
    String namespace = "stowage";

    @Option(
            names = "--gateway-listen",
            paramLabel = "HOST:PORT",
            description = "Where agents connect. Default: ${DEFAULT-VALUE}.")
    String gatewayListen = "127.0.0.1:9450";

    @Option(
            names = "--health-listen",
            paramLabel = "HOST:PORT",
            description = "Where to answer /livez and /readyz. Default: ${DEFAULT-VALUE}.")
    String healthListen = "127.0.0.1:9451";

    @Option(
            names = "--pool-rule",
            paramLabel = "JSON",
            description = "An entry of the chart's value 'pools', with the full path in 'file'. May be repeated.")
    List<String> poolRules = new ArrayList<>();

    @Option(
            names = "--delete-stuck-pods-after",
            paramLabel = "TIME",
            description = "Fence and delete the pods of a node that is not ready for this long, such as 15s. "
                    + "Default: ${DEFAULT-VALUE}.")
    String deleteStuckPodsAfter = "never";

    @Option(
            names = "--tls",
            paramLabel = "MODE",
            description =
                    "Who writes the authority's Secret: operator or external. With off, agents need no certificate. Default: operator.")
    OperatorSettings.Tls tls = OperatorSettings.Tls.OPERATOR;

    @Option(
            names = "--drain-guard",
            description = "Hold the drain of a node with a last good copy. It needs the chart's PodTemplate.")
    boolean drainGuard;

    @Option(
            names = "--restart-failed-pods",
            description = "Delete the pods whose attachment has failed, if a controller will replace them.")
    boolean restartFailedPods;

    @Option(
            names = "--spread-pods",
            description = "Move an operator or controller pod if all share a node, and another node could take one.")
    boolean spreadPods;

    @Option(
            names = "--nfs",
            description = "Run an NFS server for each volume whose files are shared. It needs the chart's PodTemplate.")
    boolean nfs;

    @Mixin
    RebalanceOption rebalance = new RebalanceOption();

    @Mixin
    MetricsOption metrics = new MetricsOption();

    @Mixin
    CertificateLifetimeOption lifetime = new CertificateLifetimeOption();

    @Override
    public Integer call() {
        CompletableFuture<Boolean> ended = new CompletableFuture<>();
        OperatorSettings settings = settings();
        try (KubernetesStore store = KubernetesStore.connect()) {
            KubernetesOperator operator = new KubernetesOperator(store, settings);
            // On SIGTERM, release the lease, so that another operator can lead without waiting for it to expire.
            Runtime.getRuntime().addShutdownHook(new Thread(() -> {
                operator.stop();
                ended.completeOnTimeout(false, STOP_WAIT_SECONDS, TimeUnit.SECONDS)
                        .join();
            }));
            serveHealth(operator);
            metrics.serve(store, operator::leading);
            operator.run();
        } catch (StoreException | IOException e) {
            throw new UserError(UserError.describe(e), e);
        } finally {
            ended.complete(true);
        }
        return 0;
    }

    private OperatorSettings settings() {
        try {
            Durations.check("--delete-stuck-pods-after", deleteStuckPodsAfter);
            return new OperatorSettings(
                    namespace,
                    Addresses.resolveOrLoopback("--gateway-listen", gatewayListen),
                    poolRules.stream().map(PoolRule::parse).toList(),
                    Durations.parse(deleteStuckPodsAfter.isEmpty() ? "never" : deleteStuckPodsAfter, Duration.ZERO),
                    restartFailedPods,
                    drainGuard,
                    spreadPods,
                    nfs,
                    tls,
                    lifetime.get(),
                    rebalance.get());
        } catch (IllegalArgumentException e) {
            throw new UserError(UserError.describe(e), e);
        }
    }

    private void serveHealth(KubernetesOperator operator) throws IOException {
        HttpEndpoint.forProbes(
                Addresses.resolveOrLoopback("--health-listen", healthListen),
                Map.of(
                        "/livez", exchange -> HttpEndpoint.probe(exchange, ""),
                        "/readyz",
                                exchange -> HttpEndpoint.probe(
                                        exchange, operator.serving() ? "" : "the gateway is not serving")));
    }
}
