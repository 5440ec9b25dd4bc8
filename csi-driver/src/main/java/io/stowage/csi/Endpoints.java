package io.stowage.csi;

import io.grpc.BindableService;
import io.grpc.Server;
import io.stowage.protocol.HttpEndpoint;
import io.stowage.protocol.UnixSockets;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The Unix sockets of one server, and the HTTP port at which the kubelet checks that they are still there. */
public final class Endpoints implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Endpoints.class);

    private final Map<Path, Server> servers = new ConcurrentHashMap<>();
    private @Nullable HttpEndpoint health;

    public void serve(Path socket, BindableService... services) throws IOException {
        Files.createDirectories(Objects.requireNonNull(socket.toAbsolutePath().getParent()));
        servers.put(
                socket,
                UnixSockets.serve(
                        socket,
                        Arrays.stream(services)
                                .map(BindableService::bindService)
                                .toList()));
        LOG.info("listening on {}", socket);
    }

    /** Returns the port. */
    public int serveHealth(InetSocketAddress address) throws IOException {
        health = HttpEndpoint.forProbes(
                address, Map.of("/healthz", exchange -> HttpEndpoint.probe(exchange, obstacle())));
        return health.port();
    }

    private String obstacle() {
        return servers.keySet().stream().allMatch(Files::exists) ? "" : "a socket's file is gone";
    }

    @Override
    public void close() {
        if (health != null) {
            health.close();
        }
        servers.forEach((socket, server) -> {
            server.shutdownNow();
            try {
                // The kubelet keeps a plugin registered for as long as its socket file exists.
                Files.deleteIfExists(socket);
            } catch (IOException e) {
                LOG.warn("cannot remove {}: {}", socket, e.toString());
            }
        });
    }
}
