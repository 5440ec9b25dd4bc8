package io.stowage.operator.planner;

import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.Names;
import io.stowage.crds.Space;
import io.stowage.crds.StoragePool;
import io.stowage.crds.StoragePoolSpec;
import io.stowage.crds.StoragePoolStatus;
import io.stowage.operator.wire.FeatureChecks;
import io.stowage.resources.NodeFacts;
import io.stowage.resources.ResourceStore;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Chooses pools for new replicas. */
public final class Placement {
    private static final int POOLS_EXPLAINED_MAX = 6;

    /** The pools found. If they are fewer than asked for, the shortfall says why. */
    record Choice(List<StoragePool> pools, String shortfall) {}

    private Placement() {}

    /** Why a new volume could not be placed now; empty if it could. */
    public static Optional<String> whyNot(ResourceStore store, BlockVolumeSpec spec) {
        return whyNot(store.pools().list(), store.nodes(), store.volumes().list(), spec);
    }

    public static Optional<String> whyNot(
            List<StoragePool> pools, List<NodeFacts> nodes, List<BlockVolume> volumes, BlockVolumeSpec spec) {
        // Whether a restore needs any room is for the planner to say, which knows the snapshot's size.
        long bytes = restores(spec) ? 0 : Space.replicaBytes(spec.sizeBytes());
        ClusterView cluster = ClusterView.of(pools, nodes, volumes);
        Choice choice = choose(cluster, cluster.pools(), spec, List.of(), bytes, spec.replicas(), List.of());
        return Optional.of(choice.shortfall()).filter(text -> !text.isEmpty());
    }

    private static boolean restores(BlockVolumeSpec spec) {
        return spec.source() != null && !spec.source().snapshot().isEmpty();
    }

    /**
     * Chooses up to {@code count} pools, each on a node of its own.
     *
     * @param features the features that the volume needs
     * @param takenNodes every node that has a member
     * @param stayingNodes the nodes whose member will stay, which count for the spread over zones
     */
    static Choice choose(
            ClusterView cluster,
            BlockVolumeSpec spec,
            List<String> features,
            int count,
            Set<String> takenNodes,
            List<String> stayingNodes) {
        long bytes = Space.replicaBytes(spec.sizeBytes());
        return choose(cluster, poolsOutside(cluster, takenNodes), spec, features, bytes, count, stayingNodes);
    }

    private static List<StoragePool> poolsOutside(ClusterView cluster, Collection<String> nodes) {
        return cluster.pools().stream()
                .filter(pool -> !nodes.contains(pool.getSpec().node()))
                .toList();
    }

    /**
     * Chooses a clone's first pools, among those that have a copy of its source. The shortfall is empty if any of them
     * will do, and the further replicas have nodes.
     *
     * <p>A snapshot can always be restored: its clone needs room only for what it is larger by, and waits for no room
     * for further replicas.
     */
    static Choice chooseForClone(
            ClusterView cluster,
            Collection<StoragePool> pools,
            BlockVolumeSpec spec,
            List<String> features,
            long sourceBytes) {
        long wholeBytes = Space.replicaBytes(spec.sizeBytes());
        long bytes = restores(spec) ? wholeBytes - Space.replicaBytes(sourceBytes) : wholeBytes;
        List<StoragePool> chosen = choose(cluster, pools, spec, features, bytes, spec.replicas(), List.of())
                .pools();
        if (chosen.isEmpty()) {
            return new Choice(
                    chosen,
                    "a clone starts in the pools of its source, but "
                            + refusals(cluster, pools, spec, features, bytes));
        }
        List<String> nodes = chosen.stream().map(pool -> pool.getSpec().node()).toList();
        int more = spec.replicas() - nodes.size();
        Choice further =
                choose(cluster, poolsOutside(cluster, nodes), spec, features, restores(spec) ? 0 : bytes, more, nodes);
        return new Choice(chosen, further.shortfall());
    }

    /** Chooses one of that node's pools. For a node without pools, both the choice and the shortfall are empty. */
    static Choice chooseOn(String node, ClusterView cluster, BlockVolumeSpec spec, List<String> features) {
        List<StoragePool> pools = cluster.pools().stream()
                .filter(pool -> pool.getSpec().node().equals(node))
                .toList();
        long bytes = Space.replicaBytes(spec.sizeBytes());
        List<StoragePool> chosen =
                choose(cluster, pools, spec, features, bytes, 1, List.of()).pools();
        return new Choice(chosen, chosen.isEmpty() ? refusals(cluster, pools, spec, features, bytes) : "");
    }

    private static String refusals(
            ClusterView cluster,
            Collection<StoragePool> refused,
            BlockVolumeSpec spec,
            List<String> features,
            long bytes) {
        return refused.stream()
                .map(pool -> "pool " + pool.name() + " "
                        + refusal(cluster, spec, features, bytes, pool).orElseThrow())
                .collect(Collectors.joining("; "));
    }

    /** Each pool must be able to promise that many bytes. With none, even a full pool will do. */
    private static Choice choose(
            ClusterView cluster,
            Collection<StoragePool> pools,
            BlockVolumeSpec spec,
            List<String> features,
            long bytes,
            int count,
            List<String> stayingNodes) {
        List<StoragePool> candidates = new ArrayList<>();
        List<String> refusals = new ArrayList<>();
        for (StoragePool pool : pools) {
            refusal(cluster, spec, features, bytes, pool)
                    .ifPresentOrElse(
                            why -> refusals.add("pool " + pool.name() + " " + why), () -> candidates.add(pool));
        }
        List<String> zones = new ArrayList<>(
                stayingNodes.stream().map(node -> cluster.node(node).zone()).toList());
        Comparator<StoragePool> best = Comparator.comparing(
                        (StoragePool pool) -> !pool.getSpec().node().equals(spec.preferredNode()))
                .thenComparingInt(pool -> Collections.frequency(
                        zones, cluster.node(pool.getSpec().node()).zone()))
                .thenComparing(
                        pool -> pool.status().limitedByHost() && pool.status().freeBytes() < bytes)
                .thenComparingLong(pool -> -Space.freeBytes(pool, cluster.reservedBytes(pool)))
                .thenComparing(StoragePool::name);
        List<StoragePool> chosen = new ArrayList<>();
        while (chosen.size() < count && !candidates.isEmpty()) {
            StoragePool pool = Collections.min(candidates, best);
            String node = pool.getSpec().node();
            chosen.add(pool);
            zones.add(cluster.node(node).zone());
            candidates.removeIf(other -> other.getSpec().node().equals(node));
        }
        return new Choice(
                chosen,
                chosen.size() == count ? "" : explain(spec, stayingNodes.size() + chosen.size(), refusals, cluster));
    }

    /** The text has no figure that changes with other volumes, since each new text costs a write and an event. */
    private static String explain(BlockVolumeSpec spec, int found, List<String> refusals, ClusterView cluster) {
        String need = spec.replicas() == 1
                ? "1 replica needs a node"
                : spec.replicas() + " replicas need " + spec.replicas() + " different nodes";
        String text = need + " with room for " + spec.size() + ", but "
                + (found == 0 ? "none has" : found == 1 ? "only 1 has" : "only " + found + " have") + " it: ";
        if (refusals.isEmpty()) {
            return text + (cluster.pools().isEmpty() ? "there are no pools" : "no other node has a pool");
        }
        int unnamed = refusals.size() - POOLS_EXPLAINED_MAX;
        return text
                + refusals.stream().limit(POOLS_EXPLAINED_MAX).collect(Collectors.joining("; "))
                + (unnamed > 0 ? "; and " + unnamed + " more" : "");
    }

    private static Optional<String> refusal(
            ClusterView cluster, BlockVolumeSpec spec, List<String> features, long bytes, StoragePool pool) {
        Optional<String> closed = whyClosed(cluster, pool);
        if (closed.isPresent()) {
            return closed;
        }
        if (!selected(spec.poolSelector(), pool, cluster.node(pool.getSpec().node()))) {
            return Optional.of("does not match the selector");
        }
        Optional<String> unable = FeatureChecks.whyNotOn(pool, features);
        if (unable.isPresent()) {
            return Optional.of("cannot have it, as " + unable.get());
        }
        if (bytes == 0) {
            return Optional.empty();
        }
        if (Space.freeBytes(pool, cluster.reservedBytes(pool)) < bytes) {
            return Optional.of("has too little unreserved space");
        }
        StoragePoolStatus status = pool.status();
        if (status.limitedByHost() && ClusterView.nearlyFull(status)) {
            return Optional.of("is on a host's filesystem that is nearly full");
        }
        boolean overcommits = cluster.reservedBytes(pool) + status.otherBytes() + bytes > status.capacityBytes();
        return overcommits && ClusterView.nearlyFull(status) ? Optional.of("is nearly full") : Optional.empty();
    }

    /** Why the pool takes no replica of any volume. */
    static Optional<String> whyClosed(ClusterView cluster, StoragePool pool) {
        StoragePoolSpec spec = pool.getSpec();
        NodeFacts node = cluster.node(spec.node());
        String why;
        if (pool.isMarkedForDeletion()) {
            why = "is being deleted";
        } else if (spec.forget()) {
            why = "is forgotten";
        } else if (spec.drain()) {
            why = "is being drained";
        } else if (spec.cordoned()) {
            why = "is cordoned";
        } else if (!pool.ready()) {
            why = "is " + pool.status().phase();
        } else if (!cluster.ownsItsDisk(pool)) {
            why = "has the UUID of another pool";
        } else if (!pool.hasFinalizer(Names.FINALIZER)) {
            why = "is not yet protected from deletion";
        } else if (node.cordoned()) {
            why = "is on a cordoned node";
        } else if (!node.ready()) {
            why = "is on a node that is not ready";
        } else {
            return Optional.empty();
        }
        return Optional.of(why);
    }

    private static boolean selected(Map<String, String> selector, StoragePool pool, NodeFacts node) {
        Map<String, String> own = Objects.requireNonNullElse(pool.getMetadata().getLabels(), Map.of());
        return selector.entrySet().stream()
                .allMatch(wanted -> wanted.getValue()
                        .equals((own.containsKey(wanted.getKey()) ? own : node.labels()).get(wanted.getKey())));
    }
}
