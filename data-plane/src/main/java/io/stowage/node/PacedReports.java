package io.stowage.node;

import io.stowage.loop.Loop;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.SequencedSet;
import java.util.function.Consumer;

/**
 * Reports what keeps changing on a busy replica, its generation and the sizes of its snapshots, at a limited rate, one
 * replica after another. Each report is a write to the control plane.
 */
final class PacedReports {
    private static final Duration INTERVAL = Duration.ofSeconds(3);

    private final Loop loop;
    private final Consumer<String> report;
    private final SequencedSet<String> waiting = new LinkedHashSet<>();
    private boolean timerRunning;

    /** {@code report} takes a replica's id, and reports its present state. */
    PacedReports(Loop loop, Consumer<String> report) {
        this.loop = loop;
        this.report = report;
    }

    void changed(String replicaId) {
        waiting.add(replicaId);
        if (!timerRunning) {
            reportNext();
        }
    }

    private void reportNext() {
        timerRunning = !waiting.isEmpty();
        if (timerRunning) {
            report.accept(waiting.removeFirst());
            loop.schedule(INTERVAL, this::reportNext);
        }
    }
}
