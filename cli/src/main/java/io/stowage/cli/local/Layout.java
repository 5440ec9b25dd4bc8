package io.stowage.cli.local;

import io.stowage.admin.AgentClient;
import io.stowage.admin.ErrorKind;
import io.stowage.admin.ProcessCluster;
import io.stowage.admin.UserError;
import io.stowage.operator.tls.DirectoryTrust;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Where a local cluster's files are, and how each of its processes is run. */
record Layout(Path dir, Settings settings) {
    static final String CONTROL = ProcessCluster.CONTROL;
    static final String SETTINGS_FILE = "cluster.json";
    static final String LOCK_FILE = "cluster.lock";
    static final String HOST = "127.0.0.1";
    /** HTTP listens on a second loopback address, so it can reuse the process's port numbers and needs no more. */
    private static final String HTTP_HOST = "127.0.0.2";

    List<String> nodes() {
        return settings.nodes().stream().map(Settings.NodePorts::name).toList();
    }

    List<String> processes() {
        return Stream.concat(Stream.of(CONTROL), nodes().stream()).toList();
    }

    Daemon daemon(String process) {
        if (!processes().contains(process)) {
            throw new UserError(
                    ErrorKind.NOT_FOUND,
                    "this cluster has no process '" + process + "', only " + String.join(", ", processes()));
        }
        return new Daemon(dir.resolve(process));
    }

    Path resources() {
        return dir.resolve(CONTROL).resolve("resources");
    }

    Path jars() {
        return dir.resolve(".jars");
    }

    Path poolFile(String node) {
        return dir.resolve(node).resolve("pool.img");
    }

    AgentClient agent(String node) {
        return new AgentClient(dir.resolve(node).resolve("agent.sock"));
    }

    ScratchDirectory scratch(String node) throws IOException {
        return ScratchDirectory.of(settings.id(), dir.resolve(node));
    }

    List<Integer> ports(String process) {
        return process.equals(CONTROL)
                ? List.of(settings.gatewayPort())
                : List.of(node(process).iscsiPort(), node(process).replicationPort());
    }

    String metricsAddress(String process) {
        return HTTP_HOST + ":" + ports(process).getFirst();
    }

    String healthAddress(String node) {
        return HTTP_HOST + ":" + node(node).replicationPort();
    }

    DirectoryTrust trust() {
        return new DirectoryTrust(dir.resolve(CONTROL).resolve("tls"));
    }

    List<String> tlsArguments(String process) {
        return process.equals(CONTROL)
                ? List.of("--tls-dir=" + trust().dir())
                : List.of("--tls-ca=" + trust().certificateFile(), "--tls-token=" + trust().tokenFile(process));
    }

    List<String> arguments(String process) throws IOException {
        String gateway = HOST + ":" + settings.gatewayPort();
        if (process.equals(CONTROL)) {
            return List.of(
                    "control",
                    "--resources-dir=" + resources(),
                    "--listen=" + gateway,
                    "--rebalance=" + (settings.autoRebalance() ? "auto" : "manual"),
                    "--metrics-listen=" + metricsAddress(process));
        }
        return List.of(
                "agent",
                "--node=" + process,
                "--gateway=" + gateway,
                "--state-dir=" + dir.resolve(process),
                "--scratch-dir=" + scratch(process).dir(),
                "--metrics-listen=" + metricsAddress(process),
                "--health-listen=" + healthAddress(process),
                "--loops=" + settings.loopsOfAgent(),
                "--polling=" + settings.polling().name().toLowerCase(Locale.ROOT),
                "--iscsi-port=" + node(process).iscsiPort(),
                "--replication-listen=" + HOST + ":" + node(process).replicationPort());
    }

    private Settings.NodePorts node(String name) {
        return settings.nodes().get(nodes().indexOf(name));
    }
}
