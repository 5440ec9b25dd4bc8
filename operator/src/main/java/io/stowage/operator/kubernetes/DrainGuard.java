package io.stowage.operator.kubernetes;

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
 * replicas gets a pod that cannot be evicted, which is taken away once the node is cordoned and can be spared.
 */
final class DrainGuard implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(DrainGuard.class);
    private static final Duration TICK = Duration.ofMillis(500);
    /** Pods are not watched. The time between looks at them doubles up to this. */
    private static final Duration LOOK_INTERVAL_MAX = Duration.ofSeconds(15);

    private final KubernetesStore store;
    private final String namespace;
    private final DrainNotices notices;
    private final MissingGuards missingGuards;
    private final AtomicBoolean news = new AtomicBoolean();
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

    static DrainGuard start(KubernetesStore store, String namespace) {
        DrainGuard guard = new DrainGuard(store, namespace);
        guard.thread.start();
        return guard;
    }

    /** For an operator without the guard: an earlier one may have left its reasons in the pools. */
    static void forgetHolds(KubernetesStore store) {
        new DrainNotices(store).tell(Map.of(), store.pools().list());
    }

    private void run() {
        try {
            while (!closed) {
                try (var nodes = Mirror.ofNodes(store, () -> news.set(true));
                        var pools = Mirror.of(store.pools(), () -> news.set(true));
                        var volumes = Mirror.of(store.volumes(), () -> news.set(true))) {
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
        Instant nextLook = Instant.MIN;
        while (!closed) {
            boolean changed = news.getAndSet(false)
                    && !verdict.equals(DrainPlanner.decide(
                            nodes.list(), pools.list(), volumes.list(), runningGuards, verdict.passed()));
            if (changed || SteadyClock.SYSTEM.instant().isAfter(nextLook)) {
                boolean settled = look(nodes, pools, volumes);
                interval = changed ? TICK : interval.multipliedBy(2);
                if (settled || interval.compareTo(LOOK_INTERVAL_MAX) > 0) {
                    interval = LOOK_INTERVAL_MAX;
                }
                nextLook = SteadyClock.SYSTEM.instant().plus(interval);
            }
            Thread.sleep(TICK);
        }
    }

    /** Returns whether nothing was left to do. */
    private boolean look(Mirror<NodeFacts> nodes, Mirror<StoragePool> pools, Mirror<BlockVolume> volumes) {
        PassedDrains passed = new PassedDrains(store.client(), namespace);
        GuardPods guards = new GuardPods(store.client(), namespace);
        runningGuards = guards.running();
        Set<String> heldBefore = verdict.held().keySet();
        verdict = DrainPlanner.decide(nodes.list(), pools.list(), volumes.list(), runningGuards, passed.nodes());
        if (!verdict.passed().equals(passed.nodes())) {
            // Watches may lag, and a drain cannot be called back.
            verdict = DrainPlanner.decide(
                    store.nodes(), store.pools().list(), store.volumes().list(), runningGuards, passed.nodes());
            passed.replace(verdict.passed());
        }
        boolean aligned = guards.align(verdict);
        missingGuards.check(verdict.guarded(), runningGuards, SteadyClock.SYSTEM.instant());
        Set<String> letThrough = new TreeSet<>(verdict.passed());
        letThrough.removeAll(passed.nodes());
        letThrough.addAll(heldBefore);
        letThrough.removeAll(verdict.guarded());
        for (String node : letThrough) {
            notices.publish(node, Event.normal("DrainAllowed", "Stowage does not hold the drain of " + node));
        }
        return notices.tell(verdict.held(), pools.list()) && aligned;
    }

    @Override
    public void close() {
        closed = true;
        thread.interrupt();
    }
}
