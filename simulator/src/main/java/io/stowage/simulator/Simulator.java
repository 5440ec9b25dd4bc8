package io.stowage.simulator;

import io.stowage.simulator.scenarios.Trap;
import io.stowage.simulator.trace.EngineLog;
import io.stowage.simulator.world.Fault;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Runs seeds, and prints each failure and the counts. Arguments: the first seed, how many, and options. */
public final class Simulator {
    private static final String USAGE =
            "usage: scripts/simulate FIRST_SEED [COUNT] [--trace] [--stop] [--parity] [--shared] [FAULT... | TRAP]";

    private static final int PROGRESS_SEEDS = 250;

    private Simulator() {}

    public static void main(String[] arguments) {
        List<String> numbers = new ArrayList<>(List.of(arguments));
        boolean trace = numbers.remove("--trace");
        boolean stop = numbers.remove("--stop");
        List<Fault> focus = new ArrayList<>();
        for (Fault fault : Fault.values()) {
            while (numbers.remove(fault.name())) {
                focus.add(fault);
            }
        }
        Trap trap = null;
        for (Trap each : Trap.values()) {
            trap = numbers.remove(each.name()) ? each : trap;
        }
        SeedRunner runner = new SeedRunner(focus, trap, numbers.remove("--parity"), numbers.remove("--shared"));
        if (numbers.isEmpty() || numbers.size() > 2 || !numbers.stream().allMatch(text -> text.matches("\\d{1,18}"))) {
            System.err.println(USAGE);
            System.exit(2);
        }
        EngineLog.silenceLibraries();
        long first = Long.parseLong(numbers.getFirst());
        long count = numbers.size() == 2 ? Long.parseLong(numbers.getLast()) : 1;
        for (long seed = first; seed < first + count && !(stop && !runner.failures.isEmpty()); seed++) {
            Throwable failure = runner.run(seed, trace ? System.out::println : null);
            if (runner.seeds() % PROGRESS_SEEDS == 0) {
                System.out.println(runner.summary());
            }
            if (failure != null) {
                System.out.println(runner.failures.getLast());
                if (trace) {
                    Arrays.stream(failure.getStackTrace()).forEach(frame -> System.out.println("    at " + frame));
                }
            }
        }
        System.out.println(runner);
        System.exit(runner.failures.isEmpty() ? 0 : 1);
    }
}
