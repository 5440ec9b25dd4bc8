package io.stowage.store.check;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Collects problems, in bounded memory. */
final class Findings {
    private final Map<Problem.Kind, Long> counts = new EnumMap<>(Problem.Kind.class);
    private final List<Problem> problems = new ArrayList<>();
    private final List<String> notes = new ArrayList<>();

    void add(Problem.Kind kind, String message) {
        if (counts.merge(kind, 1L, Long::sum) <= CheckReport.LISTED_PER_KIND_MAX) {
            problems.add(new Problem(kind, message));
        }
    }

    void note(String sentence) {
        notes.add(sentence);
    }

    CheckReport report(CheckReport.@Nullable Summary summary) {
        List<Problem> sorted =
                problems.stream().sorted(Comparator.comparing(Problem::kind)).toList();
        return new CheckReport(summary, new EnumMap<>(counts), sorted, List.copyOf(notes));
    }

    /** Names neighbouring places. */
    static String blocks(long first, long count) {
        return count == 1 ? "block " + first : "blocks " + first + " to " + (first + count - 1);
    }
}
