package io.stowage.operator.backup;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.stowage.crds.BackupPolicy;
import io.stowage.crds.BackupRestore;
import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.RangeQuery;
import io.stowage.operator.work.SteadyClock;
import io.stowage.resources.ResourceKind;
import io.stowage.resources.ResourceStore;
import io.stowage.resources.Resources;
import io.stowage.resources.StoreException;
import io.stowage.resources.Subscription;
import io.stowage.resources.Watcher;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs a {@link BackupPass} after each change and at each scheduled time, and makes its writes. It sleeps in between.
 *
 * <p>It is no reconciler of the operator SDK, because it also runs in the local cluster, and because a volume's list of
 * tasks follows from all policies and restores together.
 */
public final class BackupController implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(BackupController.class);
    private static final Duration PAUSE_MIN = Duration.ofMillis(50);
    private static final Duration RETRY = Duration.ofSeconds(2);
    /** Bounds each sleep, so that a jump of the wall clock is noticed. */
    private static final Duration SLEEP_MAX = Duration.ofMinutes(1);
    /** The pause after a pass is this many times as long as its deciding took, to bound the load of many resources. */
    private static final int IDLE_PER_BUSY = 10;

    private final ResourceStore store;
    private final ClaimSource claims;
    private final RangePlanner ranges = new RangePlanner(SteadyClock.SYSTEM);
    private final PolicyClocks clocks = new PolicyClocks(SteadyClock.SYSTEM);
    private final Semaphore changed = new Semaphore(1);
    private final List<Subscription> subscriptions = new ArrayList<>();
    private final Map<String, BackupPolicy> policies = new ConcurrentHashMap<>();
    private final Map<String, BackupRestore> restores = new ConcurrentHashMap<>();
    private final Map<String, RangeQuery> queries = new ConcurrentHashMap<>();
    private final Map<String, BlockVolume> volumes = new ConcurrentHashMap<>();
    private final Map<String, BlockSnapshot> snapshots = new ConcurrentHashMap<>();
    private final Thread thread = Thread.ofPlatform().daemon().name("backups").unstarted(this::run);
    private volatile boolean closed;

    private BackupController(ResourceStore store, ClaimSource claims) {
        this.store = store;
        this.claims = claims;
    }

    /** Takes the source of claims, and returns at once. If the store is away or lacks the backup kinds, only the controller's own thread waits. */
    public static BackupController start(ResourceStore store, ClaimSource claims) {
        BackupController controller = new BackupController(store, claims);
        claims.start(controller.changed::release);
        controller.thread.start();
        return controller;
    }

    private void run() {
        try {
            while (!closed) {
                try {
                    followAll();
                    while (!closed) {
                        changed.tryAcquire(pass().toMillis() + 1, TimeUnit.MILLISECONDS);
                    }
                } catch (RuntimeException e) {
                    LOG.warn("backups are held up: {}", e.toString());
                    Thread.sleep(RETRY);
                } finally {
                    subscriptions.forEach(Subscription::close);
                    subscriptions.clear();
                }
            }
        } catch (InterruptedException _) {
            LOG.debug("backups are no longer planned here");
        }
    }

    private void followAll() {
        // Watch restores before volumes, so that the volume of each known restore is known too.
        follow(store.resources(ResourceKind.POLICY), policies);
        follow(store.resources(ResourceKind.RESTORE), restores);
        follow(store.resources(ResourceKind.RANGE_QUERY), queries);
        follow(store.volumes(), volumes);
        follow(store.snapshots(), snapshots);
    }

    private <T extends HasMetadata> void follow(Resources<T> resources, Map<String, T> cache) {
        cache.clear();
        subscriptions.add(resources.watch(new Watcher<>() {
            @Override
            public void changed(T value) {
                cache.put(value.getMetadata().getName(), value);
                changed.release();
            }

            @Override
            public void removed(String name) {
                cache.remove(name);
                changed.release();
            }
        }));
    }

    /** Returns how long the thread may sleep. */
    private Duration pass() throws InterruptedException {
        changed.drainPermits();
        Instant start = Instant.now();
        long startNanos = System.nanoTime();
        // Copy the restores before the volumes, for the reason that they are watched first.
        List<BackupRestore> knownRestores = List.copyOf(restores.values());
        BackupPass pass = new BackupPass(start, List.copyOf(volumes.values()), List.copyOf(snapshots.values()), claims);
        ranges.plan(pass, List.copyOf(queries.values()));
        pass.decide(clocks, List.copyOf(policies.values()), knownRestores);
        Duration pause = Duration.ofNanos(
                Math.clamp((System.nanoTime() - startNanos) * IDLE_PER_BUSY, PAUSE_MIN.toNanos(), RETRY.toNanos()));
        for (BackupChange change : pass.changes) {
            if (!closed && !apply(change)) {
                pass.lookAgainAt(start.plus(RETRY));
            }
        }
        Thread.sleep(pause);
        pass.lookAgainAt(start.plus(SLEEP_MAX));
        return Duration.between(start, pass.lookAgain().orElseThrow()).minusNanos(System.nanoTime() - startNanos);
    }

    private boolean apply(BackupChange change) {
        try {
            change.applyTo(store);
            return true;
        } catch (StoreException e) {
            if (!e.outdated() && e.reason() != StoreException.Reason.EXISTS) {
                LOG.warn("backups: {}", e.getMessage());
            }
            return false;
        }
    }

    @Override
    public void close() {
        closed = true;
        thread.interrupt();
        claims.close();
    }
}
