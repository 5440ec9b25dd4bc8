package io.stowage.operator.planner;

import io.stowage.crds.AgentStatus;
import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.StoragePool;
import io.stowage.crds.StoragePoolStatus;
import io.stowage.resources.NodeFacts;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SequencedSet;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * The planner's picture of the cluster, and who must look again when it changes. Not thread-safe.
 *
 * <p>What a write will reserve counts from before it is sent. The write is conditional on one version of the volume,
 * so as soon as the watch shows any other version, that version either includes the write or rules it out.
 */
final class Ledger {
    private static final class Entry {
        BlockVolume volume;
        Map<Topic, Long> assumed = new LinkedHashMap<>();
        Map<Topic, Long> counted = Map.of();
        Set<Topic> interests = Set.of();
        /** This version is known to be replaced, so planning on it is pointless. */
        boolean superseded;

        Entry(BlockVolume volume) {
            this.volume = volume;
        }
    }

    final Cluster cluster = new Cluster();
    private final Map<String, Entry> entries = new HashMap<>();
    private final Map<Topic, SequencedSet<String>> interested = new HashMap<>();
    private final PlannerDriver.Wakeups wakeups;

    Ledger(PlannerDriver.Wakeups wakeups) {
        this.wakeups = wakeups;
    }

    Optional<BlockVolume> current(String name) {
        return Optional.ofNullable(entries.get(name))
                .filter(entry -> !entry.superseded)
                .map(entry -> entry.volume);
    }

    void setVolume(String name, Optional<BlockVolume> volume) {
        Entry entry = entries.get(name);
        if (entry != null && volume.isPresent() && sameVersion(entry.volume, volume.get())) {
            return;
        }
        Optional<BlockVolume> before = cluster.lineage.volumes().set(name, volume);
        wakeDependents(name);
        Stream.concat(before.stream(), volume.stream())
                .map(BlockVolume::volumeId)
                .distinct()
                .forEach(this::wakeDependents);
        if (volume.isEmpty()) {
            if (entry != null) {
                entries.remove(name);
                count(entry, Map.of());
                setInterests(entry, Set.of());
            }
            return;
        }
        if (entry == null) {
            entry = new Entry(volume.get());
            entries.put(name, entry);
        }
        entry.volume = volume.get();
        entry.assumed = new LinkedHashMap<>();
        entry.superseded = false;
        count(entry, Topic.holdings(entry.volume.status()));
        wakeups.volume(name);
    }

    private void wakeDependents(String volume) {
        wakeAll(Topic.Kind.VOLUME.of(volume));
        cluster.lineage.dependentsOf(volume).forEach(wakeups::snapshot);
    }

    void setSnapshot(String name, Optional<BlockSnapshot> snapshot) {
        Optional<BlockSnapshot> before = cluster.lineage.snapshot(name);
        cluster.lineage.setSnapshot(name, snapshot);
        snapshot.ifPresent(_ -> wakeups.snapshot(name));
        wakeAll(Topic.Kind.SNAPSHOT.of(name));
        Stream.concat(before.stream(), snapshot.stream())
                .flatMap(version ->
                        cluster.lineage.volumes().withId(version.status().volumeId()).stream())
                .forEach(volume -> wakeups.volume(volume.name()));
    }

    /** Plans a volume that is {@link #current}, and reserves what the plan would take. */
    VolumePlanner.Plan plan(BlockVolume volume, Supplier<VolumePlanner.Plan> planner) {
        Entry entry = Objects.requireNonNull(entries.get(volume.name()));
        // An earlier try whose outcome is unknown must not stand in the way of this one: at most one can apply.
        Map<Topic, Long> held = Topic.holdings(volume.status());
        Map<Topic, Long> extra = difference(entry.counted, held);
        extra.forEach((topic, amount) -> cluster.add(topic, -amount));
        VolumePlanner.Plan plan;
        try {
            plan = planner.get();
        } finally {
            extra.forEach(cluster::add);
        }
        if (plan.step() instanceof Step.WriteStatus<BlockVolumeStatus> write) {
            Topic.holdings(write.status()).forEach((topic, amount) -> entry.assumed.merge(topic, amount, Math::max));
            // A pool may go once its replicas are given up, so that counts only when it is stored.
            entry.assumed.keySet().removeIf(topic -> topic.kind() == Topic.Kind.GONE_REPLICAS);
            entry.assumed.forEach((topic, amount) -> held.merge(topic, amount, Math::max));
            count(entry, held);
        }
        setInterests(entry, plan.interests());
        return plan;
    }

    void supersede(BlockVolume volume) {
        Entry entry = entries.get(volume.name());
        if (entry != null && sameVersion(entry.volume, volume)) {
            entry.superseded = true;
        }
    }

    void setPool(String name, Optional<StoragePool> pool) {
        Optional<StoragePool> before = cluster.poolNamed(name);
        Optional<Boolean> hadRoom = before.map(cluster::hasRoom);
        cluster.setPool(name, pool);
        if (before.isPresent()
                && pool.isPresent()
                && pool.get().status().snapshotBytes() < before.get().status().snapshotBytes()) {
            wakeAll(Topic.SPACE);
        }
        if (pool.isPresent()) {
            wakeups.pool(name);
        }
        if (!before.map(Ledger::whatVolumesSee).equals(pool.map(Ledger::whatVolumesSee))
                || !hadRoom.equals(pool.map(cluster::hasRoom))) {
            pool.or(() -> before)
                    .ifPresent(changed ->
                            wakeAll(Topic.Kind.NODE.of(changed.getSpec().node())));
            wakeAll(Topic.POOLS);
            wakeAll(Topic.SPACE);
            String poolId = pool.or(() -> before)
                    .map(changed -> changed.status().poolId())
                    .orElse("");
            wakePools(other -> !poolId.isEmpty() && other.status().poolId().equals(poolId));
        }
    }

    void setNode(String name, Optional<NodeFacts> node) {
        NodeFacts before = cluster.node(name);
        cluster.setNode(name, node);
        if (!before.equals(cluster.node(name))) {
            wakeAll(Topic.Kind.NODE.of(name));
            wakeAll(Topic.SPACE);
            wakePools(pool -> pool.getSpec().node().equals(name));
        }
    }

    /** Leaves out usage and the planner's own summary, which change often. */
    private static List<Object> whatVolumesSee(StoragePool pool) {
        StoragePoolStatus status = pool.status();
        return List.of(
                pool.getSpec(),
                Objects.requireNonNullElse(pool.getMetadata().getLabels(), Map.of()),
                pool.isMarkedForDeletion(),
                pool.getFinalizers(),
                status.phase(),
                status.poolId(),
                status.connected(),
                Optional.ofNullable(status.agent()).map(AgentStatus::features),
                Optional.ofNullable(status.agent()).map(AgentStatus::gatewayFeatures),
                status.capacityBytes(),
                status.unknownBytes(),
                status.unknownReplicas(),
                Cluster.nearlyFull(status));
    }

    private void count(Entry entry, Map<Topic, Long> held) {
        Map<Topic, Long> changes = difference(held, entry.counted);
        entry.counted = held;
        changes.forEach((topic, change) -> {
            Optional<StoragePool> pool = topic.slot() ? Optional.empty() : cluster.poolWithId(topic.id());
            Optional<Boolean> hadRoom = pool.map(cluster::hasRoom);
            cluster.add(topic, change);
            pool.ifPresent(changed -> wakeups.pool(changed.name()));
            if (!hadRoom.equals(pool.map(cluster::hasRoom))) {
                pool.ifPresent(
                        changed -> wakeAll(Topic.Kind.NODE.of(changed.getSpec().node())));
            }
            if (change < 0 && topic.slot()) {
                wakeFirst(topic);
            } else if (change < 0 && topic.kind() == Topic.Kind.BYTES) {
                wakeAll(Topic.SPACE);
            } else if (change < 0 && topic.kind() == Topic.Kind.CLONES) {
                wakeAll(topic);
            }
        });
    }

    private void setInterests(Entry entry, Set<Topic> interests) {
        String name = entry.volume.name();
        for (Topic topic : entry.interests) {
            Set<String> names = interested.get(topic);
            if (names != null && !interests.contains(topic)) {
                names.remove(name);
                if (names.isEmpty()) {
                    interested.remove(topic);
                } else if (topic.slot()) {
                    // Whoever leaves the line passes the turn on, so a free slot wakes one volume and not all.
                    wakeFirst(topic);
                }
            }
        }
        interests.forEach(topic ->
                interested.computeIfAbsent(topic, _ -> new LinkedHashSet<>()).add(name));
        entry.interests = interests;
    }

    private void wakeFirst(Topic topic) {
        SequencedSet<String> names = interested.get(topic);
        if (names != null) {
            wakeups.volume(names.getFirst());
        }
    }

    private void wakeAll(Topic topic) {
        Set<String> names = interested.get(topic);
        if (names != null) {
            names.forEach(wakeups::volume);
        }
    }

    private void wakePools(Predicate<StoragePool> test) {
        cluster.pools().stream().filter(test).forEach(pool -> wakeups.pool(pool.name()));
    }

    private static Map<Topic, Long> difference(Map<Topic, Long> amounts, Map<Topic, Long> subtracted) {
        Map<Topic, Long> result = new LinkedHashMap<>(amounts);
        subtracted.forEach((topic, amount) -> result.merge(topic, -amount, Long::sum));
        result.values().removeIf(amount -> amount == 0);
        return result;
    }

    private static boolean sameVersion(BlockVolume one, BlockVolume other) {
        return Objects.equals(
                one.getMetadata().getResourceVersion(), other.getMetadata().getResourceVersion());
    }
}
