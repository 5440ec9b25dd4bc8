package io.stowage.node;

import io.stowage.loop.Invariant;
import io.stowage.loop.Loop;
import io.stowage.metrics.Metric;
import io.stowage.metrics.Readings;
import io.stowage.protocol.v1.PoolAssignment;
import io.stowage.protocol.v1.PoolReport;
import io.stowage.store.Pool;
import io.stowage.store.PoolOpener;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps one assigned pool open, and reports on it. A pool that has failed stays closed until the agent restarts. A pool
 * whose disk hangs is only reported, since the disk may come back.
 */
final class PoolKeeper {
    private static final Logger LOG = LoggerFactory.getLogger(PoolKeeper.class);
    private static final Duration RETRY_AFTER_REFUSAL = Duration.ofSeconds(2);
    private static final Duration PROBE_PERIOD = Duration.ofSeconds(10);
    /** A probe also measures the disk and its host, and by then it has as a rule been answered. */
    private static final Duration REPORT_AFTER_PROBE = Duration.ofSeconds(1);
    /** After this, a disk that hangs while its pool opens no longer keeps the whole agent unready. */
    private static final Duration OPENING_WAIT_MAX = Duration.ofMinutes(1);

    private static final String CLOSING = "its pool is closing";

    private sealed interface State {
        /** The first attempt to open the pool is running. */
        record Opening() implements State {}

        /** The last attempt was refused, and a timer will start the next. */
        record Refused() implements State {}

        record Retrying(String lastRefusal) implements State {}

        record Open(Pool pool) implements State {}

        /** The pool has failed, and the store is closing it. */
        record Failing() implements State {}

        record Failed() implements State {}

        /** The pool is no longer wanted. The callback runs once the store has let go of its disk. */
        record Closing(Runnable closed) implements State {}
    }

    private final long startedNanos;
    private final Loop loop;
    private final PoolOpener opener;
    private final ReplicaKeeper replicas;
    private final ReportTable<PoolReport> reports;
    private final HangDetector hangs = new HangDetector();
    private final PoolGrowth growth = new PoolGrowth(this::reportUsage);
    private PoolAssignment assignment;
    private long hostRoomBytes;
    private State state = new State.Opening();
    private Loop.Timer timer = Loop.Timer.NONE;

    PoolKeeper(
            Loop loop,
            PoolOpener opener,
            ReplicaKeeper replicas,
            ReportTable<PoolReport> reports,
            PoolAssignment assignment) {
        this.loop = loop;
        this.opener = opener;
        this.replicas = replicas;
        this.reports = reports;
        this.assignment = assignment;
        startedNanos = loop.nanoTime();
    }

    void start() {
        report(PoolReport.State.OPENING, "");
        open();
    }

    /** An open pool grows to a larger size. It stays open, since it is the same pool under any path. */
    void update(PoolAssignment later) {
        assignment = later;
        if (state instanceof State.Open(Pool pool)) {
            growth.follow(pool, assignment);
        }
    }

    /** Whether readiness should wait for this pool. */
    boolean opening() {
        return state instanceof State.Opening && loop.nanoTime() - startedNanos < OPENING_WAIT_MAX.toNanos();
    }

    /** Does not wait for a disk that seems to hang, since the node serves no volume until the next agent starts. */
    void close(Runnable closed) {
        Invariant.check(!(state instanceof State.Closing), "a pool was closed twice");
        boolean hanging = hangs.missedLastProbe() || (state instanceof State.Opening && !opening());
        State before = state;
        state = new State.Closing(hanging ? () -> {} : closed);
        if (hanging) {
            loop.execute(closed);
        }
        timer.cancel();
        reports.remove(assignment.getName());
        switch (before) {
            case State.Open(Pool pool) -> release(pool, CLOSING);
            case State.Refused _, State.Failed _ -> loop.execute(this::released);
            case State.Opening _, State.Retrying _, State.Failing _, State.Closing _ -> {
                // The store is still at work, and its callback continues the closing.
            }
        }
    }

    private void open() {
        opener.open(
                new PoolOpener.Request(
                        assignment.getPath(),
                        assignment.getFileSizeBytes(),
                        Ids.parse(assignment.getPoolId()),
                        assignment.getWipe()),
                this::opened,
                this::refused);
    }

    private void opened(Pool pool) {
        Invariant.check(!(state instanceof State.Open), "a pool was opened twice");
        if (!replicas.poolOpened(pool)) {
            pool.close(() -> refused(assignment.getPath() + " is a copy of a pool that is already open on this node"));
            return;
        }
        if (state instanceof State.Closing) {
            release(pool, CLOSING);
            return;
        }
        LOG.info(
                "pool {}: open at {}, with {} replicas",
                assignment.getName(),
                assignment.getPath(),
                pool.replicas().size());
        state = new State.Open(pool);
        pool.onFailure(cause -> loop.execute(() -> failed(cause)));
        probe(pool);
        reportUsage();
    }

    private void refused(String reason) {
        if (state instanceof State.Closing(Runnable closed)) {
            closed.run();
            return;
        }
        if (!state.equals(new State.Retrying(reason))) {
            LOG.error("pool {}: {}", assignment.getName(), reason);
        }
        state = new State.Refused();
        report(PoolReport.State.REFUSED, reason);
        timer = loop.schedule(RETRY_AFTER_REFUSAL, () -> {
            state = new State.Retrying(reason);
            open();
        });
    }

    private void failed(String cause) {
        if (state instanceof State.Open(Pool pool)) {
            LOG.error("pool {}: failed: {}", assignment.getName(), cause);
            timer.cancel();
            report(PoolReport.State.FAILED, cause);
            state = new State.Failing();
            release(pool, "its pool failed");
        }
    }

    private void release(Pool pool, String reason) {
        replicas.poolClosing(pool, reason);
        pool.close(this::released);
    }

    private void released() {
        if (state instanceof State.Closing(Runnable closed)) {
            closed.run();
        } else {
            Invariant.check(state instanceof State.Failing, "a pool closed that had neither failed nor been removed");
            state = new State.Failed();
        }
    }

    private void probe(Pool pool) {
        hangs.probed(pool.probe());
        replicas.checkSnapshotSizes(pool);
        growth.follow(pool, assignment);
        timer = loop.schedule(REPORT_AFTER_PROBE, () -> {
            reportUsage();
            timer = loop.schedule(PROBE_PERIOD.minus(REPORT_AFTER_PROBE), () -> probe(pool));
        });
    }

    void measure(Readings readings) {
        if (state instanceof State.Open(Pool pool)) {
            String name = assignment.getName();
            readings.add(Metric.POOL_CAPACITY_BYTES, (double) pool.capacityBytes(), name);
            readings.add(Metric.POOL_USED_BYTES, (double) pool.usedBytes(), name);
            readings.add(Metric.POOL_FREE_BYTES, (double) pool.freeBytes(), name);
            readings.add(Metric.POOL_SNAPSHOT_BYTES, (double) replicas.snapshotBytes(pool), name);
            replicas.measure(readings, pool, name);
        }
    }

    void reportUsage() {
        if (state instanceof State.Open) {
            report(PoolReport.State.READY, "");
        }
    }

    private void report(PoolReport.State reported, String message) {
        PoolReport.Builder report = PoolReport.newBuilder()
                .setName(assignment.getName())
                .setPoolId(assignment.getPoolId())
                .setState(reported)
                .setMessage(message);
        if (state instanceof State.Open(Pool pool)) {
            report.setPoolId(pool.id().toString())
                    .setCapacityBytes(pool.capacityBytes())
                    .setUsedBytes(pool.usedBytes())
                    .setHung(hangs.hung())
                    .setFileSizeBytes(growth.reachedBytes())
                    .setGrowthError(growth.error())
                    .setSnapshotBytes(replicas.snapshotBytes(pool));
            addHostSpace(report, pool);
            if (pool.freeBytes() < pool.capacityBytes() - pool.usedBytes()) {
                report.setHostFreeBytes(Math.max(0, pool.freeBytes()));
            }
        }
        reports.put(assignment.getName(), report.build());
    }

    /** A host's free space changes all the time, and each new figure is a write to the control plane. */
    private void addHostSpace(PoolReport.Builder report, Pool pool) {
        long sizeBytes = pool.hostSizeBytes();
        long roomBytes = Math.min(sizeBytes, Math.min(sizeBytes, pool.hostFreeBytes()) + pool.usedBytes());
        if (Math.abs(roomBytes - hostRoomBytes) > sizeBytes / 100) {
            hostRoomBytes = roomBytes;
        }
        report.setHostSizeBytes(sizeBytes).setHostRoomBytes(hostRoomBytes);
    }
}
