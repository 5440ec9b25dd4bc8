package io.stowage.bench.images;

import io.grpc.StatusRuntimeException;
import io.stowage.admin.AgentClient;
import io.stowage.admin.Cluster;
import io.stowage.admin.ErrorKind;
import io.stowage.admin.KubernetesApi;
import io.stowage.admin.ProcessCluster;
import io.stowage.admin.UserError;
import io.stowage.admin.VolumeOperations;
import io.stowage.admin.Waiter;
import io.stowage.admin.images.NodeTunnel;
import io.stowage.bench.initiator.Initiator;
import io.stowage.bench.initiator.LunUrl;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.ReplicaStatus;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Map;

/** Attaches a volume, and logs in to it from this machine. */
record LunAccess(Cluster cluster, Waiter waiter) {
    static final int DEPTH = 8;
    static final int REQUEST_BYTES = 512 << 10;

    interface Transfer {
        void run(Initiator initiator) throws IOException, InterruptedException;
    }

    /** The volume stays attached. */
    void use(BlockVolume volume, String chosenNode, Transfer transfer) throws IOException, InterruptedException {
        String node = chosenNode.isEmpty() ? nodeWithReplica(volume) : chosenNode;
        if (cluster instanceof ProcessCluster local) {
            run(LunUrl.parse(local.attach(volume.name(), node, waiter), Map.of()), transfer);
            return;
        }
        VolumeOperations volumes = new VolumeOperations(cluster, waiter);
        try (var tunnel = new NodeTunnel(KubernetesApi.requireClient(cluster, "an image"), node, waiter.timeout())) {
            AgentClient agent = tunnel.agent(waiter.timeout());
            LunUrl there = LunUrl.parse(volumes.url(volumes.attach(volume.name(), node, false), agent), Map.of());
            run(
                    new LunUrl(
                            "127.0.0.1",
                            tunnel.forward(there.port()),
                            there.target(),
                            there.lun(),
                            there.initiatorChap(),
                            null,
                            false),
                    transfer);
        } catch (StatusRuntimeException e) {
            throw new UserError(
                    ErrorKind.UNAVAILABLE, "the agent on " + node + " does not answer: " + e.getMessage(), e);
        }
    }

    private void run(LunUrl url, Transfer transfer) throws IOException, InterruptedException {
        try (Initiator initiator = Initiator.connect(url, waiter.timeout());
                var _ = waiter.progress()) {
            transfer.run(initiator);
        } catch (UncheckedIOException e) {
            throw e.getCause();
        }
    }

    private static String nodeWithReplica(BlockVolume volume) {
        return volume.status().replicas().stream()
                .filter(replica -> replica.state() == ReplicaStatus.State.IN_SYNC)
                .map(ReplicaStatus::node)
                .findFirst()
                .orElseThrow(() -> new UserError(
                        ErrorKind.UNAVAILABLE, "volume " + volume.name() + " has no replica within reach"));
    }
}
