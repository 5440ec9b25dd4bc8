package io.stowage.agent;

import java.net.InetSocketAddress;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * How an agent is started.
 *
 * @param gateway host:port
 * @param scratchDir on a tmpfs that outlives the process
 * @param advertise host:port at which other agents reach the replication service
 */
public record AgentConfig(
        String node,
        String gateway,
        Path stateDir,
        Path socket,
        Path scratchDir,
        Path backupSecretsDir,
        Path backupRoot,
        int iscsiPort,
        InetSocketAddress replicationListen,
        String advertise,
        @Nullable InetSocketAddress healthListen,
        @Nullable InetSocketAddress metricsListen,
        @Nullable Tls tls) {
    /** Both files are reread while the agent runs, since Kubernetes replaces them. */
    public record Tls(Path authorities, Path token) {}
}
