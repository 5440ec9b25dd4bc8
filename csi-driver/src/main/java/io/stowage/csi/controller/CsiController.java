package io.stowage.csi.controller;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.grpc.BindableService;
import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolume;
import io.stowage.csi.Endpoints;
import io.stowage.csi.IdentityService;
import io.stowage.csi.PeriodicTask;
import io.stowage.csi.metadata.SnapshotMetadataService;
import io.stowage.resources.ResourceStore;
import io.stowage.resources.SnapshotRanges;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;

/** The running controller. */
public final class CsiController implements AutoCloseable {
    /** The longest that a call waits for the planner before it says what it waits for. */
    private static final Duration WAIT_MAX = Duration.ofSeconds(45);

    private static final Duration SWEEP_PAUSE = Duration.ofSeconds(30);
    private static final Duration FAILURE_CHECK_PAUSE = Duration.ofSeconds(5);

    private final KubernetesCluster cluster;
    private final Endpoints endpoints;
    private final Path socket;
    private final ForeignTopologies topologies;
    private final BindableService[] services;
    private final PeriodicTask sweeps;
    private final PeriodicTask failureChecks;

    /** Takes the client and the store. The API server need not be up. */
    public CsiController(KubernetesClient client, ResourceStore store, Endpoints endpoints, Path socket, String version)
            throws IOException {
        Watches<BlockVolume> volumes = new Watches<>(WAIT_MAX);
        Watches<BlockSnapshot> snapshots = new Watches<>(WAIT_MAX);
        cluster = new KubernetesCluster(client, store, volumes, snapshots);
        this.endpoints = endpoints;
        this.socket = socket;
        topologies = new ForeignTopologies(client, this::restartSidecars);
        services = new BindableService[] {
            new IdentityService(version, topologies::areAbsent),
            new ControllerService(cluster, volumes, snapshots),
            new GroupControllerService(cluster, snapshots),
            new SnapshotMetadataService(id -> Snapshotting.find(cluster, id), new SnapshotRanges(store)::list)
        };
        endpoints.serve(socket, services);
        sweeps = new PeriodicTask("abandoned-volumes", SWEEP_PAUSE, new AbandonedVolumes(cluster)::sweep);
        failureChecks =
                new PeriodicTask("failed-attachments", FAILURE_CHECK_PAUSE, new FailedAttachments(cluster)::sweep);
    }

    /** They ask for the driver's capabilities only as they start, and exit when they lose their connection. */
    private void restartSidecars() {
        try {
            endpoints.serve(socket, services);
        } catch (IOException e) {
            // The liveness probe finds that the socket is gone.
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        topologies.close();
        failureChecks.close();
        sweeps.close();
        cluster.close();
    }
}
