package io.stowage.csi.controller;

import io.grpc.ManagedChannel;
import io.stowage.csi.Capabilities;
import io.stowage.csi.Endpoints;
import io.stowage.csi.v1.CapacityRange;
import io.stowage.csi.v1.ControllerExpandVolumeRequest;
import io.stowage.csi.v1.ControllerGrpc;
import io.stowage.csi.v1.ControllerModifyVolumeRequest;
import io.stowage.csi.v1.ControllerPublishVolumeRequest;
import io.stowage.csi.v1.ControllerUnpublishVolumeRequest;
import io.stowage.csi.v1.CreateSnapshotRequest;
import io.stowage.csi.v1.CreateVolumeRequest;
import io.stowage.csi.v1.DeleteSnapshotRequest;
import io.stowage.csi.v1.DeleteVolumeRequest;
import io.stowage.csi.v1.Snapshot;
import io.stowage.csi.v1.Volume;
import io.stowage.csi.v1.VolumeCapability;
import io.stowage.protocol.UnixSockets;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** The controller on its socket, in front of a {@link FakeCluster}. */
abstract class ControllerFixture {
    static final long GI = 1L << 30;

    final FakeCluster cluster = new FakeCluster();
    ControllerGrpc.ControllerBlockingStub controller;

    private final Endpoints endpoints = new Endpoints();
    ManagedChannel channel;

    @BeforeEach
    void serve(@TempDir Path dir) throws IOException {
        Path socket = dir.resolve("csi.sock");
        endpoints.serve(
                socket,
                new ControllerService(cluster, cluster.volumeWatches, cluster.snapshotWatches),
                new GroupControllerService(cluster, cluster.snapshotWatches));
        channel = UnixSockets.connect(socket);
        controller = ControllerGrpc.newBlockingStub(channel);
    }

    @AfterEach
    void stop() {
        channel.shutdownNow();
        endpoints.close();
    }

    static CreateVolumeRequest.Builder request(String name, long sizeBytes) {
        return CreateVolumeRequest.newBuilder()
                .setName(name)
                .setCapacityRange(CapacityRange.newBuilder().setRequiredBytes(sizeBytes))
                .addVolumeCapabilities(Capabilities.mount(""));
    }

    Volume create(CreateVolumeRequest.Builder request) {
        return controller.createVolume(request.build()).getVolume();
    }

    void delete(String volume) {
        controller.deleteVolume(
                DeleteVolumeRequest.newBuilder().setVolumeId(volume).build());
    }

    Map<String, String> attach(String volume, String node, VolumeCapability capability) {
        return controller
                .controllerPublishVolume(ControllerPublishVolumeRequest.newBuilder()
                        .setVolumeId(volume)
                        .setNodeId(node)
                        .setVolumeCapability(capability)
                        .build())
                .getPublishContextMap();
    }

    void detach(String volume, String node) {
        controller.controllerUnpublishVolume(ControllerUnpublishVolumeRequest.newBuilder()
                .setVolumeId(volume)
                .setNodeId(node)
                .build());
    }

    long expand(String volume, long sizeBytes) {
        return controller
                .controllerExpandVolume(ControllerExpandVolumeRequest.newBuilder()
                        .setVolumeId(volume)
                        .setCapacityRange(CapacityRange.newBuilder().setRequiredBytes(sizeBytes))
                        .build())
                .getCapacityBytes();
    }

    void modify(String volume, Map<String, String> attributes) {
        controller.controllerModifyVolume(ControllerModifyVolumeRequest.newBuilder()
                .setVolumeId(volume)
                .putAllAttributeClassParameters(attributes)
                .build());
    }

    Snapshot snapshot(String volume, String name) {
        return controller
                .createSnapshot(CreateSnapshotRequest.newBuilder()
                        .setSourceVolumeId(volume)
                        .setName(name)
                        .putParameters("csi.storage.k8s.io/volumesnapshot/name", name)
                        .build())
                .getSnapshot();
    }

    void deleteSnapshot(String name) {
        controller.deleteSnapshot(
                DeleteSnapshotRequest.newBuilder().setSnapshotId(name).build());
    }
}
