package io.stowage.cli.local;

import io.stowage.admin.Cluster;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.OptionalLong;
import java.util.function.Supplier;

/** Opens a local cluster anew when it has gained nodes, or has been destroyed and made again, while the page was open. */
public final class LocalClusterSource implements Supplier<Cluster>, AutoCloseable {
    private LocalCluster cluster;
    private OptionalLong controlPid;

    public LocalClusterSource(LocalCluster cluster) {
        this.cluster = cluster;
        controlPid = cluster.pid(LocalCluster.CONTROL);
    }

    @Override
    public synchronized Cluster get() {
        try {
            LocalCluster now = LocalCluster.open(cluster.dir());
            OptionalLong pid = now.pid(LocalCluster.CONTROL);
            if (!now.settings().equals(cluster.settings()) || !pid.equals(controlPid)) {
                // This only ends its watches, so an action that still uses it goes on.
                cluster.close();
                cluster = now;
                controlPid = pid;
            }
            return cluster;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public synchronized void close() {
        cluster.close();
    }
}
