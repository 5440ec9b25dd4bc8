package io.stowage.operator.kubernetes.drain;

import io.stowage.crds.BlockVolume;
import io.stowage.crds.StoragePool;
import io.stowage.operator.planner.DrainPlanner.Departures;
import io.stowage.resources.NodeFacts;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * Decides which nodes are evacuated because they are being taken away. It does no I/O.
 *
 * <p>EKS cordons all old nodes at once, adds a few new ones, and drains the old ones in an order of its own. Evacuating
 * them all would fill the new nodes, and leave no room for the replicas of the node that it waits for. So of several
 * cordoned nodes, each waits until its volumes are no longer in use there, which shows that its drain has begun.
 */
final class Evacuations {
    /** A DaemonSet's pod may keep its volume through a drain. So if no node is being emptied for this long, all are. */
    private static final Duration WAIT_MAX = Duration.ofMinutes(6);
    /** How long a drain waits for replicas that are no last copies. With the wait, it is below EKS's 15 minutes. */
    private static final Duration HANDOVER_MAX = Duration.ofMinutes(8);

    /** The reasons are by the name of the node to evacuate. */
    record Plan(Map<String, String> reasons, Departures departures) {}

    private record Evacuation(String reason, Instant since) {}

    private final Map<String, Evacuation> begun = new HashMap<>();
    /** A node that was deleted without notice no longer says that it was one of these. */
    private final Set<String> replaceable = new HashSet<>();

    private Instant waitingSince = Instant.MAX;

    Plan decide(List<NodeFacts> nodes, List<StoragePool> pools, List<BlockVolume> volumes, Instant now) {
        Map<String, NodeFacts> byName = nodes.stream().collect(Collectors.toMap(NodeFacts::name, node -> node));
        Map<String, List<StoragePool>> poolsByNode = pools.stream()
                .collect(Collectors.groupingBy(pool -> pool.getSpec().node()));
        begun.keySet().retainAll(poolsByNode.keySet());
        replaceable.retainAll(poolsByNode.keySet());
        Set<String> waiting = new TreeSet<>();
        poolsByNode.forEach((name, own) -> {
            String stored = own.getFirst().status().evacuation();
            if (!stored.isEmpty()) {
                begin(name, stored, now);
            }
            NodeFacts node = byName.get(name);
            if (node != null) {
                follow(node, waiting, now);
            } else if (replaceable.contains(name)) {
                begin(name, "its node was deleted", now);
            }
        });
        boolean underWay = pools.stream()
                .filter(pool -> pool.status().replicas() > 0)
                .map(pool -> pool.getSpec().node())
                .anyMatch(node -> byName.containsKey(node) && isHandingOver(node, now));
        if (waiting.isEmpty() || underWay || now.isBefore(waitingSince)) {
            waitingSince = waiting.isEmpty() ? Instant.MAX : now;
        }
        boolean alone = waiting.size() == 1 && !underWay;
        if (!waiting.isEmpty()) {
            boolean all = alone || !now.isBefore(waitingSince.plus(WAIT_MAX));
            Set<String> inUse = all ? Set.of() : nodesInUse(volumes);
            waiting.stream()
                    .filter(node -> !inUse.contains(node))
                    .forEach(node -> begin(node, "its node is cordoned, and its provider replaces such nodes", now));
            waiting.retainAll(inUse);
        }
        return plan(waiting, now);
    }

    private void follow(NodeFacts node, Set<String> waiting, Instant now) {
        String name = node.name();
        boolean replaced = node.lifecycle().replacedOnDrain();
        if (replaced) {
            replaceable.add(name);
        } else {
            replaceable.remove(name);
        }
        if (!node.lifecycle().removalNotice().isEmpty()) {
            begin(name, "its node " + node.lifecycle().removalNotice(), now);
        } else if (!node.cordoned() || !replaced) {
            begun.remove(name);
        } else if (!begun.containsKey(name)) {
            waiting.add(name);
        }
    }

    private void begin(String node, String reason, Instant now) {
        begun.putIfAbsent(node, new Evacuation(reason, now));
    }

    private boolean isHandingOver(String node, Instant now) {
        Evacuation evacuation = begun.get(node);
        return evacuation != null && now.isBefore(evacuation.since().plus(HANDOVER_MAX));
    }

    private static Set<String> nodesInUse(List<BlockVolume> volumes) {
        return volumes.stream()
                .flatMap(volume -> volume.getSpec().attachedNodes().stream().filter(volume::grantedTo))
                .collect(Collectors.toSet());
    }

    private Plan plan(Set<String> waiting, Instant now) {
        Map<String, String> reasons = new TreeMap<>();
        Set<String> handingOver = new TreeSet<>();
        begun.forEach((node, evacuation) -> {
            reasons.put(node, evacuation.reason());
            if (isHandingOver(node, now)) {
                handingOver.add(node);
            }
        });
        return new Plan(reasons, new Departures(waiting, handingOver));
    }
}
