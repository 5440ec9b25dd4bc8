package io.stowage.resources;

/**
 * Receives changes: one call at a time for each watch, in order for each name, possibly late, and possibly without the
 * versions in between. A watch survives lost connections. A watcher must not block or call the store.
 */
public interface Watcher<T> {
    /** The resource was created or changed, or replaced by another of that name. */
    void changed(T value);

    void removed(String name);
}
