package io.stowage.volume;

import static io.stowage.store.StoredReplica.GRANULE_BYTES;

import io.stowage.memory.AgentMemory;
import io.stowage.memory.Budget;
import java.time.Duration;
import org.roaringbitmap.RoaringBitmap;

/** Background work on a set of granules, in order, up to a megabyte a step, at a {@link Pace} and within the budget. */
final class Walk {
    static final int STEP_GRANULES_MAX = 16;
    /** Each step takes the memory of the longest, since others may shorten its run while it waits. */
    private static final int STEP_BYTES_MAX = STEP_GRANULES_MAX * GRANULE_BYTES;

    interface Step {
        void run(long start, long end, Runnable done);
    }

    private final Incarnation incarnation;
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

    private boolean over;

    // The present spell of work.
    private long startNanos;
    private long busyNanosAtStart;
    private int steps;
    private long bytes;

    /** Takes granules out of the set as it starts on them. Others may take some out too. */
    Walk(
            Incarnation incarnation,
            Pace.Kind kind,
            RoaringBitmap remaining,
            long sizeBytes,
            Step step,
            Runnable finished) {
        this.incarnation = incarnation;
        this.scope = incarnation.scope;
        this.application = incarnation.target.busyTime;
        this.memory = budgetFor(kind, incarnation.target.ports.memory()).newAccount();
        this.releaseMemory = memory::close;
        this.kind = kind;
        this.pace = new Pace(application.busy() && kind != Pace.Kind.REVERT);
        this.remaining = remaining;
        this.sizeBytes = sizeBytes;
        this.step = step;
        this.finished = finished;
    }

    /** A scrub or a revert may wait for a rebuild, as a command may, so it must not hold the memory of rebuilds. */
    private static Budget budgetFor(Pace.Kind kind, AgentMemory memory) {
        return switch (kind) {
            case SWEEP, REBUILD -> memory.repair();
            case SCRUB, REVERT -> memory.commands();
        };
    }

    void start() {
        scope.atEnd.add(releaseMemory);
        beginSpell();
    }

    void stop() {
        over = true;
        scope.atEnd.remove(releaseMemory);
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

    private void beginSpell() {
        startNanos = scope.nanoTime();
        busyNanosAtStart = application.nanos();
        steps = 0;
        bytes = 0;
        advance();
    }

    private void advance() {
        while (!over && !remaining.isEmpty() && running < pace.steps() && mayGoOn()) {
            running++;
            steps++;
            if (!memory.tryTake(STEP_BYTES_MAX)) {
                memory.take(STEP_BYTES_MAX, () -> scope.execute(this::startStep));
                return;
            }
            startStep();
        }
        if (over || running > 0) {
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
        return pace.mayGoOn(terms(), steps, bytes, scope.nanoTime() - startNanos, applicationSeen());
    }

    private void startStep() {
        if (over || remaining.isEmpty()) {
            endStep();
            return;
        }
        long first = remaining.first();
        long start = first * GRANULE_BYTES;
        long end = Math.min(takeRun(remaining, first, Long.MAX_VALUE) * GRANULE_BYTES, sizeBytes);
        bytes += end - start;
        step.run(start, end, () -> scope.execute(this::endStep));
    }

    private void endStep() {
        running--;
        memory.giveBack(STEP_BYTES_MAX);
        advance();
    }

    private void rest() {
        long fromNanos = scope.nanoTime();
        long busyNanos = application.nanos();
        long nanos = pace.restNanos(terms(), bytes, fromNanos - startNanos, applicationSeen());
        scope.schedule(Duration.ofNanos(nanos), () -> {
            pace.rested(scope.nanoTime() - fromNanos, kind == Pace.Kind.REVERT ? 0 : application.nanos() - busyNanos);
            beginSpell();
        });
    }

    private boolean applicationSeen() {
        return kind != Pace.Kind.REVERT && (application.busy() || application.nanos() != busyNanosAtStart);
    }

    private Pace.Terms terms() {
        return kind == Pace.Kind.REBUILD
                ? new Pace.Terms(
                        incarnation.target.assignment().getRebuildBytesPerSecondMax(),
                        incarnation.replicas.inSync().size() == 1)
                : Pace.Terms.USUAL;
    }
}
