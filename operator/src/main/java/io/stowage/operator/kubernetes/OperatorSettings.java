package io.stowage.operator.kubernetes;

import io.stowage.operator.rebalance.RebalanceMode;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * How an operator runs.
 *
 * @param namespace where the lease is
 * @param deleteStuckPodsAfter how long a node must be not ready before its pods are deleted; empty for never
 */
public record OperatorSettings(
        String namespace,
        InetSocketAddress gatewayAddress,
        List<PoolRule> poolRules,
        Optional<Duration> deleteStuckPodsAfter,
        boolean restartsFailedPods,
        boolean guardsDrains,
        boolean spreadsPods,
        boolean runsNfsServers,
        Tls tls,
        Duration certificateLifetime,
        RebalanceMode rebalance) {
    /** Who writes the Secret with the certificate authority. */
    public enum Tls {
        OFF,
        OPERATOR,
        EXTERNAL
    }

    /** Throws {@link IllegalArgumentException} if two rules have one name. */
    public OperatorSettings {
        poolRules = List.copyOf(poolRules);
        List<String> names = poolRules.stream().map(PoolRule::name).toList();
        if (names.stream().distinct().count() != names.size()) {
            throw new IllegalArgumentException("each pool rule needs a name of its own, but they are " + names);
        }
    }
}
