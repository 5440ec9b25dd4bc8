package io.stowage.cli.server;

import com.google.common.net.InetAddresses;
import io.stowage.admin.UserError;
import io.stowage.agent.Agent;
import io.stowage.agent.AgentConfig;
import io.stowage.cli.option.LoopsConverter;
import io.stowage.loop.Polling;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "agent", description = "Run a node's data plane: its pools, replicas and iSCSI targets.")
public final class AgentCommand implements Callable<Integer> {
    @Option(names = "--node", required = true, paramLabel = "NAME", description = "This node's name.")
    private String node = "";

    @Option(names = "--gateway", required = true, paramLabel = "HOST:PORT", description = "The control plane.")
    private String gateway = "";

    @Option(
            names = "--state-dir",
            required = true,
            paramLabel = "DIR",
            description = "A private folder that lasts, for the key of the CHAP secrets.")
    private Path stateDir = Path.of("");

    @Option(
            names = "--socket",
            paramLabel = "PATH",
            description = "The Unix socket for this node's clients. Default: agent.sock in the state folder.")
    private @Nullable Path socket;

    @Option(
            names = "--scratch-dir",
            required = true,
            paramLabel = "DIR",
            description = "A private folder on a tmpfs that outlives this process. Losing it counts as a power cut.")
    private Path scratchDir = Path.of("");

    @Option(
            names = "--backup-secrets-dir",
            paramLabel = "DIR",
            description = "Holds a folder for each Secret with keys to a bucket. Default: ${DEFAULT-VALUE}.")
    private Path backupSecretsDir = Path.of("/etc/stowage/backup-secrets");

    @Option(
            names = "--backup-root",
            paramLabel = "DIR",
            description = "Folders of backups must be under it. Default: ${DEFAULT-VALUE}.")
    private Path backupRoot = Path.of("/");

    @Option(names = "--iscsi-port", paramLabel = "PORT", description = "On loopback. Default: ${DEFAULT-VALUE}.")
    private int iscsiPort = 3260;

    @Option(
            names = "--replication-listen",
            required = true,
            paramLabel = "HOST:PORT",
            description = "Where to serve replicas to other agents.")
    private String replicationListen = "";

    @Option(
            names = ReplicationNetwork.OPTION,
            paramLabel = "LIST",
            description = "CIDRs or interface names, with commas between them. This node's address in the first that "
                    + "matches replaces the host of --replication-listen.")
    private String replicationNetwork = "";

    @Option(
            names = "--advertise",
            paramLabel = "HOST:PORT",
            description = "Where other agents reach this one. Default: the address it listens on.")
    private @Nullable String advertise;

    @Option(names = "--health-listen", paramLabel = "HOST:PORT", description = "Where to serve /livez and /readyz.")
    private @Nullable String healthListen;

    @Option(
            names = "--metrics-listen",
            paramLabel = "HOST:PORT",
            description = "Where to serve /metrics, and /checks and /paths for 'stowage doctor'.")
    private @Nullable String metricsListen;

    @Option(
            names = "--loops",
            paramLabel = "N",
            converter = LoopsConverter.class,
            description =
                    "The most data loops. Each starts when it gets work. Default: auto, one for each core, up to 8.")
    private int loops = LoopsConverter.AUTO;

    @Option(
            names = "--polling",
            paramLabel = "MODE",
            description =
                    "Whether a loop polls before it sleeps: never, always, or auto, which does while that pays off and a core is free. Default: auto.")
    private Polling polling = Polling.AUTO;

    @ArgGroup(exclusive = false)
    private @Nullable TlsFiles tls;

    static final class TlsFiles {
        @Option(
                names = "--tls-ca",
                required = true,
                paramLabel = "FILE",
                description = "Use mutual TLS, and trust the authorities in this file.")
        private Path authorities = Path.of("");

        @Option(
                names = "--tls-token",
                required = true,
                paramLabel = "FILE",
                description = "The token that gets this node its certificate.")
        private Path token = Path.of("");
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        InetSocketAddress replication = Addresses.resolve("--replication-listen", replicationListen);
        String listening = replicationListen;
        if (!replicationNetwork.isBlank()) {
            InetAddress chosen = new ReplicationNetwork(replicationNetwork)
                    .choose(ReplicationNetwork.ofThisMachine(), replication.getAddress());
            replication = new InetSocketAddress(chosen, replication.getPort());
            listening = InetAddresses.toUriString(chosen) + ":" + replication.getPort();
        }
        if (advertise == null && replication.getAddress().isAnyLocalAddress()) {
            throw new UserError(
                    "other agents cannot dial " + replicationListen + "; give this node's address with --advertise");
        }
        Agent agent = Agent.start(new AgentConfig(
                node,
                Addresses.parse("--gateway", gateway).toString(),
                stateDir,
                socket == null ? stateDir.resolve("agent.sock") : socket,
                scratchDir,
                backupSecretsDir,
                backupRoot,
                Addresses.parse("--iscsi-port", "localhost:" + iscsiPort).getPort(),
                replication,
                Addresses.parse("--advertise", advertise == null ? listening : advertise)
                        .toString(),
                healthListen == null ? null : Addresses.resolve("--health-listen", healthListen),
                metricsListen == null ? null : Addresses.resolve("--metrics-listen", metricsListen),
                tls == null ? null : new AgentConfig.Tls(tls.authorities, tls.token),
                loops == LoopsConverter.AUTO ? AgentConfig.defaultLoops(1) : loops,
                polling));
        Runtime.getRuntime().addShutdownHook(new Thread(agent::close, "stop"));
        Thread.currentThread().join();
        return 0;
    }
}
