package io.stowage.simulator;

import static io.stowage.simulator.world.Scheduler.SECOND;

import io.stowage.simulator.scenarios.Simulation;
import io.stowage.simulator.scenarios.Trap;
import io.stowage.simulator.trace.EngineLog;
import io.stowage.simulator.world.Counts;
import io.stowage.simulator.world.Coverage;
import io.stowage.simulator.world.Fault;
import io.stowage.simulator.world.Invariant;
import io.stowage.simulator.world.World;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Runs seeds, and adds up what they injected, covered and violated. */
final class SeedRunner {
    final Counts<Fault> faults = new Counts<>(Fault.class);
    final Counts<Coverage> coverage = new Counts<>(Coverage.class);
    final List<String> failures = new ArrayList<>();

    private final List<Fault> focus;
    private final @Nullable Trap trap;
    private final boolean parity;
    private final boolean shared;
    private long seeds;
    private long steps;
    private long nanos;
    private long fingerprint;

    /**
     * With a trap, each seed runs that script. Otherwise it injects the faults in the focus, or any if that is empty.
     */
    SeedRunner(List<Fault> focus, @Nullable Trap trap) {
        this(focus, trap, false, false);
    }

    /** The same, and with parity or shared volumes if asked. */
    SeedRunner(List<Fault> focus, @Nullable Trap trap, boolean parity, boolean shared) {
        this.shared = shared;
        this.parity = parity;
        this.focus = focus;
        this.trap = trap;
    }

    long seeds() {
        return seeds;
    }

    /** Returns what was thrown, or null. */
    @Nullable
    Throwable run(long seed, @Nullable Consumer<String> trace) {
        World world = new World(seed, trace);
        Throwable failure = null;
        try (EngineLog _ = new EngineLog(trace == null ? null : world)) {
            if (trap == null) {
                new Simulation(world, focus, parity, shared).run();
            } else {
                trap.run(world);
            }
        } catch (RuntimeException | AssertionError | StackOverflowError e) {
            failure = e;
            String what = e instanceof Invariant.Violation
                    ? e.getMessage()
                    : Invariant.NO_CRASH + ": " + e + " at "
                            + Arrays.stream(e.getStackTrace()).limit(3).toList();
            failures.add("seed %d fails at %.6f s: %s".formatted(seed, world.now() / 1e9, what));
        }
        seeds++;
        steps += world.scheduler.steps();
        nanos += world.now();
        fingerprint = 31 * fingerprint + world.fingerprint();
        faults.addAll(world.faults);
        coverage.addAll(world.coverage);
        return failure;
    }

    @Override
    public String toString() {
        return "Injected:\n" + faults + "Seen:\n" + coverage + summary();
    }

    String summary() {
        return "%,d seeds, %,d failed; %,d steps in %,d simulated minutes; fingerprint %016x"
                .formatted(seeds, failures.size(), steps, nanos / SECOND / 60, fingerprint);
    }
}
