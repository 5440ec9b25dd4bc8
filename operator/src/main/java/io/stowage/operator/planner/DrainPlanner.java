package io.stowage.operator.planner;

import io.stowage.crds.BlockVolume;
import io.stowage.crds.DrainObstacle;
import io.stowage.crds.DrainObstacle.Cause;
import io.stowage.crds.Obstacle;
import io.stowage.crds.ReplicaStatus;
import io.stowage.crds.ReplicaStatus.Fate;
import io.stowage.crds.StoragePool;
import io.stowage.crds.VolumeRecord;
import io.stowage.operator.planner.draft.ReplicaDraft;
import io.stowage.operator.planner.view.ClusterView;
import io.stowage.resources.NodeFacts;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Decides which nodes may be drained. Pure. */
public final class DrainPlanner {
    /** With the value {@code allow} on a node, its drain is never held. */
    static final String ALLOW_LABEL = "stowage.io/drain";

    private static final int VOLUMES_NAMED_MAX = 3;

    /**
     * The decision, by node name.
     *
     * @param guarded nodes that must refuse a drain, whether or not one has begun
     * @param allowed nodes that may be drained already, so their replicas no longer count. The next decision needs
     *     these
     * @param holds the guarded nodes that are cordoned
     */
    public record Verdict(Set<String> guarded, Set<String> allowed, Map<String, Hold> holds) {
        /** The message of each hold. */
        public Map<String, String> held() {
            Map<String, String> messages = new TreeMap<>();
            holds.forEach((node, hold) -> messages.put(node, hold.message()));
            return messages;
        }
    }

    /** Why a drain is held. The message also says how to override that. */
    public record Hold(DrainObstacle obstacle, String message) {}

    /**
     * The nodes that will not return from their drain, and are held for more than last copies.
     *
     * @param waiting their drain has not begun, and letting them go might be at the cost of a node whose drain has
     * @param handingOver they are being evacuated, and there is time to wait for that
     */
    public record Departures(Set<String> waiting, Set<String> handingOver) {
        public static final Departures NONE = new Departures(Set.of(), Set.of());
    }

    private record VolumeReplicas(BlockVolume volume, List<ReplicaDraft> replicas) {
        boolean heldBy(Predicate<ReplicaDraft> test) {
            VolumeRecord record = volume.status().record();
            return record != null
                    && record.heldBy(replicas.stream()
                            .filter(test)
                            .map(ReplicaDraft::member)
                            .toList());
        }
    }

    private final Map<String, NodeFacts> nodes = new TreeMap<>();
    private final Map<String, List<VolumeReplicas>> volumesByNode = new HashMap<>();
    private final Map<String, String> poolWithUnknownReplicasByNode = new HashMap<>();
    private final Set<String> allowed = new TreeSet<>();
    private final Set<String> runningGuards;

    private DrainPlanner(
            List<NodeFacts> allNodes, List<StoragePool> pools, List<BlockVolume> volumes, Set<String> runningGuards) {
        this.runningGuards = runningGuards;
        ClusterView cluster = ClusterView.of(pools, allNodes, List.of());
        allNodes.forEach(node -> nodes.put(node.name(), node));
        for (BlockVolume volume : volumes) {
            VolumeReplicas copies = new VolumeReplicas(
                    volume,
                    volume.status().members().stream()
                            .map(member -> new ReplicaDraft(member, volume.status(), cluster))
                            .toList());
            copies.replicas().stream()
                    .map(ReplicaDraft::node)
                    .distinct()
                    .forEach(node -> volumesByNode
                            .computeIfAbsent(node, _ -> new ArrayList<>())
                            .add(copies));
        }
        pools.stream()
                .filter(pool -> pool.status().unknownReplicaCount() > 0
                        && !pool.getSpec().forget())
                .forEach(pool ->
                        poolWithUnknownReplicasByNode.putIfAbsent(pool.getSpec().node(), pool.name()));
    }

    /** The running guards are the nodes on which a drain can be held right now. */
    public static Verdict decide(
            List<NodeFacts> nodes,
            List<StoragePool> pools,
            List<BlockVolume> volumes,
            Set<String> runningGuards,
            Set<String> allowedBefore,
            Departures departures) {
        return new DrainPlanner(nodes, pools, volumes, runningGuards).decide(allowedBefore, departures);
    }

    /** For a cluster whose nodes all return from their drains. */
    public static Verdict decide(
            List<NodeFacts> nodes,
            List<StoragePool> pools,
            List<BlockVolume> volumes,
            Set<String> runningGuards,
            Set<String> allowedBefore) {
        return decide(nodes, pools, volumes, runningGuards, allowedBefore, Departures.NONE);
    }

    private Verdict decide(Set<String> allowedBefore, Departures departures) {
        List<NodeFacts> storing = nodes.values().stream()
                .filter(node -> volumesByNode.containsKey(node.name())
                        || poolWithUnknownReplicasByNode.containsKey(node.name()))
                .toList();
        for (NodeFacts node : storing) {
            boolean wasAllowed = allowedBefore.contains(node.name());
            if (node.cordoned() ? wasAllowed || overridden(node) : wasAllowed && !runningGuards.contains(node.name())) {
                allowed.add(node.name());
            }
        }
        Set<String> guarded = new TreeSet<>();
        Map<String, Hold> held = new TreeMap<>();
        // One node at a time, or two nodes with the last two good replicas could both be allowed.
        for (NodeFacts node : storing) {
            String name = node.name();
            Optional<Hold> why = node.cordoned() && !overridden(node)
                    ? whyWaiting(name, departures).or(() -> whyHeld(name)).or(() -> whyHandingOver(name, departures))
                    : Optional.empty();
            why.ifPresent(hold -> held.put(name, new Hold(hold.obstacle(), hold.message() + howToOverride(name))));
            (node.cordoned() && why.isEmpty() ? allowed : guarded).add(node.name());
        }
        return new Verdict(guarded, allowed, held);
    }

    private static boolean overridden(NodeFacts node) {
        return "allow".equals(node.labels().get(ALLOW_LABEL));
    }

    private String howToOverride(String node) {
        return runningGuards.contains(node)
                ? " To drain it anyway: `kubectl label node " + node + " " + ALLOW_LABEL + "=allow`."
                : " No guard pod runs there, so nothing stops a drain.";
    }

    private Optional<Hold> whyWaiting(String node, Departures departures) {
        if (!departures.waiting().contains(node) || allowed.contains(node)) {
            return Optional.empty();
        }
        return Optional.of(new Hold(
                new DrainObstacle(Cause.NODE_IN_USE, "", "", node),
                node + " is one of several nodes to be replaced, and is evacuated once its pods have left."));
    }

    /** A replica that has nowhere to go is not waited for. */
    private Optional<Hold> whyHandingOver(String name, Departures departures) {
        if (!departures.handingOver().contains(name)) {
            return Optional.empty();
        }
        return volumesByNode.getOrDefault(name, List.of()).stream()
                .filter(copies -> copies.volume().status().obstacles().stream().noneMatch(DrainPlanner::stopsHandover)
                        || copies.replicas().stream().anyMatch(DrainPlanner::isArriving))
                .flatMap(copies -> on(name, copies))
                .filter(ReplicaDraft::good)
                .map(replica -> replica.status().pool())
                .min(Comparator.naturalOrder())
                .map(pool -> new Hold(
                        new DrainObstacle(Cause.EVACUATING, "", pool, name),
                        name + " is being taken away, and gets some minutes to hand over its replicas."));
    }

    /** Trouble with the volume's other replicas, or its former ones, does not keep this one from moving. */
    private static boolean stopsHandover(Obstacle obstacle) {
        return switch (obstacle.cause()) {
            case REPLICA_NOT_FREED, REPLICA_OFFLINE, REPLICA_FAILING -> false;
            default -> true;
        };
    }

    private static boolean isArriving(ReplicaDraft replica) {
        return !replica.inSync() && replica.poolReady() && !replica.gone() && !replica.stalled() && !replica.leaving();
    }

    private Optional<Hold> whyHeld(String node) {
        List<VolumeReplicas> last = volumesByNode.getOrDefault(node, List.of()).stream()
                .filter(copies -> dependsOn(copies, node))
                .sorted(Comparator.comparing(copies -> copies.volume().name()))
                .toList();
        if (last.isEmpty()) {
            return Optional.ofNullable(poolWithUnknownReplicasByNode.get(node))
                    .map(pool -> new Hold(
                            new DrainObstacle(Cause.NEEDS_RECOVERY, "", pool, node),
                            "pool " + pool + " has replicas that no volume names, which may be last copies:"
                                    + " run `stowage recover`."));
        }
        int unnamed = last.size() - VOLUMES_NAMED_MAX;
        Hold first = advice(last.getFirst(), node);
        return Optional.of(new Hold(
                first.obstacle(),
                node
                        + (last.stream()
                                        .anyMatch(copies -> copies.volume()
                                                .status()
                                                .parityScheme()
                                                .isPresent())
                                ? " is needed to read "
                                : " has the last good copy of ")
                        + last.stream()
                                .limit(VOLUMES_NAMED_MAX)
                                .map(copies -> copies.volume().name())
                                .collect(Collectors.joining(", "))
                        + (unnamed > 0 ? " and " + unnamed + " more" : "") + ". " + first.message()));
    }

    /**
     * Whether the volume needs its replica on this node. A replica that is being rebuilt counts too, since it may be
     * about to replace its source.
     */
    private boolean dependsOn(VolumeReplicas copies, String node) {
        if (awaitsRecovery(copies)) {
            return on(node, copies).anyMatch(here -> !here.member().blank());
        }
        return on(node, copies)
                        .anyMatch(here -> here.inSync() || here.status().state() == ReplicaStatus.State.REBUILDING)
                && !copies.heldBy(other -> !other.node().equals(node)
                        && whyUnreliable(other, copies).isEmpty());
    }

    /** The record is outdated or its in-sync copies are lost, so any copy may turn out to be the best that is left. */
    private static boolean awaitsRecovery(VolumeReplicas copies) {
        VolumeRecord record = copies.volume().status().record();
        return (record != null && !record.halted().isEmpty())
                || !copies.heldBy(replica -> replica.inSync() && !replica.gone());
    }

    /** Why a volume cannot rely on this copy while another node is away. */
    private Optional<Cause> whyUnreliable(ReplicaDraft replica, VolumeReplicas copies) {
        NodeFacts node = nodes.get(replica.node());
        if (node == null || !node.ready() || !replica.poolReady() || replica.gone()) {
            return Optional.of(Cause.COPY_OFFLINE);
        }
        if (!replica.good()) {
            return Optional.of(Cause.COPY_NOT_IN_SYNC);
        }
        if (allowed.contains(node.name()) || (node.cordoned() && !runningGuards.contains(node.name()))) {
            return Optional.of(Cause.COPY_ON_DRAINED_NODE);
        }
        // No guard stops a spot instance from being taken.
        boolean moving = replica.status().fate() != Fate.STAY
                || !node.lifecycle().removalNotice().isEmpty()
                || (replica.leaving() && copies.volume().getSpec().replicas() == 1);
        return moving ? Optional.of(Cause.COPY_MOVING) : Optional.empty();
    }

    private Hold advice(VolumeReplicas copies, String node) {
        ReplicaDraft here = on(node, copies).findFirst().orElseThrow();
        String volume = copies.volume().name();
        if (awaitsRecovery(copies)) {
            return new Hold(
                    obstacle(Cause.NEEDS_RECOVERY, volume, here),
                    volume + " has no copy that is known to be current: see `stowage status` and `stowage recover`.");
        }
        List<DrainObstacle> others = copies.replicas().stream()
                .filter(other -> !other.node().equals(node))
                .flatMap(other -> whyUnreliable(other, copies).map(cause -> obstacle(cause, volume, other)).stream())
                .distinct()
                .toList();
        if (!others.isEmpty()) {
            return new Hold(
                    Collections.min(others, Comparator.comparing(DrainObstacle::cause)),
                    "Of " + volume + ", "
                            + others.stream().map(DrainPlanner::describeCopy).collect(Collectors.joining(", and "))
                            + ". The drain goes on once another copy is in sync on a node that is up and uncordoned.");
        }
        if (here.draining() || copies.volume().getSpec().replicas() > 1) {
            return new Hold(
                    obstacle(Cause.NO_DESTINATION, volume, here),
                    "No other pool has taken a copy of " + volume + " yet: see `stowage volume get " + volume + "`.");
        }
        return new Hold(
                obstacle(Cause.ONLY_REPLICA, volume, here),
                volume + " has only one replica: move it with `stowage pool drain "
                        + here.status().pool() + "`, or raise its replicas.");
    }

    private static DrainObstacle obstacle(Cause cause, String volume, ReplicaDraft replica) {
        return new DrainObstacle(cause, volume, replica.status().pool(), replica.node());
    }

    private static String describeCopy(DrainObstacle copy) {
        return "the replica on " + copy.node()
                + switch (copy.cause()) {
                    case COPY_NOT_IN_SYNC -> " is not in sync yet";
                    case COPY_MOVING -> " is being moved";
                    case COPY_ON_DRAINED_NODE -> " is on a node that may be drained already";
                    default -> " is offline";
                };
    }

    /** A node has two replicas of a volume while one moves between its pools. Those that are given up don't count. */
    private static Stream<ReplicaDraft> on(String node, VolumeReplicas copies) {
        return copies.replicas().stream().filter(replica -> replica.node().equals(node) && !replica.gone());
    }
}
