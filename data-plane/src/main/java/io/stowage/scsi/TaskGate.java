package io.stowage.scsi;

import static io.stowage.loop.Invariant.check;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.Consumer;

/** Runs commands on the medium concurrently, but an atomic or ORDERED one alone. The transport bounds the queue. */
final class TaskGate {
    private final Consumer<ScsiTask> runner;
    private final Queue<ScsiTask> waiting = new ArrayDeque<>();
    private int running;
    private boolean runningAlone;
    private boolean admitting;

    TaskGate(Consumer<ScsiTask> runner) {
        this.runner = runner;
    }

    void enter(ScsiTask task) {
        waiting.add(task);
        admit();
    }

    void leave() {
        check(running > 0, "only an admitted task leaves the gate");
        running--;
        runningAlone = false;
        admit();
    }

    private void admit() {
        if (admitting) {
            return;
        }
        admitting = true;
        while (!waiting.isEmpty() && (running == 0 || !(runningAlone || needsToBeAlone(waiting.element())))) {
            ScsiTask task = waiting.remove();
            running++;
            runningAlone = needsToBeAlone(task);
            task.admittedBy(this);
            runner.accept(task);
        }
        admitting = false;
    }

    private static boolean needsToBeAlone(ScsiTask task) {
        return task.ordered
                || task.operation == Operation.COMPARE_AND_WRITE
                || task.operation == Operation.ORWRITE
                || (task.operation != null && task.operation.changesReservations());
    }
}
