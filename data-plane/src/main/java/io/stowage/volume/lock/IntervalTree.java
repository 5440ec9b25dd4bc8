package io.stowage.volume.lock;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Ranges that may overlap. Finding those that overlap a range takes time in their number, and in the logarithm of all.
 * It is a treap by start, in which each node knows the greatest end below it.
 */
final class IntervalTree<T> {
    private static final long SCATTER = 0x9E37_79B9_7F4A_7C15L;

    static final class Entry<T> {
        private final long start;
        private final long end;
        private final long number;
        private final long priority;
        private final T value;
        private long endMax;
        private @Nullable Entry<T> left;
        private @Nullable Entry<T> right;

        private Entry(long start, long end, long number, T value) {
            this.start = start;
            this.end = end;
            this.number = number;
            this.value = value;
            priority = number * SCATTER;
            endMax = end;
        }

        /** Rises with each entry that is added. */
        long number() {
            return number;
        }

        private boolean isBefore(Entry<T> other) {
            return start < other.start || (start == other.start && number < other.number);
        }

        private Entry<T> with(@Nullable Entry<T> newLeft, @Nullable Entry<T> newRight) {
            left = newLeft;
            right = newRight;
            endMax = Math.max(end, Math.max(left == null ? end : left.endMax, right == null ? end : right.endMax));
            return this;
        }
    }

    private @Nullable Entry<T> root;
    private long added;

    Entry<T> add(long start, long end, T value) {
        Entry<T> entry = new Entry<>(start, end, ++added, value);
        root = insert(root, entry);
        return entry;
    }

    private Entry<T> insert(@Nullable Entry<T> node, Entry<T> entry) {
        if (node == null) {
            return entry;
        }
        if (entry.isBefore(node)) {
            Entry<T> child = insert(node.left, entry);
            return child.priority > node.priority
                    ? child.with(child.left, node.with(child.right, node.right))
                    : node.with(child, node.right);
        }
        Entry<T> child = insert(node.right, entry);
        return child.priority > node.priority
                ? child.with(node.with(node.left, child.left), child.right)
                : node.with(node.left, child);
    }

    void remove(Entry<T> entry) {
        root = remove(root, entry);
    }

    private @Nullable Entry<T> remove(@Nullable Entry<T> node, Entry<T> entry) {
        if (node == null) {
            throw new AssertionError("broken invariant: only an entry of the tree is removed");
        }
        if (node.number == entry.number) {
            return join(node.left, node.right);
        }
        return entry.isBefore(node)
                ? node.with(remove(node.left, entry), node.right)
                : node.with(node.left, remove(node.right, entry));
    }

    private @Nullable Entry<T> join(@Nullable Entry<T> before, @Nullable Entry<T> after) {
        if (before == null || after == null) {
            return before == null ? after : before;
        }
        return before.priority > after.priority
                ? before.with(before.left, join(before.right, after))
                : after.with(join(before, after.left), after.right);
    }

    /** Adds the values whose ranges overlap this one to the list. */
    void findOverlaps(long start, long end, List<T> found) {
        findOverlaps(root, start, end, found);
    }

    private void findOverlaps(@Nullable Entry<T> top, long start, long end, List<T> found) {
        for (Entry<T> node = top; node != null && node.endMax > start; node = node.right) {
            findOverlaps(node.left, start, end, found);
            if (node.start >= end) {
                return;
            }
            if (node.end > start) {
                found.add(node.value);
            }
        }
    }
}
