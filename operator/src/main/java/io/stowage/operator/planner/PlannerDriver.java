package io.stowage.operator.planner;

import com.google.common.collect.Comparators;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockSnapshotStatus;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.Names;
import io.stowage.crds.StoragePool;
import io.stowage.crds.StoragePoolStatus;
import io.stowage.operator.planner.view.GroupView;
import io.stowage.operator.work.SteadyClock;
import io.stowage.operator.work.Work;
import io.stowage.resources.ClusterListener;
import io.stowage.resources.NodeFacts;
import io.stowage.resources.ResourceStore;
import io.stowage.resources.Resources;
import io.stowage.resources.StoreException;
import io.stowage.resources.Subscription;
import io.stowage.resources.Watchers;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Runs the planner over a store: watches the store, wakes the resources that need planning, and takes a resource's next
 * step when asked. It owns no thread. Different resources may be reconciled at once. Two drivers at a time cannot harm
 * data, as every write is conditional, but together they may reserve the same space twice.
 */
public final class PlannerDriver implements AutoCloseable {
    public static final int REBUILDS_PER_NODE_DEFAULT = 2;

    /** While many volumes come or go, a pool's counts are written no more often than this. */
    private static final Duration POOL_COUNTS_INTERVAL_MIN = Duration.ofSeconds(1);
    /** The interval grows with the pools, so that all their counts together cause about ten writes a second. */
    private static final Duration POOL_COUNTS_INTERVAL_PER_POOL = Duration.ofMillis(100);

    private final ResourceStore store;
    private final InstantSource clock;
    private final InstantSource steadyClock;
    private final Supplier<UUID> ids;
    private final int rebuildsPerNode;
    private final PlannerIndex index;
    private final Map<String, Instant> poolWrittenAt = new HashMap<>();
    /** By name: since when a snapshot has waited for a member of its group that does not exist. */
    private final Map<String, Instant> memberMissingSince = new HashMap<>();

    private final Subscription subscription;

    private PlannerDriver(
            ResourceStore store,
            InstantSource clock,
            InstantSource steadyClock,
            Supplier<UUID> ids,
            Wakeups wakeups,
            int rebuildsPerNode) {
        this.store = store;
        this.clock = clock;
        this.steadyClock = steadyClock;
        this.ids = ids;
        this.rebuildsPerNode = rebuildsPerNode;
        index = new PlannerIndex(wakeups);
        Subscription others = ClusterListener.follow(store, new IndexUpdater());
        try {
            Subscription snapshots = store.snapshots().watch(Watchers.of(BlockSnapshot::name, this::snapshotChanged));
            subscription = () -> {
                others.close();
                snapshots.close();
            };
        } catch (RuntimeException e) {
            others.close();
            throw e;
        }
    }

    public static PlannerDriver start(ResourceStore store, InstantSource clock, Supplier<UUID> ids, Wakeups wakeups) {
        return start(store, clock, SteadyClock.SYSTEM, ids, wakeups, REBUILDS_PER_NODE_DEFAULT);
    }

    /**
     * Returns once it knows every resource, and has woken each.
     *
     * @param clock gives the dates in statuses, and may jump
     * @param steadyClock runs the timers
     */
    public static PlannerDriver start(
            ResourceStore store,
            InstantSource clock,
            InstantSource steadyClock,
            Supplier<UUID> ids,
            Wakeups wakeups,
            int rebuildsPerNode) {
        if (rebuildsPerNode < 1) {
            throw new IllegalArgumentException("rebuilds per node must be at least 1, not " + rebuildsPerNode);
        }
        return new PlannerDriver(store, clock, steadyClock, ids, wakeups, rebuildsPerNode);
    }

    /** The handler for a queue that is filled through {@link Wakeups#into}. */
    public Optional<Duration> reconcile(Work work) {
        return switch (work.kind()) {
            case POOL -> reconcilePool(work.name());
            case VOLUME -> reconcileVolume(work.name());
            case SNAPSHOT -> reconcileSnapshot(work.name());
            case NODE -> Optional.empty();
        };
    }

    /**
     * Takes the volume's next step, and says when to look again if nothing changes.
     *
     * @throws StoreException if the step should be tried again
     */
    public Optional<Duration> reconcileVolume(String name) {
        Instant now = clock.instant();
        BlockVolume volume;
        VolumePlanner.Plan plan;
        synchronized (index) {
            Optional<BlockVolume> current = index.current(name);
            if (current.isEmpty()) {
                return Optional.empty();
            }
            volume = current.get();
            index.cluster().timers().advanceTo(steadyClock.instant());
            plan = index.plan(volume, () -> VolumePlanner.decide(volume, index.cluster(), rebuildsPerNode, now, ids));
        }
        if (take(plan.step(), store.volumes(), volume, volume::withStatus, () -> volume.withSpec(volume.getSpec()))) {
            synchronized (index) {
                index.supersede(volume);
            }
        }
        return plan.lookAgain().map(time -> Duration.between(now, time));
    }

    /** As {@link #reconcileVolume}, for a pool. */
    public Optional<Duration> reconcilePool(String name) {
        Instant now = clock.instant();
        StoragePool pool;
        Step<StoragePoolStatus> step;
        synchronized (index) {
            Optional<StoragePool> current = index.cluster().poolNamed(name);
            if (current.isEmpty()) {
                return Optional.empty();
            }
            pool = current.get();
            step = PoolPlanner.decide(pool, index.cluster(), now);
            if (step instanceof Step.WriteStatus<StoragePoolStatus> write
                    && write.status().conditions().equals(pool.status().conditions())) {
                Instant steadyNow = steadyClock.instant();
                Duration since = Duration.between(poolWrittenAt.getOrDefault(name, Instant.MIN), steadyNow);
                Duration interval = Comparators.max(
                        POOL_COUNTS_INTERVAL_MIN,
                        POOL_COUNTS_INTERVAL_PER_POOL.multipliedBy(
                                index.cluster().pools().size()));
                if (since.compareTo(interval) < 0) {
                    return Optional.of(interval.minus(since));
                }
                poolWrittenAt.put(name, steadyNow);
            }
        }
        take(step, store.pools(), pool, pool::withStatus, () -> pool.withSpec(pool.getSpec()));
        return Optional.empty();
    }

    /** As {@link #reconcileVolume}, for a snapshot. */
    public Optional<Duration> reconcileSnapshot(String name) {
        BlockSnapshot snapshot;
        Step<BlockSnapshotStatus> step;
        Optional<Duration> waitLeft;
        synchronized (index) {
            Optional<BlockSnapshot> current = index.cluster().snapshots().named(name);
            if (current.isEmpty()) {
                return Optional.empty();
            }
            snapshot = current.get();
            waitLeft = waitForMissingMember(snapshot);
            boolean overdue = waitLeft.filter(left -> !left.isPositive()).isPresent();
            step = SnapshotPlanner.decide(snapshot, index.cluster(), clock.instant(), overdue, ids);
        }
        take(step, store.snapshots(), snapshot, snapshot::withStatus, () -> snapshot.withStatus(snapshot.status()));
        return waitLeft.filter(Duration::isPositive);
    }

    /** What is left of the wait. Empty if the snapshot misses no member of its group. */
    private Optional<Duration> waitForMissingMember(BlockSnapshot snapshot) {
        if (!snapshot.undecided()
                || GroupView.of(snapshot, index.cluster())
                        .flatMap(GroupView::absent)
                        .isEmpty()) {
            memberMissingSince.remove(snapshot.name());
            return Optional.empty();
        }
        Instant now = steadyClock.instant();
        Instant since = memberMissingSince.computeIfAbsent(snapshot.name(), _ -> now);
        return Optional.of(SnapshotVerdict.MISSING_MEMBER_WAIT.minus(Duration.between(since, now)));
    }

    private void snapshotChanged(String name, Optional<BlockSnapshot> snapshot) {
        synchronized (index) {
            index.setSnapshot(name, snapshot);
            if (snapshot.isEmpty()) {
                memberMissingSince.remove(name);
            }
        }
    }

    /** Returns whether the step has given the resource a new version. */
    private <S, T extends HasMetadata> boolean take(
            Step<S> step, Resources<T> resources, T seen, Function<S, T> withStatus, Supplier<T> copy) {
        try {
            T written = switch (step) {
                case Step.None<S> _ -> seen;
                case Step.Delete<S> _ -> {
                    resources.delete(seen.getMetadata().getName());
                    yield seen;
                }
                case Step.CreateVolume<S> create -> {
                    store.volumes().create(create.volume());
                    yield seen;
                }
                case Step.CreateSnapshot<S> create -> {
                    store.snapshots().create(create.snapshot());
                    yield seen;
                }
                case Step.AddFinalizer<S> _ -> {
                    T changed = copy.get();
                    changed.addFinalizer(Names.FINALIZER);
                    yield resources.update(changed);
                }
                case Step.RemoveFinalizer<S> _ -> {
                    T changed = copy.get();
                    changed.removeFinalizer(Names.FINALIZER);
                    yield resources.update(changed);
                }
                case Step.WriteStatus<S> write -> {
                    T result = resources.updateStatus(withStatus.apply(write.status()));
                    write.events().forEach(event -> store.publish(seen, event));
                    yield result;
                }
            };
            return !Objects.equals(
                    written.getMetadata().getResourceVersion(),
                    seen.getMetadata().getResourceVersion());
        } catch (StoreException e) {
            if (e.outdated() || e.reason() == StoreException.Reason.EXISTS) {
                return false;
            }
            throw e;
        }
    }

    @Override
    public void close() {
        subscription.close();
    }

    private final class IndexUpdater implements ClusterListener {
        @Override
        public void nodeChanged(String name, Optional<NodeFacts> node) {
            synchronized (index) {
                index.setNode(name, node);
            }
        }

        @Override
        public void poolChanged(String name, Optional<StoragePool> pool) {
            synchronized (index) {
                index.setPool(name, pool);
                if (pool.isEmpty()) {
                    poolWrittenAt.remove(name);
                }
            }
        }

        @Override
        public void volumeChanged(String name, Optional<BlockVolume> volume) {
            synchronized (index) {
                index.setVolume(name, volume);
                if (volume.isEmpty()) {
                    index.cluster().timers().keepOnly(name, Set.of());
                }
            }
        }
    }
}
