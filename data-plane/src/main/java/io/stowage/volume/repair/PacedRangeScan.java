package io.stowage.volume.repair;

import static io.stowage.store.StoredReplica.GRANULE_BYTES;

import io.stowage.loop.Countdown;
import io.stowage.loop.Invariant;
import io.stowage.loop.Scope;
import io.stowage.memory.Budget;
import java.time.Duration;
import java.util.function.Supplier;
import org.roaringbitmap.RoaringBitmap;

/**
 * Runs background work over a set of granules, in order, up to a megabyte a step. It keeps to a {@link Pace}, and takes
 * each step's memory from the agent's budget.
 */
public final class PacedRangeScan {
    static final int STEP_GRANULES_MAX = 16;
    /** A step's range is chosen only once it has its memory, so each step takes enough for the longest range. */
    private static final int STEP_BYTES_MAX = STEP_GRANULES_MAX * GRANULE_BYTES;

    /** The work on one range. */
    public interface Step {
        void run(long start, long end, Runnable done);
    }

    private final Supplier<Pace.Limits> limits;
    private final Scope scope;
    private final BusyTime application;
    private final Budget.Account memory;
    private final Runnable releaseMemory;
    private final Pace.Kind kind;
    private final Pace pace;
    private final RoaringBitmap remaining;
    private final long sizeBytes;
    private final Step step;
    private final Runnable finished;
    /** Steps that run, or wait for their memory. */
    private int running;

    private boolean stopped;

    // The present burst of work.
    private long startNanos;
    private long busyNanosAtStart;
    private int steps;
    private long bytes;

    /** The scan removes granules from {@code remaining} as it starts on them. The caller may remove some too. */
    PacedRangeScan(
            Scope scope,
            BusyTime application,
            Budget budget,
            Pace.Kind kind,
            Supplier<Pace.Limits> limits,
            RoaringBitmap remaining,
            long sizeBytes,
            Step step,
            Runnable finished) {
        this.scope = scope;
        this.application = application;
        this.limits = limits;
        this.memory = budget.newAccount(scope);
        this.releaseMemory = memory::close;
        this.kind = kind;
        this.pace = new Pace(application.busy() && kind != Pace.Kind.REVERT);
        this.remaining = remaining;
        this.sizeBytes = sizeBytes;
        this.step = step;
        this.finished = finished;
    }

    public void start() {
        scope.addCleanup(releaseMemory);
        beginBurst();
    }

    void stop() {
        stopped = true;
        scope.removeCleanup(releaseMemory);
        releaseMemory.run();
    }

    /** Takes the run that starts at the granule out of the set, up to the limit, and returns where it ends. */
    static long takeRun(RoaringBitmap granules, long first, long limit) {
        long end = first + 1;
        while (end < limit && end - first < STEP_GRANULES_MAX && granules.contains((int) end)) {
            end++;
        }
        granules.remove(first, end);
        return end;
    }

    private void beginBurst() {
        startNanos = scope.nanoTime();
        busyNanosAtStart = application.nanos();
        steps = 0;
        bytes = 0;
        advance();
    }

    private void advance() {
        while (!stopped && !remaining.isEmpty() && running < pace.steps() && mayGoOn()) {
            running++;
            steps++;
            if (!memory.tryTake(STEP_BYTES_MAX)) {
                memory.take(STEP_BYTES_MAX, () -> scope.execute(this::startStep));
                return;
            }
            startStep();
        }
        if (stopped || running > 0) {
            return;
        }
        if (remaining.isEmpty()) {
            stop();
            finished.run();
        } else {
            rest();
        }
    }

    private boolean mayGoOn() {
        return pace.mayGoOn(limits.get(), steps, bytes, scope.nanoTime() - startNanos, applicationSeen());
    }

    private void startStep() {
        if (stopped || remaining.isEmpty()) {
            endStep();
            return;
        }
        Countdown runs = new Countdown(() -> scope.execute(this::endStep));
        // A rebuild fills its step with several runs, so that scattered blocks share their round trips.
        long room = STEP_GRANULES_MAX;
        do {
            long first = remaining.first();
            long limit = takeRun(remaining, first, first + room);
            room -= limit - first;
            long end = Math.min(limit * GRANULE_BYTES, sizeBytes);
            bytes += end - first * GRANULE_BYTES;
            step.run(first * GRANULE_BYTES, end, runs.step());
        } while (kind == Pace.Kind.REBUILD && !stopped && !remaining.isEmpty() && nextRunFits(room));
        runs.start();
    }

    /** A long run is left whole for the next step, so that sequential data is read and written in full megabytes. */
    private boolean nextRunFits(long room) {
        long first = remaining.first();
        return room > 0 && !remaining.contains(first, first + room + 1);
    }

    private void endStep() {
        Invariant.check(running > 0, "each step of a scan ends once");
        running--;
        memory.giveBack(STEP_BYTES_MAX);
        advance();
    }

    private void rest() {
        long fromNanos = scope.nanoTime();
        long busyNanos = application.nanos();
        long nanos = pace.restNanos(limits.get(), bytes, fromNanos - startNanos, applicationSeen());
        scope.schedule(Duration.ofNanos(nanos), () -> {
            pace.rested(scope.nanoTime() - fromNanos, kind == Pace.Kind.REVERT ? 0 : application.nanos() - busyNanos);
            beginBurst();
        });
    }

    private boolean applicationSeen() {
        return kind != Pace.Kind.REVERT && (application.busy() || application.nanos() != busyNanosAtStart);
    }
}
