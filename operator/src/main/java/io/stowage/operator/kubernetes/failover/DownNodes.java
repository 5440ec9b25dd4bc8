package io.stowage.operator.kubernetes.failover;

import io.stowage.resources.NodeFacts;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Which nodes have been not ready for long enough to give them up. */
final class DownNodes {
    private final Duration gracePeriod;
    private final Set<String> ready = new HashSet<>();
    private final Map<String, Instant> downSince = new TreeMap<>();

    DownNodes(Duration gracePeriod) {
        this.gracePeriod = gracePeriod;
    }

    synchronized void observe(NodeFacts node, Instant now) {
        if (node.ready()) {
            ready.add(node.name());
            downSince.remove(node.name());
        } else {
            ready.remove(node.name());
            downSince.putIfAbsent(node.name(), now);
        }
    }

    synchronized void forget(String node) {
        ready.remove(node);
        downSince.remove(node);
    }

    /**
     * The nodes to give up now. There are none while most nodes seem down: it is then likelier that the control plane
     * is cut off, and that their pods still run.
     */
    synchronized List<String> at(Instant now) {
        if (downSince.size() > ready.size()) {
            downSince.replaceAll((_, _) -> now);
            return List.of();
        }
        return downSince.entrySet().stream()
                .filter(node -> !node.getValue().plus(gracePeriod).isAfter(now))
                .map(Map.Entry::getKey)
                .toList();
    }
}
