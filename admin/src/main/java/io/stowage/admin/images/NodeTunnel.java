package io.stowage.admin.images;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.ConfigBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.ContainerResource;
import io.fabric8.kubernetes.client.dsl.ExecWatch;
import io.stowage.admin.AgentClient;
import io.stowage.admin.ErrorKind;
import io.stowage.admin.KubernetesApi;
import io.stowage.admin.UserError;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * Brings a node's agent and its iSCSI portal, which listen only on that node, to this machine. Each connection is one
 * run of socat in the node's pod, through the API server. So it leaves nothing in the cluster.
 */
public final class NodeTunnel implements AutoCloseable {
    private static final String CONTAINER = "plugin";
    private static final String SOCKET_FLAG = "--agent-socket=";
    private static final int BUFFER_BYTES = 128 << 10;
    /** Ends a socat whose caller has vanished. An initiator that was only idle logs in again. */
    private static final String IDLE_SECONDS_MAX = "600";

    private final KubernetesClient client;
    private final String node;
    private final List<ServerSocketChannel> listeners = new ArrayList<>();
    private final Path directory;

    public NodeTunnel(KubernetesClient like, String node, Duration timeout) throws IOException {
        // Without pings: one would wait behind megabytes of data, and a slow link would count as a broken one.
        client = new KubernetesClientBuilder()
                .withConfig(new ConfigBuilder(like.getConfiguration())
                        .withWebsocketPingInterval(0L)
                        .withRequestTimeout((int) Math.min(timeout.toMillis(), Integer.MAX_VALUE))
                        .build())
                .build();
        this.node = node;
        // Only this user may enter it. The agent gives the LUN's secret to whoever reaches its socket.
        directory = Files.createTempDirectory("stowage-");
    }

    /** Fails, and says why, if no connection could be made. */
    public AgentClient agent(Duration timeout) throws IOException, InterruptedException {
        Pod pod = pod();
        try (ExecWatch probe =
                containerOf(pod).writingOutput(OutputStream.nullOutputStream()).exec("sh", "-c", "command -v socat")) {
            if (!Objects.equals(probe.exitCode().get(timeout.toMillis(), TimeUnit.MILLISECONDS), 0)) {
                throw new UserError("Stowage's image on " + node + " has no socat; upgrade the chart");
            }
        } catch (KubernetesClientException | ExecutionException | TimeoutException e) {
            throw new UserError(
                    ErrorKind.UNAVAILABLE,
                    "cannot run a command in the pod " + pod.getMetadata().getName() + ", which needs the right to"
                            + " pods/exec in " + pod.getMetadata().getNamespace() + ": "
                            + KubernetesApi.describe(new KubernetesClientException("exec", e)),
                    e);
        }
        String remote = pod.getSpec().getContainers().stream()
                .flatMap(container -> container.getArgs().stream())
                .filter(argument -> argument.startsWith(SOCKET_FLAG))
                .findFirst()
                .orElseThrow()
                .substring(SOCKET_FLAG.length());
        listen(
                ServerSocketChannel.open(StandardProtocolFamily.UNIX),
                UnixDomainSocketAddress.of(socket()),
                "UNIX-CONNECT:" + remote);
        return new AgentClient(socket());
    }

    /** Returns a port on this machine's loopback that leads to that port on the node's. */
    public int forward(int port) throws IOException {
        var local = new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0);
        return ((InetSocketAddress) listen(ServerSocketChannel.open(), local, "TCP:127.0.0.1:" + port + ",nodelay"))
                .getPort();
    }

    private SocketAddress listen(ServerSocketChannel listener, SocketAddress local, String remote) throws IOException {
        listeners.add(listener);
        listener.bind(local);
        Thread.ofPlatform().daemon().start(() -> {
            try {
                while (true) {
                    SocketChannel connection = listener.accept();
                    Thread.ofPlatform().daemon().start(() -> relay(connection, remote));
                }
            } catch (IOException _) {
                // The tunnel is closed.
            }
        });
        return listener.getLocalAddress();
    }

    /** What is queued for the API server is bounded by the initiator's depth. */
    private void relay(SocketChannel connection, String remote) {
        try (connection;
                ExecWatch socat = containerOf(pod())
                        .redirectingInput()
                        .writingOutput(Channels.newOutputStream(connection))
                        .exec("socat", "-b", String.valueOf(BUFFER_BYTES), "-T", IDLE_SECONDS_MAX, "STDIO", remote)) {
            var _ = socat.exitCode().whenComplete((_, _) -> endInput(connection));
            ByteBuffer buffer = ByteBuffer.allocate(BUFFER_BYTES);
            while (connection.read(buffer.clear()) >= 0) {
                socat.getInput().write(buffer.array(), 0, buffer.position());
                socat.getInput().flush();
            }
        } catch (IOException | KubernetesClientException | UserError _) {
            // The caller sees its connection end, and makes another. The pod may be restarting.
        }
    }

    private static void endInput(SocketChannel connection) {
        try {
            connection.shutdownInput();
        } catch (IOException _) {
            // It is closed already.
        }
    }

    private Pod pod() {
        return KubernetesApi.call(() -> client.pods()
                        .inAnyNamespace()
                        .withLabels(Map.of("app.kubernetes.io/name", "stowage", "app.kubernetes.io/component", "node"))
                        .withField("spec.nodeName", node)
                        .list())
                .flatMap(found -> found.getItems().stream().findFirst())
                .orElseThrow(() -> new UserError(ErrorKind.UNAVAILABLE, "Stowage has no pod on " + node));
    }

    private ContainerResource containerOf(Pod pod) {
        return client.pods()
                .inNamespace(pod.getMetadata().getNamespace())
                .withName(pod.getMetadata().getName())
                .inContainer(CONTAINER);
    }

    private Path socket() {
        return directory.resolve("agent.sock");
    }

    @Override
    public void close() throws IOException {
        try (client) {
            for (ServerSocketChannel listener : listeners) {
                listener.close();
            }
            Files.deleteIfExists(socket());
            Files.delete(directory);
        }
    }
}
