package io.stowage.operator.kubernetes.drain;

import io.stowage.crds.BlockVolume;
import io.stowage.crds.StoragePool;
import io.stowage.operator.planner.DrainPlanner;
import io.stowage.operator.planner.DrainPlanner.Verdict;
import io.stowage.operator.work.SteadyClock;
import io.stowage.resources.Event;
import io.stowage.resources.Mirror;
import io.stowage.resources.NodeFacts;
import io.stowage.resources.kubernetes.KubernetesApi;
import io.stowage.resources.kubernetes.KubernetesStore;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Holds the drain of a node that has a volume's last good copy. Drains skip the agents' DaemonSet, so each node with
 * replicas gets a guard pod that cannot be evicted. The guard is removed once the node is cordoned and can be spared.
 *
 * <p>It is no reconciler of the operator SDK, which reconciles resources one by one and in parallel. Whether one node
 * may go depends on which others may, so all nodes are decided together.
 */
public final class DrainGuard implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(DrainGuard.class);
    private static final Duration TICK = Duration.ofMillis(500);
    /** Guard pods are polled, not watched. The time between checks doubles up to this. */
    private static final Duration CHECK_INTERVAL_MAX = Duration.ofSeconds(15);

    private final KubernetesStore store;
    private final String namespace;
    private final DrainNotices notices;
    private final MissingGuards missingGuards;
    private final AtomicBoolean resourcesChanged = new AtomicBoolean();
    private final Thread thread =
            Thread.ofPlatform().name("drain-guard").daemon().unstarted(this::run);
    private volatile boolean closed;
    private Verdict verdict = new Verdict(Set.of(), Set.of(), Map.of());
    private Set<String> runningGuards = Set.of();

    private DrainGuard(KubernetesStore store, String namespace) {
        this.store = store;
        this.namespace = namespace;
        notices = new DrainNotices(store);
        missingGuards = new MissingGuards(namespace, notices::publish);
    }

    public static DrainGuard start(KubernetesStore store, String namespace) {
        DrainGuard guard = new DrainGuard(store, namespace);
        guard.thread.start();
        return guard;
    }

    /**
     * Clears the reasons that an earlier operator has left in the pools. For an operator that runs without the guard.
     */
    public static void forgetHolds(KubernetesStore store) {
        new DrainNotices(store).announce(Map.of(), store.pools().list());
    }

    private void run() {
        try {
            while (!closed) {
                try (var nodes = Mirror.ofNodes(store, () -> resourcesChanged.set(true));
                        var pools = Mirror.of(store.pools(), () -> resourcesChanged.set(true));
                        var volumes = Mirror.of(store.volumes(), () -> resourcesChanged.set(true))) {
                    follow(nodes, pools, volumes);
                } catch (RuntimeException e) {
                    if (!closed) {
                        log.warn("drain guards stay as they are: {}", KubernetesApi.rootMessage(e));
                        Thread.sleep(TICK.multipliedBy(10));
                    }
                }
            }
        } catch (InterruptedException _) {
            log.debug("drains are no longer guarded from here");
        }
    }

    private void follow(Mirror<NodeFacts> nodes, Mirror<StoragePool> pools, Mirror<BlockVolume> volumes)
            throws InterruptedException {
        Duration interval = TICK;
        Instant nextCheck = Instant.MIN;
        while (!closed) {
            boolean changed = resourcesChanged.getAndSet(false)
                    && !verdict.equals(DrainPlanner.decide(
                            nodes.list(), pools.list(), volumes.list(), runningGuards, verdict.allowed()));
            if (changed || SteadyClock.SYSTEM.instant().isAfter(nextCheck)) {
                boolean settled = check(nodes, pools, volumes);
                interval = changed ? TICK : interval.multipliedBy(2);
                if (settled || interval.compareTo(CHECK_INTERVAL_MAX) > 0) {
                    interval = CHECK_INTERVAL_MAX;
                }
                nextCheck = SteadyClock.SYSTEM.instant().plus(interval);
            }
            Thread.sleep(TICK);
        }
    }

    /** Returns whether nothing was left to do. */
    private boolean check(Mirror<NodeFacts> nodes, Mirror<StoragePool> pools, Mirror<BlockVolume> volumes) {
        AllowedDrains allowed = new AllowedDrains(store.client(), namespace);
        GuardPods guards = new GuardPods(store.client(), namespace);
        runningGuards = guards.running();
        Set<String> heldBefore = verdict.held().keySet();
        verdict = DrainPlanner.decide(nodes.list(), pools.list(), volumes.list(), runningGuards, allowed.nodes());
        if (!verdict.allowed().equals(allowed.nodes())) {
            // Decide again on live resources, since watches may lag and an allowed drain cannot be taken back.
            verdict = DrainPlanner.decide(
                    store.nodes(), store.pools().list(), store.volumes().list(), runningGuards, allowed.nodes());
            allowed.replace(verdict.allowed());
        }
        boolean aligned = guards.align(verdict);
        missingGuards.check(verdict.guarded(), runningGuards, SteadyClock.SYSTEM.instant());
        Set<String> newlyAllowed = new TreeSet<>(verdict.allowed());
        newlyAllowed.removeAll(allowed.nodes());
        newlyAllowed.addAll(heldBefore);
        newlyAllowed.removeAll(verdict.guarded());
        for (String node : newlyAllowed) {
            notices.publish(node, Event.normal("DrainAllowed", "Stowage does not hold the drain of " + node));
        }
        return notices.announce(verdict.held(), pools.list()) && aligned;
    }

    @Override
    public void close() {
        closed = true;
        thread.interrupt();
    }
}
