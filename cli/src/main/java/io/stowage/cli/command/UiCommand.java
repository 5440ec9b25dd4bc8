package io.stowage.cli.command;

import io.fabric8.kubernetes.api.model.NamedContext;
import io.stowage.admin.Cluster;
import io.stowage.admin.KubernetesApi;
import io.stowage.cli.local.LocalCluster;
import io.stowage.cli.local.LocalClusterSource;
import io.stowage.ui.UiServer;
import io.stowage.ui.UiSettings;
import java.io.IOException;
import java.time.Duration;
import java.util.function.Supplier;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code stowage ui}. */
@Command(description = "Serve the cluster's web page on loopback until Ctrl-C, and print its URL.")
public final class UiCommand extends WaitingCommand {
    private static final int PORT_MAX = 65_535;

    @Option(names = "--port", paramLabel = "N", description = "The port on 127.0.0.1. Default: any that is free.")
    int port;

    @Option(names = "--read-only", description = "Turn the actions off.")
    boolean readOnly;

    @Option(
            names = "--stowage-namespace",
            paramLabel = "NAME",
            description = "Where the Secrets of backup policies are. Default: stowage.")
    String namespace = "stowage";

    @Override
    void run() throws IOException {
        if (port < 0 || port > PORT_MAX) {
            throw usageError("--port must be from 1 to " + PORT_MAX + ", or 0 for any, not " + port);
        }
        try (Cluster cluster = connect()) {
            serve(cluster, timeout());
        }
    }

    private void serve(Cluster cluster, Duration timeout) throws IOException {
        if (cluster instanceof LocalCluster local) {
            try (LocalClusterSource source = new LocalClusterSource(local)) {
                serve(new UiSettings(port, local.dir().toString(), true, readOnly, namespace, timeout), source);
            }
        } else {
            // It never connects again, so a later change of the kubeconfig cannot turn the page to another cluster.
            serve(new UiSettings(port, contextOf(cluster), false, readOnly, namespace, timeout), () -> cluster);
        }
    }

    private void serve(UiSettings settings, Supplier<Cluster> source) throws IOException {
        try (UiServer server = UiServer.start(settings, source)) {
            out().println(server.url());
            out().flush();
            Thread.sleep(Long.MAX_VALUE);
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }

    private static String contextOf(Cluster cluster) {
        return KubernetesApi.clientOf(cluster)
                .map(client -> client.getConfiguration().getCurrentContext())
                .map(NamedContext::getName)
                .orElse("this pod's cluster");
    }
}
