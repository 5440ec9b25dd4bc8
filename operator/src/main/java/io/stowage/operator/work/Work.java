package io.stowage.operator.work;

import java.util.Comparator;

/** One item of a {@link WorkQueue}. Of the items that are due, earlier kinds are served first. */
public record Work(Kind kind, String name) implements Comparable<Work> {
    private static final Comparator<Work> ORDER =
            Comparator.comparing(Work::kind).thenComparing(Work::name);

    /** The kind of resource that the name refers to. */
    public enum Kind {
        NODE,
        POOL,
        VOLUME,
        SNAPSHOT
    }

    public static Work node(String name) {
        return new Work(Kind.NODE, name);
    }

    public static Work pool(String name) {
        return new Work(Kind.POOL, name);
    }

    public static Work volume(String name) {
        return new Work(Kind.VOLUME, name);
    }

    public static Work snapshot(String name) {
        return new Work(Kind.SNAPSHOT, name);
    }

    @Override
    public int compareTo(Work other) {
        return ORDER.compare(this, other);
    }
}
