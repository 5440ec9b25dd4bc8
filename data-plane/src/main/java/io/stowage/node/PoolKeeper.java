package io.stowage.node;

import io.stowage.loop.Loop;
import io.stowage.metrics.Metric;
import io.stowage.metrics.Readings;
import io.stowage.protocol.v1.PoolAssignment;
import io.stowage.protocol.v1.PoolReport;
import io.stowage.store.Pool;
import io.stowage.store.PoolOpener;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps one assigned pool open, and reports on it. A pool that has failed stays shut until the agent restarts. */
final class PoolKeeper {
    private static final Logger LOG = LoggerFactory.getLogger(PoolKeeper.class);
    private static final Duration REFUSED_RETRY = Duration.ofSeconds(2);
    private static final Duration USAGE_PERIOD = Duration.ofSeconds(10);
    /** A disk that hangs may come back, so its pool is only reported, and not failed. */
    private static final int HUNG_AFTER_PERIODS = 6;

    /** After this, a disk that hangs while its pool opens no longer keeps the whole agent unready. */
    private static final Duration OPENING_PATIENCE = Duration.ofMinutes(1);

    private final long startedNanos;
    private final Loop loop;
    private final PoolOpener opener;
    private final ReplicaKeeper replicas;
    private final Reporter reporter;
    private PoolAssignment assignment;
    private PoolReport.State state = PoolReport.State.OPENING;
    private String message = "";
    private @Nullable Pool pool;
    private Loop.Timer timer = Loop.Timer.NONE;
    private boolean busy;
    private int periodsUnanswered;
    private boolean hung;
    private @Nullable Runnable whenClosed;

    PoolKeeper(Loop loop, PoolOpener opener, ReplicaKeeper replicas, Reporter reporter, PoolAssignment assignment) {
        this.loop = loop;
        this.opener = opener;
        this.replicas = replicas;
        this.reporter = reporter;
        this.assignment = assignment;
        startedNanos = loop.nanoTime();
    }

    void start() {
        report();
        open();
    }

    /** An open pool stays open: it is the same pool under any path. */
    void update(PoolAssignment later) {
        assignment = later;
    }

    boolean opening() {
        return state == PoolReport.State.OPENING && loop.nanoTime() - startedNanos < OPENING_PATIENCE.toNanos();
    }

    /** Does not wait for a disk that is known to hang: a stopping agent serves no volume until the next one starts. */
    void close(Runnable closed) {
        boolean hanging = periodsUnanswered > 0 || (state == PoolReport.State.OPENING && !opening());
        whenClosed = hanging ? () -> {} : closed;
        if (hanging) {
            loop.execute(closed);
        }
        timer.cancel();
        reporter.pools.remove(assignment.getName());
        if (!busy) {
            release("its pool is closing");
        }
    }

    private void open() {
        busy = true;
        opener.open(
                new PoolOpener.Request(
                        assignment.getPath(),
                        assignment.getFileSizeBytes(),
                        Ids.parse(assignment.getPoolId()),
                        assignment.getWipe()),
                this::opened,
                this::refused);
    }

    private void opened(Pool opened) {
        busy = false;
        if (!replicas.poolOpened(opened)) {
            busy = true;
            opened.close(
                    () -> refused(assignment.getPath() + " is a copy of a pool that is already open on this node"));
            return;
        }
        pool = opened;
        if (whenClosed != null) {
            release("its pool is closing");
            return;
        }
        LOG.info(
                "pool {}: open at {}, with {} replicas",
                assignment.getName(),
                assignment.getPath(),
                opened.replicas().size());
        state = PoolReport.State.READY;
        message = "";
        opened.onFailure(cause -> loop.execute(() -> failed(cause)));
        watchUsage();
    }

    private void refused(String reason) {
        busy = false;
        if (whenClosed != null) {
            whenClosed.run();
            return;
        }
        if (!reason.equals(message)) {
            LOG.error("pool {}: {}", assignment.getName(), reason);
        }
        state = PoolReport.State.REFUSED;
        message = reason;
        report();
        timer = loop.schedule(REFUSED_RETRY, this::open);
    }

    private void failed(String cause) {
        if (pool == null) {
            return;
        }
        LOG.error("pool {}: failed: {}", assignment.getName(), cause);
        timer.cancel();
        state = PoolReport.State.FAILED;
        message = cause;
        report();
        release("its pool failed");
    }

    private void release(String reason) {
        Runnable released = () -> {
            busy = false;
            if (whenClosed != null) {
                whenClosed.run();
            }
        };
        Pool closing = pool;
        pool = null;
        busy = true;
        if (closing == null) {
            loop.execute(released);
        } else {
            replicas.poolClosing(closing, reason);
            closing.close(released);
        }
    }

    private void watchUsage() {
        if (pool != null) {
            boolean answered = pool.probe();
            // One late answer is no recovery.
            boolean prompt = answered && periodsUnanswered == 0;
            periodsUnanswered = answered ? 0 : periodsUnanswered + 1;
            hung = !prompt && (hung || periodsUnanswered >= HUNG_AFTER_PERIODS);
        }
        report();
        timer = loop.schedule(USAGE_PERIOD, this::watchUsage);
    }

    void measure(Readings readings) {
        if (pool != null) {
            String name = assignment.getName();
            readings.add(Metric.POOL_CAPACITY_BYTES, (double) pool.capacityBytes(), name);
            readings.add(Metric.POOL_USED_BYTES, (double) pool.usedBytes(), name);
            readings.add(Metric.POOL_SNAPSHOT_BYTES, (double) replicas.snapshotBytes(pool), name);
            replicas.report(readings, pool, name);
        }
    }

    void reportUsage() {
        if (pool != null) {
            report();
        }
    }

    private void report() {
        PoolReport.Builder report = PoolReport.newBuilder()
                .setName(assignment.getName())
                .setPoolId(assignment.getPoolId())
                .setState(state)
                .setMessage(message);
        if (pool != null) {
            report.setPoolId(pool.id().toString())
                    .setCapacityBytes(pool.capacityBytes())
                    .setUsedBytes(pool.usedBytes())
                    .setHung(hung)
                    .setSnapshotBytes(replicas.snapshotBytes(pool));
        }
        reporter.pools.put(assignment.getName(), report.build());
    }
}
