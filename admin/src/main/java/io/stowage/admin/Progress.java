package io.stowage.admin;

/** Hears what long work is doing now, to show it to whoever waits. */
public interface Progress extends AutoCloseable {
    static Progress silent() {
        return _ -> {};
    }

    /** Replaces the last text. It may be called for every I/O, so it must be cheap. */
    void update(String text);

    /** Takes the last text away, so that other output can follow. The object stays usable. */
    @Override
    default void close() {}
}
