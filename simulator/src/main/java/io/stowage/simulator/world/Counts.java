package io.stowage.simulator.world;

import java.util.EnumMap;
import java.util.EnumSet;
import java.util.Map;

/** How often each of an enum's values has occurred. */
public final class Counts<E extends Enum<E>> {
    private final Map<E, Long> counts;

    public Counts(Class<E> type) {
        counts = new EnumMap<>(type);
        EnumSet.allOf(type).forEach(value -> counts.put(value, 0L));
    }

    public void add(E value) {
        counts.merge(value, 1L, Long::sum);
    }

    public void addAll(Counts<E> other) {
        other.counts.forEach((value, count) -> counts.merge(value, count, Long::sum));
    }

    public long of(E value) {
        return counts.getOrDefault(value, 0L);
    }

    @Override
    public String toString() {
        StringBuilder text = new StringBuilder();
        counts.forEach((value, count) -> text.append("%,12d %s%n".formatted(count, value)));
        return text.toString();
    }
}
