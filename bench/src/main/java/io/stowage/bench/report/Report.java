package io.stowage.bench.report;

import io.stowage.bench.Run;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;

/**
 * A finished benchmark. Each implementation is a record whose components are the fields of the JSON report, which
 * scripts rely on.
 */
public interface Report {
    static String now() {
        return Instant.now().truncatedTo(ChronoUnit.SECONDS).toString();
    }

    String finishedAt();

    List<? extends Run<?>> runs();

    Summary summary();

    /** Inline SVG, for the page. */
    String charts();

    default List<String> failures() {
        return runs().stream()
                .filter(run -> run.failure() != null)
                .map(run -> "No result for " + run.name() + ": " + run.failure())
                .toList();
    }

    default boolean complete() {
        return failures().isEmpty();
    }
}
