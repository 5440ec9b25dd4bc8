package io.stowage.operator.planner;

import io.stowage.crds.AgentStatus;
import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.StoragePool;
import io.stowage.crds.StoragePoolStatus;
import io.stowage.operator.planner.view.ClusterView;
import io.stowage.operator.planner.view.GroupView;
import io.stowage.operator.planner.view.Topic;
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
 * Keeps the {@link ClusterView} up to date, adds up what volumes claim, and wakes the resources that a change concerns.
 * Not thread-safe.
 *
 * <p>A write's claims count from before it is sent, or two volumes could take the same space. They stay unconfirmed
 * until the watch shows another version of the volume. The write is conditional, so that version either includes it or
 * rules it out.
 */
final class PlannerIndex {
    private static final class VolumeEntry {
        BlockVolume volume;
        Map<Topic, Long> unconfirmed = new LinkedHashMap<>();
        Map<Topic, Long> counted = Map.of();
        Set<Topic> interests = Set.of();
        /** Our own write has replaced this version, so planning waits for the watch to bring the next. */
        boolean superseded;

        VolumeEntry(BlockVolume volume) {
            this.volume = volume;
        }
    }

    private final ClusterView cluster = new ClusterView();
    private final Map<String, VolumeEntry> entries = new HashMap<>();
    private final Map<Topic, SequencedSet<String>> interested = new HashMap<>();
    private final Wakeups wakeups;

    PlannerIndex(Wakeups wakeups) {
        this.wakeups = wakeups;
    }

    ClusterView cluster() {
        return cluster;
    }

    Optional<BlockVolume> current(String name) {
        return Optional.ofNullable(entries.get(name))
                .filter(entry -> !entry.superseded)
                .map(entry -> entry.volume);
    }

    void setVolume(String name, Optional<BlockVolume> volume) {
        VolumeEntry entry = entries.get(name);
        if (entry != null && volume.isPresent() && sameVersion(entry.volume, volume.get())) {
            return;
        }
        Optional<BlockVolume> before = cluster.volumes().set(name, volume);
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
            entry = new VolumeEntry(volume.get());
            entries.put(name, entry);
        }
        entry.volume = volume.get();
        entry.unconfirmed = new LinkedHashMap<>();
        entry.superseded = false;
        count(entry, Topic.claims(entry.volume.status()));
        wakeups.volume(name);
    }

    private void wakeDependents(String volume) {
        wakeAll(Topic.Type.VOLUME.of(volume));
        for (String name : cluster.snapshots().dependentsOf(volume)) {
            wakeups.snapshot(name);
            cluster.snapshots().named(name).filter(BlockSnapshot::undecided).ifPresent(this::wakeGroup);
        }
    }

    private void wakeGroup(BlockSnapshot member) {
        GroupView.of(member, cluster)
                .ifPresent(group -> group.members()
                        .forEach(each -> wakeups.snapshot(each.resource().name())));
    }

    void setSnapshot(String name, Optional<BlockSnapshot> snapshot) {
        Optional<BlockSnapshot> before = cluster.snapshots().named(name);
        cluster.snapshots().set(name, snapshot);
        snapshot.ifPresent(_ -> wakeups.snapshot(name));
        snapshot.or(() -> before).ifPresent(this::wakeGroup);
        wakeAll(Topic.Type.SNAPSHOT.of(name));
        Stream.concat(before.stream(), snapshot.stream())
                .flatMap(version -> cluster.volumes().withId(version.status().volumeId()).stream())
                .forEach(volume -> wakeups.volume(volume.name()));
    }

    /** Plans a volume that is {@link #current}, and reserves what the plan would take. */
    VolumePlanner.Plan plan(BlockVolume volume, Supplier<VolumePlanner.Plan> planner) {
        VolumeEntry entry = Objects.requireNonNull(entries.get(volume.name()));
        // Leave out the claims of an earlier write whose outcome is unknown. It was conditional on the same version, so
        // at most one of the two can apply.
        Map<Topic, Long> held = Topic.claims(volume.status());
        Map<Topic, Long> extra = difference(entry.counted, held);
        extra.forEach((topic, amount) -> cluster.add(topic, -amount));
        VolumePlanner.Plan plan;
        try {
            plan = planner.get();
        } finally {
            extra.forEach(cluster::add);
        }
        if (plan.step() instanceof Step.WriteStatus<BlockVolumeStatus> write) {
            Topic.claims(write.status()).forEach((topic, amount) -> entry.unconfirmed.merge(topic, amount, Math::max));
            // A pool can be deleted once its replicas are given up, so they count as given up only when that is stored.
            entry.unconfirmed.keySet().removeIf(topic -> topic.type() == Topic.Type.GONE_REPLICAS);
            entry.unconfirmed.forEach((topic, amount) -> held.merge(topic, amount, Math::max));
            count(entry, held);
        }
        setInterests(entry, plan.interests());
        return plan;
    }

    void supersede(BlockVolume volume) {
        VolumeEntry entry = entries.get(volume.name());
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
        if (!before.map(PlannerIndex::fieldsThatVolumesUse).equals(pool.map(PlannerIndex::fieldsThatVolumesUse))
                || !hadRoom.equals(pool.map(cluster::hasRoom))) {
            pool.or(() -> before)
                    .ifPresent(changed ->
                            wakeAll(Topic.Type.NODE.of(changed.getSpec().node())));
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
            wakeAll(Topic.Type.NODE.of(name));
            wakeAll(Topic.SPACE);
            wakePools(pool -> pool.getSpec().node().equals(name));
        }
    }

    /** Leaves out usage and the planner's own summary, which change often. */
    private static List<Object> fieldsThatVolumesUse(StoragePool pool) {
        StoragePoolStatus status = pool.status();
        return List.of(
                pool.getSpec(),
                Objects.requireNonNullElse(pool.getMetadata().getLabels(), Map.of()),
                pool.isMarkedForDeletion(),
                pool.getFinalizers(),
                status.phase(),
                status.evacuation(),
                status.poolId(),
                status.connected(),
                Optional.ofNullable(status.agent()).map(AgentStatus::features),
                Optional.ofNullable(status.agent()).map(AgentStatus::gatewayFeatures),
                status.capacityBytes(),
                status.unknownBytes(),
                status.unknownReplicas(),
                status.limitedByHost(),
                ClusterView.nearlyFull(status));
    }

    private void count(VolumeEntry entry, Map<Topic, Long> held) {
        Map<Topic, Long> changes = difference(held, entry.counted);
        entry.counted = held;
        changes.forEach((topic, change) -> {
            Optional<StoragePool> pool = topic.isSlot() ? Optional.empty() : cluster.poolWithId(topic.id());
            Optional<Boolean> hadRoom = pool.map(cluster::hasRoom);
            cluster.add(topic, change);
            pool.ifPresent(changed -> wakeups.pool(changed.name()));
            if (!hadRoom.equals(pool.map(cluster::hasRoom))) {
                pool.ifPresent(
                        changed -> wakeAll(Topic.Type.NODE.of(changed.getSpec().node())));
            }
            if (topic.type() == Topic.Type.REBUILDS) {
                wakeAll(Topic.Type.REBUILD_COUNT.of(topic.id()));
            }
            if (change < 0 && topic.isSlot()) {
                wakeFirst(topic);
            } else if (change < 0 && topic.type() == Topic.Type.BYTES) {
                wakeAll(Topic.SPACE);
            } else if (change < 0 && topic.type() == Topic.Type.CLONES) {
                wakeAll(topic);
            }
        });
    }

    private void setInterests(VolumeEntry entry, Set<Topic> interests) {
        String name = entry.volume.name();
        for (Topic topic : entry.interests) {
            Set<String> names = interested.get(topic);
            if (names != null && !interests.contains(topic)) {
                names.remove(name);
                if (names.isEmpty()) {
                    interested.remove(topic);
                } else if (topic.isSlot()) {
                    // A volume that stops waiting wakes the next, so a free slot wakes one volume at a time and not
                    // all.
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
