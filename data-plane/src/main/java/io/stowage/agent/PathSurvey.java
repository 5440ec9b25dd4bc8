package io.stowage.agent;

import com.google.common.util.concurrent.RateLimiter;
import io.grpc.Channel;
import io.grpc.StatusRuntimeException;
import io.stowage.agent.transport.Channels;
import io.stowage.agent.transport.PathProbe;
import io.stowage.agent.transport.PathResult;
import io.stowage.protocol.v1.AgentAddress;
import io.stowage.protocol.v1.GatewayGrpc;
import io.stowage.protocol.v1.ListAgentsRequest;
import java.io.IOException;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Gatherers;
import java.util.stream.IntStream;

/**
 * Tries the paths from this node to others, for {@code stowage doctor}. Any pod can ask for that, so the addresses come
 * from the gateway alone, and their number and the rate are bounded.
 */
final class PathSurvey {
    static final int PATHS_MAX = 16;
    private static final int SURVEYS_PER_SECOND_MAX = 1;
    private static final Duration LIST_TIMEOUT = Duration.ofSeconds(3);

    private final String node;
    private final Supplier<Optional<Channel>> gateway;
    private final PathProbe probe;
    private final RateLimiter rate = RateLimiter.create(SURVEYS_PER_SECOND_MAX);

    PathSurvey(String node, Supplier<Optional<Channel>> gateway, PathProbe probe) {
        this.node = node;
        this.gateway = gateway;
        this.probe = probe;
    }

    /**
     * Blocks, so never call it on the control loop.
     *
     * @throws IOException if the gateway does not list the agents
     */
    List<PathResult> run() throws IOException {
        rate.acquire();
        return choose(node, agents()).stream()
                .gather(Gatherers.mapConcurrent(PATHS_MAX, agent -> probe.probe(agent.getNode(), agent.getAddress())))
                .toList();
    }

    private List<AgentAddress> agents() throws IOException {
        Channel channel = gateway.get().orElseThrow(() -> new IOException("the agent has no gateway"));
        try {
            return GatewayGrpc.newBlockingStub(channel)
                    .withDeadlineAfter(LIST_TIMEOUT)
                    .listAgents(ListAgentsRequest.newBuilder().setNode(node).build())
                    .getAgentsList();
        } catch (StatusRuntimeException e) {
            throw new IOException("the gateway lists no agents: " + Channels.describe(e.getStatus()), e);
        }
    }

    /**
     * Takes even steps around the ring of names, from this node's own. So every node is tried by equally many others,
     * and from all parts of the cluster, even where names sort by zone.
     */
    static List<AgentAddress> choose(String node, List<AgentAddress> agents) {
        List<AgentAddress> ring = agents.stream()
                .filter(agent -> !agent.getNode().equals(node))
                .sorted(Comparator.comparing(
                                (AgentAddress agent) -> agent.getNode().compareTo(node) < 0)
                        .thenComparing(AgentAddress::getNode))
                .toList();
        int count = Math.min(ring.size(), PATHS_MAX);
        return IntStream.range(0, count)
                .mapToObj(step -> ring.get(step * ring.size() / count))
                .toList();
    }
}
