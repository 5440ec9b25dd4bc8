package io.stowage.node;

import io.stowage.loop.Loop;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.SequencedSet;
import java.util.function.Consumer;

/**
 * Lets a node's replicas take turns to report a raised generation. A busy replica raises it every second, and each
 * report is a write to the control plane.
 */
final class GenerationReports {
    private static final Duration INTERVAL = Duration.ofSeconds(3);

    private final Loop loop;
    private final Consumer<String> report;
    private final SequencedSet<String> waiting = new LinkedHashSet<>();
    private boolean resting;

    /** The consumer reports the replica with that id as it is then. */
    GenerationReports(Loop loop, Consumer<String> report) {
        this.loop = loop;
        this.report = report;
    }

    void raised(String replicaId) {
        waiting.add(replicaId);
        if (!resting) {
            reportNext();
        }
    }

    private void reportNext() {
        resting = !waiting.isEmpty();
        if (resting) {
            report.accept(waiting.removeFirst());
            loop.schedule(INTERVAL, this::reportNext);
        }
    }
}
