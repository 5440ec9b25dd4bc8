package io.stowage.agent;

import io.stowage.loop.Polling;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * How an agent is started.
 *
 * @param gateway host:port
 * @param scratchDir on a tmpfs that outlives the process
 * @param advertise host:port at which other agents reach the replication service
 * @param loops the most data loops that run; each starts when it gets work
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
        @Nullable Tls tls,
        int loops,
        Polling polling) {
    public static final int LOOPS_MAX = 32;

    /** More would rarely find a disk or a network to keep them busy, and each has connections of its own. */
    private static final int DEFAULT_LOOPS_MAX = 8;

    /** One for each core that is left to each of so many agents. */
    public static int defaultLoops(int agentsOnThisMachine) {
        return Math.clamp(Runtime.getRuntime().availableProcessors() / agentsOnThisMachine, 1, DEFAULT_LOOPS_MAX);
    }

    /** Both files are reread while the agent runs, since Kubernetes replaces them. */
    public record Tls(Path authorities, Path token) {}
}
