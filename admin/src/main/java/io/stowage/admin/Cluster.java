package io.stowage.admin;

import io.stowage.resources.ResourceStore;

/** A local cluster or a Kubernetes one. Its checks throw a {@code UserError} that says what to do. */
public interface Cluster extends AutoCloseable {
    ResourceStore store();

    /** Fails if the control plane is known to be down, since nothing would carry out a change. */
    void requireControlPlane();

    /** Refuses a node that cannot serve a volume. */
    void requireNode(String node);

    @Override
    void close();
}
