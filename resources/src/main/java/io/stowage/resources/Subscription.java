package io.stowage.resources;

/** Ends a watch. */
public interface Subscription extends AutoCloseable {
    @Override
    void close();
}
