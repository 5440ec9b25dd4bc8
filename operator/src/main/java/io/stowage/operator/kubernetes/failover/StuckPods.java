package io.stowage.operator.kubernetes.failover;

import io.stowage.operator.work.SteadyClock;
import io.stowage.resources.NodeFacts;
import io.stowage.resources.Subscription;
import io.stowage.resources.Watcher;
import io.stowage.resources.kubernetes.KubernetesApi;
import io.stowage.resources.kubernetes.KubernetesStore;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs {@link PodRelease} for each node that is down, every few seconds. It polls, because event sources of the
 * operator SDK would have to watch every pod and VolumeAttachment of the cluster for a case that is rare.
 */
public final class StuckPods implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(StuckPods.class);
    private static final Duration SWEEP_INTERVAL = Duration.ofSeconds(3);

    private final DownNodes downNodes;
    private final PodRelease release;
    private final Subscription subscription;
    private final ScheduledExecutorService sweeper = Executors.newSingleThreadScheduledExecutor(
            Thread.ofPlatform().name("stuck-pods").daemon().factory());

    private StuckPods(KubernetesStore store, Duration gracePeriod) {
        downNodes = new DownNodes(gracePeriod);
        release = new PodRelease(store);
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

    @SuppressWarnings("FutureReturnValueIgnored") // The sweep reports its own failures.
    public static StuckPods start(KubernetesStore store, Duration gracePeriod) {
        StuckPods stuckPods = new StuckPods(store, gracePeriod);
        stuckPods.sweeper.scheduleWithFixedDelay(stuckPods::sweep, 0, SWEEP_INTERVAL.toMillis(), TimeUnit.MILLISECONDS);
        return stuckPods;
    }

    private void sweep() {
        for (String node : downNodes.at(SteadyClock.SYSTEM.instant())) {
            try {
                release.advance(node);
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
