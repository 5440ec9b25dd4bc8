package io.stowage.bench.report;

import io.stowage.bench.Job;
import java.util.List;

/**
 * Figures that others published for {@link Job#PUBLISHED}. Nothing here was measured by this program.
 *
 * @param mbPerSecond at 1, 2 and 3 replicas
 */
public record PublishedSpeeds(String name, List<Double> mbPerSecond) {
    static final List<PublishedSpeeds> ALL = List.of(
            new PublishedSpeeds("Mayastor", List.of(96.0, 75.0, 67.0)),
            new PublishedSpeeds("cStor", List.of(7.4, 7.2, 6.8)));

    static final String CAVEAT = "MB/s published for OpenEBS, from other hardware, so only a rough guide. We take them"
            + " to count one direction, as fio prints it: compare with read or write, not their sum.";

    double share(int replicas) {
        return mbPerSecond.get(replicas - 1) / mbPerSecond.getFirst();
    }
}
