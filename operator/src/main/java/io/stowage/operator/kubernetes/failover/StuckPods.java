package io.stowage.operator.kubernetes.failover;

import io.stowage.crds.NfsServers;
import io.stowage.operator.work.SteadyClock;
import io.stowage.resources.NodeFacts;
import io.stowage.resources.Subscription;
import io.stowage.resources.Watcher;
import io.stowage.resources.kubernetes.KubernetesApi;
import io.stowage.resources.kubernetes.KubernetesStore;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs {@link PodRelease} for each node that is down, until no pod with a volume is left there. Meanwhile it polls,
 * because the alternative is to watch every pod and VolumeAttachment of the cluster for a case that is rare.
 */
public final class StuckPods implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(StuckPods.class);
    private static final Duration SWEEP_INTERVAL = Duration.ofSeconds(3);
    private static final Duration NFS_SERVER_DELAY = Duration.ofSeconds(5);
    private static final Duration BLOCKED_INTERVAL = Duration.ofMinutes(1);
    /** Kubernetes acts on a cache, so it may still make a VolumeAttachment for a pod that was just removed. */
    private static final Duration SETTLE_INTERVAL = Duration.ofSeconds(10);

    private record Look(PodRelease.Progress progress, Instant next) {}

    private final DownNodes downNodes;
    private final PodRelease release;
    private final Subscription subscription;
    private final Map<String, Look> looks = new HashMap<>();
    private final ScheduledExecutorService sweeper = Executors.newSingleThreadScheduledExecutor(
            Thread.ofPlatform().name("stuck-pods").daemon().factory());

    private StuckPods(KubernetesStore store, Duration gracePeriod, PodRelease release) {
        downNodes = new DownNodes(gracePeriod);
        this.release = release;
        subscription = store.watchNodes(new Watcher<>() {
            @Override
            public void changed(NodeFacts node) {
                downNodes.observe(node, SteadyClock.SYSTEM.instant());
            }

            @Override
            public void removed(String name) {
                downNodes.forget(name);
            }
        });
    }

    public static StuckPods start(KubernetesStore store, Duration gracePeriod) {
        return start(store, gracePeriod, new PodRelease(store, _ -> true, _ -> true));
    }

    /** The pods of many nodes wait for such a server, so it moves whether or not users' pods do. */
    public static StuckPods startForNfsServers(KubernetesStore store, String namespace) {
        Predicate<String> named = name -> name.startsWith(NfsServers.OBJECT_PREFIX);
        return start(
                store,
                NFS_SERVER_DELAY,
                new PodRelease(
                        store,
                        pod -> pod.getMetadata().getNamespace().equals(namespace)
                                && named.test(pod.getMetadata().getName()),
                        named));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The sweep reports its own failures.
    private static StuckPods start(KubernetesStore store, Duration gracePeriod, PodRelease release) {
        StuckPods stuckPods = new StuckPods(store, gracePeriod, release);
        stuckPods.sweeper.scheduleWithFixedDelay(stuckPods::sweep, 0, SWEEP_INTERVAL.toMillis(), TimeUnit.MILLISECONDS);
        return stuckPods;
    }

    private void sweep() {
        Instant now = SteadyClock.SYSTEM.instant();
        List<String> down = downNodes.at(now);
        looks.keySet().retainAll(down);
        for (String node : down) {
            Look last = looks.get(node);
            if (last != null && now.isBefore(last.next())) {
                continue;
            }
            try {
                PodRelease.Progress progress = release.advance(node);
                boolean settled = last != null && last.progress() == progress;
                Instant next = switch (progress) {
                    case UNDER_WAY -> now;
                    case BLOCKED -> now.plus(settled ? BLOCKED_INTERVAL : SETTLE_INTERVAL);
                    case DONE -> settled ? Instant.MAX : now.plus(SETTLE_INTERVAL);
                };
                looks.put(node, new Look(progress, next));
            } catch (RuntimeException e) {
                log.warn("cannot free the pods of {}: {}", node, KubernetesApi.rootMessage(e));
            }
        }
    }

    @Override
    public void close() {
        subscription.close();
        sweeper.shutdownNow();
    }
}
