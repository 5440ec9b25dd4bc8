package io.stowage.operator.planner;

import io.fabric8.kubernetes.api.model.Condition;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** Builds a list of conditions. Each keeps its transition time until its status changes. */
final class Conditions {
    private final List<Condition> before;
    private final List<Condition> after = new ArrayList<>();
    private final long generation;
    private final Instant now;

    Conditions(List<Condition> before, long generation, Instant now) {
        this.before = before;
        this.generation = generation;
        this.now = now;
    }

    /** Returns whether the condition's status or message has changed. */
    boolean set(String type, boolean truth, String reason, String message) {
        String status = truth ? "True" : "False";
        Optional<Condition> old = before.stream()
                .filter(condition -> type.equals(condition.getType()) && status.equals(condition.getStatus()))
                .findFirst();
        String since = old.map(Condition::getLastTransitionTime).orElseGet(() -> timestamp(now));
        after.add(new Condition(since, message, generation, reason, status, type));
        return old.filter(condition -> message.equals(Objects.requireNonNullElse(condition.getMessage(), "")))
                .isEmpty();
    }

    List<Condition> list() {
        return after;
    }

    static String timestamp(Instant time) {
        return time.truncatedTo(ChronoUnit.SECONDS).toString();
    }
}
