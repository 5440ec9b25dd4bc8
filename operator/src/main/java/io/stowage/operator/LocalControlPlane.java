package io.stowage.operator;

import io.stowage.operator.backup.BackupController;
import io.stowage.operator.backup.ClaimSource;
import io.stowage.operator.gateway.GatewayServer;
import io.stowage.operator.planner.PlannerDriver;
import io.stowage.operator.planner.Wakeups;
import io.stowage.operator.tls.Issuer;
import io.stowage.operator.work.SteadyClock;
import io.stowage.operator.work.WorkQueue;
import io.stowage.operator.work.Workers;
import io.stowage.resources.ResourceStore;
import io.stowage.resources.local.DirectoryStore;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The planner and the gateway over a directory of resources: the control plane of a cluster without Kubernetes. */
public final class LocalControlPlane implements AutoCloseable {
    private static final int PLANNER_THREADS = 4;

    private final DirectoryStore store;
    private final GatewayServer gateway;
    private final Workers planners;
    private final BackupController backups;

    private LocalControlPlane(DirectoryStore store, GatewayServer gateway, Workers planners) {
        this.store = store;
        this.gateway = gateway;
        this.planners = planners;
        this.backups = BackupController.start(store, ClaimSource.NONE);
    }

    /**
     * Returns once agents can connect. Its threads do not keep the process alive.
     *
     * @throws UncheckedIOException if it cannot listen
     * @throws StoreException if it cannot use the directory
     */
    public static LocalControlPlane start(Path resourcesDir, InetSocketAddress listen, @Nullable Issuer issuer) {
        DirectoryStore store = DirectoryStore.open(resourcesDir);
        try {
            WorkQueue queue = new WorkQueue(SteadyClock.SYSTEM);
            PlannerDriver planner =
                    PlannerDriver.start(store, InstantSource.system(), UUID::randomUUID, Wakeups.into(queue));
            GatewayServer gateway = GatewayServer.start(store, listen, issuer, (_, _) -> {});
            return new LocalControlPlane(
                    store, gateway, new Workers("planner", PLANNER_THREADS, queue, planner::reconcile));
        } catch (RuntimeException e) {
            store.close();
            throw e;
        }
    }

    public ResourceStore store() {
        return store;
    }

    @Override
    public void close() {
        backups.close();
        planners.close();
        gateway.close();
        store.close();
    }
}
