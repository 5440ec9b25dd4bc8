package io.stowage.operator.planner.placement;

import io.stowage.crds.Obstacle;
import io.stowage.crds.Obstacle.Cause;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** Why a replica has no pool, for people and for programs. */
public record Shortfall(String text, List<Obstacle> obstacles) {
    public static final Shortfall NONE = new Shortfall("", List.of());

    private static final int POOLS_EXPLAINED_MAX = 6;

    public static Shortfall of(Cause cause, String text) {
        return new Shortfall(text, List.of(Obstacle.of(cause)));
    }

    /** Names the first few pools, each with what it lacks. */
    public static Shortfall of(List<PoolRefusal> refusals) {
        List<PoolRefusal> named = refusals.stream().limit(POOLS_EXPLAINED_MAX).toList();
        int unnamed = refusals.size() - named.size();
        return new Shortfall(
                named.stream()
                                .map(refusal -> "pool " + refusal.pool().name() + " " + refusal.why())
                                .collect(Collectors.joining("; "))
                        + (unnamed > 0 ? "; and " + unnamed + " more" : ""),
                named.stream()
                        .map(refusal -> Obstacle.at(refusal.cause(), refusal.pool()))
                        .toList());
    }

    public boolean isEmpty() {
        return text.isEmpty();
    }

    Optional<String> ifAny() {
        return isEmpty() ? Optional.empty() : Optional.of(text);
    }

    Shortfall after(String introduction) {
        return new Shortfall(introduction + text, obstacles);
    }
}
