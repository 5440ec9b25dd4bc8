package io.stowage.cli.local;

import com.fasterxml.jackson.core.JsonProcessingException;
import io.stowage.admin.ErrorKind;
import io.stowage.admin.UserError;
import io.stowage.admin.text.Json;
import io.stowage.agent.AgentConfig;
import io.stowage.crds.Sizes;
import io.stowage.loop.Polling;
import io.stowage.resources.local.JsonErrors;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.stream.IntStream;

/**
 * The settings that a local cluster keeps in {@code cluster.json}.
 *
 * @param loops of each agent; zero to share the cores among the nodes
 */
public record Settings(
        int version,
        String id,
        long poolSizeBytes,
        int gatewayPort,
        List<NodePorts> nodes,
        boolean tls,
        boolean autoRebalance,
        int loops,
        Polling polling) {
    public static final int NODES_MAX = 16;
    public static final long POOL_BYTES_MIN = 64L << 20;
    private static final int VERSION = 1;
    private static final int PORT_MAX = 65_535;

    /** A file of 0.1.0 has no polling. */
    public Settings {
        polling = Objects.requireNonNullElse(polling, Polling.AUTO);
    }

    public record NodePorts(String name, int iscsiPort, int replicationPort) {}

    /** The iSCSI ports come first, then the replication ports, then the gateway's: 2 × nodes + 1 in all. */
    public static Settings of(int nodes, int firstPort, long poolSizeBytes, boolean tls) {
        checkNodes(nodes);
        checkPorts(firstPort, 2 * nodes + 1);
        if (poolSizeBytes < POOL_BYTES_MIN) {
            throw new UserError(
                    ErrorKind.INVALID,
                    "--pool-size must be at least " + Sizes.approximate(POOL_BYTES_MIN) + ", not "
                            + Sizes.approximate(poolSizeBytes));
        }
        return new Settings(
                VERSION,
                UUID.randomUUID().toString(),
                poolSizeBytes,
                firstPort + 2 * nodes,
                IntStream.range(0, nodes)
                        .mapToObj(i -> new NodePorts(nodeName(i + 1), firstPort + i, firstPort + nodes + i))
                        .toList(),
                tls,
                false,
                0,
                Polling.AUTO);
    }

    public int firstPort() {
        return nodes.getFirst().iscsiPort();
    }

    /** Added nodes take the next ports, so that no port changes. */
    Settings grownTo(int count) {
        checkNodes(count);
        if (count < nodes.size()) {
            throw new UserError("this cluster has " + nodes.size() + " nodes, and --nodes can only add more");
        }
        checkPorts(firstPort(), 2 * count + 1);
        List<NodePorts> grown = new ArrayList<>(nodes);
        while (grown.size() < count) {
            int port = firstPort() + 2 * grown.size() + 1;
            grown.add(new NodePorts(nodeName(grown.size() + 1), port, port + 1));
        }
        return new Settings(
                version, id, poolSizeBytes, gatewayPort, List.copyOf(grown), tls, autoRebalance, loops, polling);
    }

    Settings withAutoRebalance(boolean auto) {
        return new Settings(version, id, poolSizeBytes, gatewayPort, nodes, tls, auto, loops, polling);
    }

    Settings withLoops(int count, Polling mode) {
        return new Settings(version, id, poolSizeBytes, gatewayPort, nodes, tls, autoRebalance, count, mode);
    }

    int loopsOfAgent() {
        return loops == 0 ? AgentConfig.defaultLoops(nodes.size()) : loops;
    }

    static Settings read(Path file) throws IOException {
        Settings settings;
        try {
            settings = Json.parse(new String(Files.readAllBytes(file), StandardCharsets.UTF_8), Settings.class);
        } catch (JsonProcessingException e) {
            throw new UserError(file + " is damaged: " + JsonErrors.describe(e), e);
        }
        if (settings == null) {
            throw new UserError(file + " is damaged: it holds no JSON object");
        }
        if (settings.version() != VERSION) {
            throw new UserError(file + " has version " + settings.version() + ", and this release reads " + VERSION);
        }
        if (settings.id() == null
                || settings.nodes() == null
                || settings.nodes().isEmpty()) {
            throw new UserError(file + " is damaged: it lacks the cluster's id or its nodes");
        }
        return settings;
    }

    void write(Path file) throws IOException {
        Path next = file.resolveSibling(file.getFileName() + ".next");
        Files.deleteIfExists(next);
        Files.writeString(next, Json.pretty(this) + "\n", StandardOpenOption.CREATE_NEW, StandardOpenOption.SYNC);
        Files.move(next, file, StandardCopyOption.ATOMIC_MOVE);
    }

    private static String nodeName(int number) {
        return "node-" + number;
    }

    private static void checkNodes(int count) {
        if (count < 1 || count > NODES_MAX) {
            throw new UserError(ErrorKind.INVALID, "--nodes must be from 1 to " + NODES_MAX + ", not " + count);
        }
    }

    private static void checkPorts(int first, int count) {
        if (first < 1 || first > PORT_MAX - count + 1) {
            throw new UserError(
                    ErrorKind.INVALID,
                    "--port must be from 1 to " + (PORT_MAX - count + 1) + ", since the cluster needs " + count
                            + " ports; it is " + first);
        }
    }
}
