package io.stowage.operator.gateway;

import io.stowage.crds.AgentStatus;
import io.stowage.crds.StoragePool;
import io.stowage.crds.StoragePoolStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * Decides, without heartbeats, when an agent that has no session here counts as away. Its times come from a monotonic
 * clock. Not thread-safe.
 *
 * <p>A pool's status names the gateway that has its agent's watch. That gateway marks the pool offline {@link #GRACE}
 * after the watch ends, unless another gateway has the agent by then. If that gateway may be dead itself, another one
 * writes a doubt ({@code doubtedAt}) into the status. A live gateway clears the doubt. A doubt that stays for
 * {@link #DOUBT_WAIT} means that no gateway has the watch.
 */
final class AgentLiveness {
    /** Time for an agent to move to another gateway, or to restart. */
    static final Duration GRACE = Duration.ofSeconds(5);
    /** Time for a gateway to answer, or for an agent to find a new one. */
    static final Duration DOUBT_WAIT = Duration.ofSeconds(15);

    /** The status to write, and when to look again. */
    record PoolUpdate(StoragePoolStatus status, Optional<Duration> lookAgain) {}

    private record Doubt(AgentStatus agent, Instant firstSeen) {}

    private final String gatewayId;
    private final Map<String, Instant> leftAtByNode = new HashMap<>();
    private final Map<String, String> suspectSessionByPool = new HashMap<>();
    private final Map<String, Doubt> doubtByPool = new HashMap<>();

    AgentLiveness(String gatewayId) {
        this.gatewayId = gatewayId;
    }

    /** An agent that comes and goes without ever reporting does not start the wait afresh. */
    void left(String node, Instant now) {
        leftAtByNode.putIfAbsent(node, now);
    }

    void forgetNode(String node) {
        leftAtByNode.remove(node);
    }

    void forgetPool(String name) {
        suspectSessionByPool.remove(name);
        doubtByPool.remove(name);
    }

    /** What remains of the grace of a node whose watch ended here. */
    Optional<Duration> graceLeft(String node, Instant now) {
        return Optional.ofNullable(leftAtByNode.get(node))
                .map(time -> Duration.between(now, time.plus(GRACE)))
                .filter(Duration::isPositive);
    }

    void suspect(StoragePool pool) {
        AgentStatus agent = pool.status().agent();
        if (agent != null && agent.connected()) {
            suspectSessionByPool.put(pool.name(), agent.session());
        }
    }

    PoolUpdate decide(StoragePool pool, Instant now) {
        StoragePoolStatus status = pool.status();
        AgentStatus agent = status.agent();
        String node = pool.getSpec().node();
        if (agent == null || !agent.connected()) {
            forgetPool(pool.name());
            return new PoolUpdate(
                    agent == null ? PoolObserver.unavailable(status, "no agent has connected from " + node) : status,
                    Optional.empty());
        }
        Optional<Duration> wait;
        if (agent.gateway().equals(gatewayId)) {
            wait = graceLeft(node, now);
        } else if (agent.doubtedAt().isEmpty()) {
            doubtByPool.remove(pool.name());
            boolean suspect = agent.session().equals(suspectSessionByPool.get(pool.name()));
            return new PoolUpdate(
                    suspect ? status.withAgent(agent.withConnection(true, now.toString())) : status, Optional.empty());
        } else {
            wait = doubtLeft(pool.name(), agent, now);
        }
        return wait.isPresent()
                ? new PoolUpdate(status, wait)
                : new PoolUpdate(
                        PoolObserver.unavailable(
                                status.withAgent(agent.withConnection(false, "")),
                                "the agent on " + node + " is not connected"),
                        wait);
    }

    /** The doubt is stored, so it need not be raised again. */
    void doubtStored(String pool) {
        suspectSessionByPool.remove(pool);
    }

    /** Timed by this gateway's own clock, since the gateway that wrote the doubt may have another time. */
    private Optional<Duration> doubtLeft(String pool, AgentStatus agent, Instant now) {
        doubtStored(pool);
        Doubt doubt = doubtByPool.get(pool);
        if (doubt == null || !doubt.agent().equals(agent)) {
            doubt = new Doubt(agent, now);
            doubtByPool.put(pool, doubt);
        }
        return Optional.of(Duration.between(now, doubt.firstSeen().plus(DOUBT_WAIT)))
                .filter(Duration::isPositive);
    }
}
