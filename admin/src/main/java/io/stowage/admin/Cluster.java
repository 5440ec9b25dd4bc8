package io.stowage.admin;

import io.stowage.resources.ResourceStore;

/** A local cluster or a Kubernetes one. Its checks throw a {@code UserError} that says what to do. */
public interface Cluster extends AutoCloseable {
    ResourceStore store();

    /** Refuses a change that nothing would carry out now, where that can be known. */
    void requireControlPlane();

    /** Refuses a node that cannot serve a volume. */
    void requireNode(String node);

    @Override
    void close();
}
